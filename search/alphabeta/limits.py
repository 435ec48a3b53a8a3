"""What the engine is asked for, and what it answers."""

from collections.abc import Sequence
from dataclasses import dataclass

import chess

from search.alphabeta.state import DECISIVE, DEEPEST, DRAW, MATE

PLIES_TO_CONFIRM_MATE = 4


def mate_in(score: int) -> int | None:
    """Give the moves to the mate that a score stands for, negative when being mated."""
    moves = (MATE - abs(score) + 1) // 2
    return None if abs(score) < DECISIVE else moves if score > 0 else -moves


@dataclass(frozen=True)
class DepthReport:
    """The best line at one depth, and what finding it took."""

    line: tuple[chess.Move, ...]  # empty only if there is no legal move
    score: int = DRAW  # for the player to move
    depth: int = 0
    selective_depth: int = 0
    nodes: int = 0
    tablebase_hits: int = 0
    table_permille: int = 0
    others: tuple[
        "DepthReport", ...
    ] = ()  # the next best lines at that depth, if any were asked for

    @property
    def move(self) -> chess.Move | None:
        return self.line[0] if self.line else None

    @property
    def mate(self) -> int | None:
        return mate_in(self.score)


@dataclass(frozen=True)
class EngineLimits:
    """When to stop thinking: at the first of these that is reached."""

    depth: int | None = None
    nodes: int | None = None
    seconds: float | None = None  # what it aims for, between depths
    most_seconds: float | None = None  # when it breaks off; by default `seconds`
    mate: int | None = None  # a mate in at most this many moves has been found, or ruled out
    moves: Sequence[chess.Move] = ()  # choose among these, if any is legal
    lines: int = 1  # each begins with another move, and costs about a search of its own

    @property
    def deepest(self) -> int:
        depths = self.depth, self.mate and 2 * self.mate - 1, DEEPEST
        return max(min(depth for depth in depths if depth is not None), 1)

    def are_met(self, report: DepthReport, seconds_spent: float) -> bool:
        if self.mate is not None and 0 < (report.mate or 0) <= self.mate:
            return True
        if self.seconds is None or self.most_seconds in (None, self.seconds):
            return False  # time that is not used now cannot be used later
        is_settled = report.depth >= MATE - abs(report.score) + PLIES_TO_CONFIRM_MATE
        return is_settled or seconds_spent > self.seconds
