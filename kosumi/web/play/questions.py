"""What the page of `kosumi play` asks with, and how an analysis is told to it, in either game."""

from typing import Annotated, Any

from pydantic import BaseModel, Field

from board.arena import Arena
from players.review import Assessment

MOST_SIMULATIONS = 6400
MOST_SECONDS = 10.0  # of thinking, for one position

Text = Annotated[str, Field(max_length=200)]


class AnyQuestion(BaseModel):
    """What a request has in either game."""

    network: Annotated[int, Field(ge=0, lt=10**12)] | None = None
    simulations: Annotated[int, Field(ge=1, le=MOST_SIMULATIONS)] = 100
    result: Text = ""  # for a record


def told(found: Assessment, arena: Arena[Any], board: Any, first_side: str) -> dict[str, Any]:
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
