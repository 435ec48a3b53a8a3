"""What a referee needs of anyone who plays, whatever the game."""

import random
from abc import ABC, abstractmethod
from typing import Generic

from board.arena import Arena, Board

RESIGN = -1


class ForfeitError(Exception):
    """A player has failed, and so loses the game. The message says how."""


class Player(ABC, Generic[Board]):
    """Something that chooses moves. It may be shown any board of its game, in any order."""

    name: str

    def begin(self, board: Board) -> None:
        """Get ready for a new game from here. Raises UserError if it never could."""

    @abstractmethod
    def move(self, board: Board) -> int:
        """Return an action or RESIGN. There is a legal move. May raise ForfeitError."""

    def dead_stones(self, board: Board) -> frozenset[int]:
        """Give its opinion, in a game that is counted by agreement. By default none are dead."""
        return frozenset()

    def close(self) -> None:
        """Let go of anything outside this process."""


class RandomPlayer(Player[Board]):
    """A player that makes any sensible move."""

    name = "random"

    def __init__(self, arena: Arena[Board], seed: int | None = None) -> None:
        self._arena, self._rng = arena, random.Random(seed)

    def move(self, board: Board) -> int:
        return self._rng.choice(self._arena.sensible_actions(board))
