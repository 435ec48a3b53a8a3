"""Three findings of the AlphaGo paper, tried on what `kosumi alphago FOLDER` made for 9x9.

python -m benchmarks.learning.alphago_findings FOLDER [--games N] [--simulations N]
"""

import argparse
import json
from pathlib import Path

import numpy as np

from benchmarks.harness.duels import duel
from kosumi.operations.alphago import ROLLOUT_SHARE, SHARES, assembled
from nets.file import NetworkFile
from players.go.analyst import GoAnalyst
from players.go.passing import GoPlayer, PassPolicy
from players.go.policy_play import PolicyPlay
from players.model import Model
from players.names import network_named

LANES = 200  # games with each colour, for the policies alone
RESIGN_BELOW = 0.1  # a chance of winning, as in the paper


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--games", type=int, default=30)
    parser.add_argument("--simulations", type=int, default=128)
    arguments = parser.parse_args()
    supervised, rollouts, reinforced, value = (
        network_named(str(arguments.folder / f"{name}.safetensors")) for name in SHARES
    )
    model = Model(supervised.recipe)
    lanes = PolicyPlay(model.game, model.network, LANES, seed=1)
    outcomes = [lanes.duel(reinforced.weights, supervised.weights, side)[1] for side in (0, 1)]
    points = (1 + np.concatenate(outcomes, dtype=float)) / 2
    share, error = points.mean(), 1.96 * points.std(ddof=1) / np.sqrt(len(points))
    print(
        json.dumps({"reinforced against supervised": [round(share, 3), round(error, 3)]}),
        flush=True,
    )

    def player(name: str, prior: NetworkFile, share: float) -> GoPlayer:
        network = assembled(prior, value, rollouts, share)
        policy = PassPolicy(arguments.simulations, resign_below=RESIGN_BELOW)
        return GoPlayer(name, GoAnalyst(network, arguments.simulations, 0), policy)

    usual = player("AlphaGo", supervised, ROLLOUT_SHARE)
    for name, prior, share in (
        ("the reinforced prior", reinforced, ROLLOUT_SHARE),
        ("the value network alone", supervised, 0),
        ("playouts alone", supervised, 1),
    ):
        figures = duel(player(name, prior, share), usual, arguments.games)
        print(json.dumps({f"{name}, against {usual.name}": figures}), flush=True)


if __name__ == "__main__":
    main()
