"""Check a folder of tablebases at random positions: by python-chess's moves, and against others'.

    python -m benchmarks.checks.tablebase_agreement FOLDER [--syzygy FOLDER]

An entry must be the best of those that the position's moves lead to. Syzygy's files, which share no
code or method with ours, must agree on who wins.
"""

import argparse
import json
import random
import sys
from collections import Counter
from pathlib import Path

import chess
import chess.syzygy
import numpy as np

from search.alphabeta.state import DRAW, MATE
from search.alphabeta.tablebases.endings import ABSENT
from search.alphabeta.tablebases.folder import Tablebases, longest_mate
from search.alphabeta.tablebases.materials import Material, every_material


def random_board(material: Material, chance: random.Random) -> chess.Board:
    while True:
        board, strong = chess.Board(None), chance.choice(chess.COLORS)
        board.turn, squares = chance.choice(chess.COLORS), chance.sample(chess.SQUARES, 4)
        for colour, pieces in zip((strong, not strong), material, strict=True):
            for kind in (chess.KING, *pieces):
                board.set_piece_at(squares.pop(), chess.Piece(kind, colour))
        if board.is_valid():
            return board


def before_en_passant(chance: random.Random) -> chess.Board:
    """Make a position in which a double step could be taken, which chance alone seldom does."""
    while True:
        board, file = chess.Board(None), chance.randrange(len(chess.FILE_NAMES) - 1)
        pawns = chance.choice([(chess.A2, chess.B4), (chess.B2, chess.A4)])
        squares = *(square + file for square in pawns), *chance.sample(chess.SQUARES, 2)
        board.set_piece_map(dict(zip(squares, map(chess.Piece.from_symbol, "PpKk"), strict=True)))
        if board.is_valid() and len(set(squares)) == len(squares):
            return chance.choice([board, board.mirror()])


def best_score(tablebases: Tablebases, board: chess.Board) -> int:
    """Look one ply ahead, and one more where en passant leaves a position without an entry."""
    scores = []
    for move in list(board.legal_moves):
        board.push(move)
        score = tablebases.score(board)
        score = best_score(tablebases, board) if score is None else score
        scores.append(-score + int(np.sign(score)))
        board.pop()
    return max(scores, default=-MATE if board.is_check() else DRAW)


def is_consistent(tablebases: Tablebases, board: chess.Board) -> bool:
    return tablebases.score(board) == best_score(tablebases, board)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--syzygy")
    parser.add_argument("--positions", type=int, default=300, help="of each ending")
    arguments = parser.parse_args()
    tablebases, chance, totals = Tablebases.read(arguments.folder), random.Random(0), Counter[str]()
    syzygy = arguments.syzygy and chess.syzygy.open_tablebase(arguments.syzygy)
    for material in every_material():
        if tablebases.starts[material.numbers] == ABSENT:
            continue
        print(f"{material}: longest mate {longest_mate(tablebases.of(material))}", flush=True)
        boards = [random_board(material, chance) for _ in range(arguments.positions)]
        if str(material) == "KPKP":
            boards += [before_en_passant(chance) for _ in range(arguments.positions)]
        for board in boards:
            totals.update(positions=1, inconsistent=not is_consistent(tablebases, board))
            if syzygy:
                ours = np.sign(tablebases.score(board) or DRAW)
                totals.update(unlike_syzygy=int(ours != np.sign(syzygy.probe_wdl(board))))
    print(json.dumps({name: int(count) for name, count in totals.items()}))
    sys.exit(bool(totals["inconsistent"] or totals["unlike_syzygy"]))


if __name__ == "__main__":
    main()
