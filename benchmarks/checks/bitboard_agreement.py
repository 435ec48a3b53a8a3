"""The bitboard move generator against published perft counts, and python-chess in random games.

python -m benchmarks.checks.bitboard_agreement PERFT.epd...
"""

import argparse
import json
import random
import re
import sys
import time
from collections import Counter
from pathlib import Path

import chess

from board.chess.bitboards.boards import packed, position_of
from board.chess.bitboards.compiler import entry_point
from board.chess.bitboards.perft import legal_moves, perft
from board.chess.bitboards.position import BitboardPosition, play
from board.chess.fen import board_of


@entry_point
def _play(position: BitboardPosition, move: int, after: BitboardPosition) -> None:
    play(position, move, after)


def perft_faults(path: Path, most_lines: float) -> int:
    totals, seconds = Counter[str](), 0.0
    for number, line in enumerate(path.read_text().replace("\0", "").splitlines(), 1):
        if not (counts := re.findall(r"D(\d+) +(\d+)", line)):
            continue
        try:
            board = board_of(line.partition(";")[0])
        except ValueError as error:
            print(f"Line {number} is refused: {error}")
            continue
        totals["positions"] += 1
        for depth, expected in counts:
            if int(expected) > most_lines:
                totals["too_long"] += 1
                continue
            started = time.process_time()
            counted = perft(board, int(depth))
            seconds += time.process_time() - started
            totals.update(counts=1, lines=counted, wrong=counted != int(expected))
            if counted != int(expected):
                print(f"Line {number}, depth {depth}: {counted}, not {expected}")
    print(path.name, json.dumps(totals | {"lines_a_second": round(totals["lines"] / seconds)}))
    return totals["wrong"]


def game_faults(games: int, seed: int = 0) -> tuple[int, int]:
    """Compare the legal moves and the position after each. Count positions and disagreements."""
    chance, positions, wrong, after = random.Random(seed), 0, 0, BitboardPosition.zeros()
    for _ in range(games):
        board = chess.Board()
        position = position_of(board)
        while True:
            legal = list(board.legal_moves)
            positions += 1
            wrong += sorted(map(packed, legal_moves(board))) != sorted(map(packed, legal))
            if board.is_game_over():
                break
            board.push(move := chance.choice(legal))
            _play(position, packed(move), after)
            position = position_of(board)
            wrong += bool(after != position)
    return positions, wrong


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--games", type=int, default=1000)
    parser.add_argument("--most-lines", type=float, default=float("inf"), help="in one count")
    arguments = parser.parse_args()
    perft(chess.Board(), 1)  # compile before timing
    faults = sum(perft_faults(path, arguments.most_lines) for path in arguments.files)
    positions, wrong = game_faults(arguments.games)
    print(json.dumps({"games": arguments.games, "positions": positions, "wrong": wrong}))
    sys.exit(bool(faults or wrong))


if __name__ == "__main__":
    main()
