"""How well each architecture predicts held-out moves of 9x9 Go, through `kosumi imitate`.

    python -m benchmarks.learning.move_prediction early uct.sgf
    python -m benchmarks.learning.move_prediction towers FILE... --passes 0.25

`early` compares a perceptron and a convolutional network. If the file is missing, UCT first plays
the games for it. `towers` compares one tower with two, and plain with residual, at equal depth and
width, and has each play the first.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from benchmarks.harness.duels import ARENA, player, short_duel
from board.go import sgf
from board.go.record import Record
from players.matches.loop import play_game
from players.names import network_named

NO_EXTRAS = (
    *("network.ownership=false", "network.score=false", "search.score_weight=0"),
    *("network.symmetric=false", "learner.average_steps=20"),
)
DENSE = (*NO_EXTRAS, "network.global_pooling=false", "learner.held_out_share=0.2")
PERCEPTRON = (*DENSE, "network.kind=perceptron", "network.blocks=2", "network.channels=500")
CONVOLUTIONAL = (*DENSE, "network.kind=plain", "network.blocks=2", "network.channels=48")
SIGMOID = ("network.activation=sigmoid", "learner.policy_loss=squared")
EARLY = {
    "perceptron, sigmoid, squared error": (*PERCEPTRON, *SIGMOID),
    "perceptron, ReLU, cross-entropy": PERCEPTRON,
    "convolutional, sigmoid, squared error": (*CONVOLUTIONAL, *SIGMOID),
    "convolutional, ReLU, cross-entropy": CONVOLUTIONAL,
}
TOWERS = {
    f"{towers} {kind}": (
        *(*NO_EXTRAS, "network.channels=32", f"network.towers={towers}"),
        *(f"network.kind={kind}", f"network.blocks={blocks}"),
    )
    for kind, blocks in (("residual", 4), ("plain", 8))
    for towers in (1, 2)
}
TOWER_GAMES, TOWER_SIMULATIONS = 200, 8


def write_uct_games(path: Path, games: int, playouts: int) -> None:
    uct = player(f"uct:{playouts}")
    outcomes = (play_game(ARENA, (uct, uct), ARENA.first) for _ in range(games))
    path.write_bytes(b"".join(ARENA.written(*each) for each in outcomes))


def guessed(path: Path) -> float:
    """Give the share of the moves that a guess among the legal ones would find."""
    games = (game for game in sgf.read_games(path.read_bytes()) if isinstance(game, Record))
    positions = (position for game in games for position in game.end.line()[:-1])
    return float(np.mean([1 / len(position.legal_actions()) for position in positions]))


def held_out(run: Path, files: Sequence[Path], settings: Sequence[str], passes: float) -> object:
    options = ["--recipe=go9-records", f"--passes={passes}", *(f"--set={s}" for s in settings)]
    command = [sys.executable, "-m", "kosumi", "imitate", str(run), *map(str, files), "--json"]
    if (done := subprocess.run([*command, *options], capture_output=True, text=True)).returncode:
        sys.exit(done.stderr)
    return json.loads(done.stdout)["held_out"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("experiment", choices=["early", "towers"])
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--games", type=int, default=100)
    parser.add_argument("--playouts", type=int, default=1000)
    parser.add_argument("--passes", type=float, default=4)
    arguments = parser.parse_args()
    files, is_early = arguments.files, arguments.experiment == "early"
    if is_early:
        if not files[0].exists():
            write_uct_games(files[0], arguments.games, arguments.playouts)
        print(json.dumps({"any legal move": guessed(files[0])}), flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        first = None
        for name, settings in (EARLY if is_early else TOWERS).items():
            figures = {
                name: held_out(run := Path(scratch, name), files, settings, arguments.passes)
            }
            network = network_named(str(run))
            if first and not is_early:
                figures["against the first"] = short_duel(
                    network, first, TOWER_GAMES, TOWER_SIMULATIONS
                )
            first = first or network
            print(json.dumps(figures), flush=True)


if __name__ == "__main__":
    main()
