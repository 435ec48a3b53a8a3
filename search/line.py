"""What any search of one position says of a move. This needs no JAX."""

from typing import NamedTuple

LONGEST_VARIATION = 15  # moves that a search reports of each line


class Line(NamedTuple):
    """A move and its expected sequel, as judged for the player who would make it."""

    variation: list[int]  # the move's action first
    win_rate: float = 0.5
    visits: int = 1
    prior: float = 1.0
    utility: float = 0.0  # what the search seeks: the win, with a share of the margin
    error: float = 0.0  # by which a cautious player marks the utility down
    lead: float = 0.0  # in points
    centipawns: int | None = None  # alpha-beta's
    mate: int | None = None  # a proven win in so many moves, or a loss if it is negative

    @property
    def action(self) -> int:
        return self.variation[0]
