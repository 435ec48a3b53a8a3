"""The `[game]` section of a chess recipe."""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field

from board.machine import extras
from board.sizes import GameSizes

RULES = "chess"
LONGEST_GAME = 1024  # moves of either side
MOST_MOVES = 256  # that the search has room for in one position. The record is 218.
USUAL_MOVES = 150
POSITION_BYTES = 400


@dataclass(frozen=True)
class ChessSettings:
    """The terms of a game of chess."""

    name: Literal["chess"] = "chess"
    """The game. Fixed for a run."""
    planes: Literal["rich", "attacks"] = "rich"
    """The input: 20 planes, or 32 that also say which pieces attack each square. Fixed."""
    move_limit: Annotated[int, Field(ge=2, le=LONGEST_GAME)] = 512
    """A game is drawn after this many moves, counting both sides'. AlphaZero: 512."""

    title = "chess"
    sides = ("White", "Black")

    @property
    def sizes(self) -> GameSizes:
        extras.require("chess")
        usual = min(USUAL_MOVES, self.move_limit)
        return GameSizes(RULES, self.move_limit, usual, MOST_MOVES, POSITION_BYTES)
