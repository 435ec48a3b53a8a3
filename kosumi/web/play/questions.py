"""What the page of `kosumi play` asks with, in either game, and how its files are refused."""

from typing import Annotated

from pydantic import BaseModel, Field

from board.errors import RecordError
from infra.errors import UserError

MOST_SIMULATIONS = 6400
MOST_SECONDS = 10.0  # of thinking, for one request
SHOWN_LINES = 5

Text = Annotated[str, Field(max_length=200)]


class AnyQuestion(BaseModel):
    """What a request has in either game."""

    network: Annotated[int, Field(ge=0, lt=10**12)] | None = None
    simulations: Annotated[int, Field(ge=1, le=MOST_SIMULATIONS)] = 100
    result: Text = ""  # for a record


def unreadable(error: RecordError) -> UserError:
    return UserError(f"That file cannot be read. {str(error)[0].upper()}{str(error)[1:]}.")
