"""How well each architecture predicts held-out moves of 9x9 Go, through `kosumi imitate`.

    python -m benchmarks.move_prediction early --games 200 --playouts 1000
    python -m benchmarks.move_prediction towers FILE... --passes 1

`early` makes its own games with UCT, and compares a perceptron and a convolutional network.
`towers` compares one tower with two, and plain with residual, at equal depth and width.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from players.go_arena import GoArena
from players.uct import UctPlayer

NO_EXTRAS = ("network.ownership=false", "network.score=false", "search.score_weight=0")
DENSE = (*NO_EXTRAS, "network.global_pooling=false", "learner.held_out_share=0.15")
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
        *(*NO_EXTRAS, "network.channels=24", f"network.towers={towers}"),
        *(f"network.kind={kind}", f"network.blocks={blocks}"),
    )
    for kind, blocks in (("residual", 4), ("plain", 8))
    for towers in (1, 2)
}


def write_uct_games(path: Path, games: int, playouts: int) -> None:
    arena, player = GoArena(9, 7.5), UctPlayer(f"uct:{playouts}", seed=0)
    empty, _ = arena.opening(0, seed=0)
    outcomes = (arena.play((player, player), empty) for _ in range(games))
    path.write_bytes(b"".join(each.written((player.name, player.name)) for each in outcomes))


def held_out(run: Path, files: Sequence[Path], settings: Sequence[str], passes: float) -> object:
    options = ["--recipe=go9-records", f"--passes={passes}", *(f"--set={s}" for s in settings)]
    command = [sys.executable, "-m", "kosumi", "imitate", str(run), *map(str, files), "--json"]
    if (done := subprocess.run([*command, *options], capture_output=True, text=True)).returncode:
        sys.exit(done.stderr)
    return json.loads(done.stdout)["held_out"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("experiment", choices=["early", "towers"])
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--games", type=int, default=200)
    parser.add_argument("--playouts", type=int, default=1000)
    parser.add_argument("--passes", type=float, default=4)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if not (files := arguments.files):
            files = [Path(scratch, "uct.sgf")]
            write_uct_games(files[0], arguments.games, arguments.playouts)
        for name, settings in (EARLY if arguments.experiment == "early" else TOWERS).items():
            marks = held_out(Path(scratch, name), files, settings, arguments.passes)
            print(json.dumps({name: marks}), flush=True)


if __name__ == "__main__":
    main()
