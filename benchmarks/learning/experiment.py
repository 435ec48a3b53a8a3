"""Train a variant of a recipe several times from zero, and rate each champion against fixed ones.

    python -m benchmarks.learning.experiment --against runs/go9 --set network.counting=false

Each run is a real `kosumi train`, with its own random seed, and has the machine to itself. Keep the
same opponents, near the variants in strength, for all the variants that you compare.
"""

import argparse
import json
import tempfile
from pathlib import Path

import numpy as np
from scipy import stats

from benchmarks.harness.duels import short_duel
from benchmarks.learning.curve import champion_after
from nets.file import NetworkFile
from players.names import network_named


def elo_against(player: NetworkFile, opponent: NetworkFile, games: int, simulations: int) -> float:
    return short_duel(player, opponent, games, simulations)["elo"]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--against", action="append", required=True, metavar="PLAYER")
    parser.add_argument("--recipe", default="go9")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    parser.add_argument("--minutes", type=float, default=5)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--games", type=int, default=200, help="against each opponent")
    parser.add_argument("--simulations", type=int, default=8)
    arguments = parser.parse_args()
    opponents = [network_named(name) for name in arguments.against]
    folder, elos = Path(tempfile.mkdtemp(prefix="kosumi-experiment-")), []
    for seed in range(arguments.seeds):
        run, terms = folder / str(seed), (arguments.games, arguments.simulations)
        champion = champion_after(arguments.minutes, run, arguments.recipe, arguments.set)
        elos.append(np.mean([elo_against(champion, other, *terms) for other in opponents]))
        print(f"{run}: {elos[-1]:+.0f} Elo", flush=True)
    # The spread among seeds includes the luck of the matches.
    error = stats.t.ppf(0.975, len(elos) - 1) * stats.sem(elos) if len(elos) > 1 else None
    print(json.dumps({"elo": round(np.mean(elos)), "error": error and round(error)}))


if __name__ == "__main__":
    main()
