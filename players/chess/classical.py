"""The alpha-beta engine as a player."""

import chess

from players.chess.player import ChessPlayer
from search.alphabeta.engine import AlphaBeta, Limits


class ClassicalPlayer(ChessPlayer):
    def __init__(self, name: str, depth: int | None, seconds: float) -> None:
        """With a `depth`, time does not matter."""
        self.name, self._engine = name, AlphaBeta()
        self._limits = Limits(depth=depth) if depth else Limits(seconds=seconds)
        self._engine.think(chess.Board(), Limits(depth=1))  # so that compiling costs no move's time

    def begin(self) -> None:
        self._engine.forget()

    def move(self, board: chess.Board) -> chess.Move:
        move = self._engine.think(board, self._limits).move
        assert move
        return move
