"""What a review writes into a record, beside the comments that were there."""

import re
from collections.abc import Sequence
from typing import NamedTuple

# The sentences of `players/review.py`, as an earlier review has left them.
EARLIER_NOTE = re.compile(
    r"""\s*\b(Black|White)'s\ chances:\ \d+%\.
    (\ (Black|White)\ leads\ by\ \d+\.\d\.)?
    (\ A\ mistake,\ which\ loses\ .{1,40}?\.\ \S+\ is\ better\.)?
    (\ Analysed\ by\ .{1,500}?\ a\ position\.)?""",
    re.VERBOSE,
)


class Note(NamedTuple):
    """What a review says of a position, and of the move that led to it. Figures are player 0's."""

    comment: str
    chances: float
    lead: float | None = None  # in points
    centipawns: int | None = None
    better: Sequence[int] = ()  # the actions that should have been played, if it was a mistake
    mate: int | None = None  # in moves, and negative if it is player 1's


def without_notes(comment: str) -> str:
    """Keep a record's own comment, and drop what an earlier review added to it."""
    return EARLIER_NOTE.sub("", comment).strip()
