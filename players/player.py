"""What a referee needs of anyone who plays a game of Go."""

import random

from board.go.goban import Goban, neighbours

RESIGN = -1


class ForfeitError(Exception):
    """A player has failed, and so loses the game. The message says how."""


class Player:
    """As it stands, this plays at random, but for sparing its own eyes."""

    name = "random"

    def __init__(self, seed: int | None = None) -> None:
        self._rng = random.Random(seed)

    def begin(self, goban: Goban) -> None:
        """Get ready for a game from this empty board. Raises UserError if it never could."""

    def move(self, goban: Goban, cleanup: bool) -> int:
        """Return an action or RESIGN. In `cleanup`, stones left on the board count as alive."""
        around, own = neighbours(goban.size), 1 + goban.to_play
        *points, passing = goban.legal_actions()
        open_points = [p for p in points if any(goban.stones[n] != own for n in around[p])]
        return self._rng.choice(open_points or [passing])

    def dead_stones(self, goban: Goban) -> frozenset[int]:
        return frozenset()

    def close(self) -> None:
        """Let go of anything outside this process."""
