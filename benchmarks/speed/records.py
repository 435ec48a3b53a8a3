"""Reading Go records beside sgfmill, and the room that they take.

python -m benchmarks.speed.records FILE... [--games N]
"""

import argparse
import json
import time
import tracemalloc
from contextlib import suppress
from itertools import islice
from pathlib import Path

from sgfmill import sgf, sgf_moves

from board.errors import RecordError
from board.records.example import Example
from board.records.files import game_files
from board.records.reading import games_in


def lessons(files: list[Path], games: int) -> list[Example]:
    """Unpack, decode and parse, and play each move to check it, as `kosumi imitate` does."""
    found = []
    for *_, game in islice(games_in(files), games):
        with suppress(RecordError):
            if not isinstance(game, RecordError):
                found.append(game.example())
    return found


def replay_with_sgfmill(files: list[Path], games: int) -> None:
    """It reads one game a file."""
    for _, data in islice(game_files(files), games):
        with suppress(ValueError):
            board, moves = sgf_moves.get_setup_and_moves(sgf.Sgf_game.from_bytes(data))
            for colour, point in moves:
                if point:
                    board.play(*point, colour)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--games", type=int, default=1000)
    arguments = parser.parse_args()
    figures = {}
    for name, read in (("seconds", lessons), ("sgfmill_seconds", replay_with_sgfmill)):
        started = time.perf_counter()
        read(arguments.files, arguments.games)
        figures[name] = time.perf_counter() - started
    figures["ratio"] = figures["sgfmill_seconds"] / figures["seconds"]
    tracemalloc.start()
    held = lessons(arguments.files, arguments.games)
    figures["held_mb"], figures["peak_mb"] = (
        each / 1e6 for each in tracemalloc.get_traced_memory()
    )
    figures |= {"games": len(held), "moves": sum(len(each.actions) for each in held)}
    print(json.dumps({name: round(value, 2) for name, value in figures.items()}))


if __name__ == "__main__":
    main()
