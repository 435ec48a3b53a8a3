"""How a game of chess begins. As text it is the move limit, a space, and a FEN."""

from typing import NamedTuple

import chess

from board.chess.fen import board_of

NO_MOVE_LIMIT = 2**30


class Setup(NamedTuple):
    """The first position and the move limit of a game."""

    move_limit: int = NO_MOVE_LIMIT
    fen: str = chess.STARTING_FEN

    def text(self) -> str:
        return f"{self.move_limit} {self.fen}"

    def board(self) -> chess.Board:
        return board_of(self.fen)

    @staticmethod
    def parse(text: str) -> "Setup":
        limit, _, fen = text.partition(" ")
        if not (limit.isdecimal() and len(limit) <= 10 and 1 <= int(limit) <= NO_MOVE_LIMIT):
            raise ValueError("a setup begins with its move limit")
        return Setup(int(limit), board_of(fen).fen())
