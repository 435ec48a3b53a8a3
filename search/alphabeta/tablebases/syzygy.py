"""Syzygy tablebases, which python-chess reads. Compiled code cannot, so they guide the root."""

import os
import struct
from collections.abc import Sequence

import chess
import chess.syzygy

from infra.errors import UserError
from infra.text import user_path

WIN, WIN_TOO_LATE = 2, 1  # the second is a draw by the fifty-move rule; losses are negative
FIFTY_MOVES = 100
UNREADABLE = KeyError, OSError, ValueError, IndexError, struct.error  # missing, or damaged


class Syzygy:
    """Some folders of Syzygy's files."""

    def __init__(self, folders: str) -> None:
        """`folders` are separated as in PATH."""
        self._tables = chess.syzygy.Tablebase()
        for folder in (user_path(each) for each in folders.split(os.pathsep) if each):
            if not (folder.is_dir() and self._tables.add_directory(folder)):
                raise UserError(f"There are no Syzygy files in {folder}. Give their folder.")

    def best_moves(self, board: chess.Board, moves: Sequence[chess.Move]) -> Sequence[chess.Move]:
        """Keep the moves that are best by the tables, or all if the tables do not say."""
        if chess.popcount(board.occupied) > chess.syzygy.TBPIECES:
            return moves
        try:
            merits = [self._merit(board, move) for move in moves]
        except UNREADABLE:
            return moves
        return [move for move, merit in zip(moves, merits, strict=True) if merit == max(merits)]

    def _merit(self, board: chess.Board, move: chess.Move) -> tuple[int, int]:
        """The outcome, then haste towards a capture or pawn's move if winning, or else delay."""
        after = board.copy(stack=False)
        after.push(move)
        if after.is_checkmate():
            return WIN, 1
        outcome, plies = -self._tables.probe_wdl(after), 0
        if outcome and after.halfmove_clock:
            plies = abs(self._tables.get_dtz(after) or 0)  # without those files, search decides
        if abs(outcome) == WIN and after.halfmove_clock + plies > FIFTY_MOVES:
            outcome = outcome // WIN * WIN_TOO_LATE
        return outcome, -plies if outcome > 0 else plies
