"""Whether a chess player mates a bare king, which defends by the tablebases.

    python -m benchmarks.checks.mates [--player PLAYER] [--positions N] [--pieces Q R ...]

Each position is random and won. Against two pieces the king keeps to the middle, or takes one.
"""

import argparse
import json
import random

import chess

from board.chess.actions import played
from board.chess.arena import ChessArena
from players.names import BUNDLED_CHESS, Effort, parse
from search.alphabeta.tablebases.folder import Tablebases
from search.alphabeta.tablebases.materials import Material

MIDDLE = 3.5


def random_position(pieces: str, rng: random.Random) -> chess.Board:
    """White is to move, so any legal position is won."""
    while True:
        men, board = f"Kk{pieces}", chess.Board(None)
        for square, letter in zip(rng.sample(chess.SQUARES, len(men)), men, strict=True):
            board.set_piece_at(square, chess.Piece.from_symbol(letter))
        if board.is_valid():
            return board


def defence(board: chess.Board, tablebases: Tablebases) -> chess.Move:
    def badness(move: chess.Move) -> tuple[int, float]:
        (after := board.copy(stack=False)).push(move)
        from_middle = sum(abs(line - MIDDLE) for line in divmod(move.to_square, 8))
        return tablebases.score(after) or -board.is_capture(move), from_middle

    return min(board.legal_moves, key=badness)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--player", default=BUNDLED_CHESS)
    parser.add_argument("--positions", type=int, default=20)
    parser.add_argument("--pieces", nargs="+", default=["Q", "R"])
    arguments, arena, rng = parser.parse_args(), ChessArena(), random.Random(0)
    player = parse(arguments.player).player(arena, Effort(), seed=0)
    tablebases = Tablebases.solved(Material.named("KPK"))
    for pieces in arguments.pieces:
        lengths = []
        for _ in range(arguments.positions):
            player.begin(board := random_position(pieces, rng))
            while arena.outcome(board) is None:
                if board.turn:
                    board = played(board, [player.move(board)])
                else:
                    board.push(defence(board, tablebases))
            lengths += [board.fullmove_number] if board.is_checkmate() else []
        found = {"pieces": pieces, "mates": len(lengths), "longest": max(lengths, default=None)}
        print(json.dumps(found | {"positions": arguments.positions}), flush=True)


if __name__ == "__main__":
    main()
