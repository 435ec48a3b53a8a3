"""What the page of `kosumi play` asks with, and how an analysis is told to it, in any game."""

from typing import Annotated, Any, Generic, Literal, TypeVar

from pydantic import BaseModel, Field

from board.arena import Arena
from players.review import PositionAnalysis

MOST_SIMULATIONS, MOST_MOVES, MOST_POINTS = 6400, 3000, 19 * 19
MOST_SECONDS = 10.0  # of thinking, for one position

Text = Annotated[str, Field(max_length=200)]
Points = Annotated[list[int], Field(max_length=MOST_POINTS)]


class PageGame(BaseModel):
    """A game as the page keeps it. Each game adds how it began."""

    moves: Annotated[list[tuple[Literal[0, 1], int]], Field(max_length=MOST_MOVES)] = []


Kept = TypeVar("Kept", bound=PageGame)


class Question(BaseModel, Generic[Kept]):
    """A request about a game. Each route reads the fields that it needs."""

    game: Kept
    # For a move. With a temperature over 0 it is careless.
    network: Annotated[int, Field(ge=0, lt=10**12)] | None = None
    simulations: Annotated[int, Field(ge=1, le=MOST_SIMULATIONS)] = 100
    temperature: Annotated[float, Field(ge=0, le=100)] = 0
    # For an analysis.
    is_for_shading: bool = False
    # For a record, and the stones that the player has marked for a count too.
    players: tuple[Text, Text] | None = None
    result: Text = ""
    dead: Points | None = None


def told(found: PositionAnalysis, arena: Arena[Any], board: Any, first_side: str) -> dict[str, Any]:
    """Player 0's chances go under the name of that side."""
    return {
        first_side.lower(): round(found.chances, 4),
        "lead": None if found.lead is None else round(found.lead, 1),
        "ownership": []
        if found.ownership is None
        else found.ownership.astype(float).round(2).tolist(),
        "lines": [
            {"action": line.action, "vertex": arena.named(board, line.action)}
            | {"visits": line.visits, "win_rate": round(line.win_rate, 4)}
            for line in found.lines
        ],
    }
