"""Nodes to a fixed depth as each technique is added to plain minimax, and how many values change.

python -m benchmarks.speed.alphabeta_techniques POSITIONS.epd
"""

import argparse
import sys
from pathlib import Path

import chess

from search.alphabeta.engine import AlphaBeta, EngineLimits
from search.alphabeta.techniques import Techniques


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("positions", type=Path)
    parser.add_argument("--every", type=int, default=15, help="take each Nth position")
    parser.add_argument("--depth", type=int, default=4)
    parser.add_argument("--first", choices=Techniques.names(), help="begin with this one added")
    arguments = parser.parse_args()
    lines = arguments.positions.read_text().splitlines()[:: arguments.every]
    boards, names = [chess.Board.from_epd(line)[0] for line in lines], Techniques.names()

    before: list[int] = []
    print(f"| added | nodes to depth {arguments.depth} | values changed, of {len(boards)} |")
    for added in range(names.index(arguments.first) + 1 if arguments.first else 0, len(names) + 1):
        techniques, limits = Techniques.only(*names[:added]), EngineLimits(depth=arguments.depth)
        reports = [AlphaBeta(techniques).think(board, limits) for board in boards]
        values = [report.score for report in reports]
        changed = sum(old != new for old, new in zip(before, values, strict=False))
        name, before = names[added - 1] if added else "minimax", values
        print(f"| {name} | {sum(report.nodes for report in reports):,} | {changed} |", flush=True)
        if changed and added <= names.index("transpositions"):
            sys.exit(f"{name} should not change any value")


if __name__ == "__main__":
    main()
