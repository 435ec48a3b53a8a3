"""What a referee needs of anyone who plays chess."""

import random

import chess

from players.names import RANDOM


class ChessPlayer:
    """As it stands, this plays at random."""

    name = RANDOM

    def __init__(self, seed: object = None) -> None:
        self._rng = random.Random(str(seed))

    def begin(self) -> None:
        """Get ready for a game. Raises UserError if it never could."""

    def move(self, board: chess.Board) -> chess.Move:
        """There is a legal move. Raises ForfeitError on failing to find one."""
        return self._rng.choice(list(board.legal_moves))

    def close(self) -> None:
        """Let go of anything outside this process."""
