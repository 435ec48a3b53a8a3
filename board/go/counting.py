"""Counting a finished game of Go, given its dead stones: by area, or by territory and prisoners."""

from collections.abc import Collection
from typing import NamedTuple

from board.go.borders import closed
from board.go.finishing import finished
from board.go.goban import EMPTY, Goban, neighbours, regions

LARGEST_EYE_IN_SEKI = 6  # points. A group with more can live by itself.


class Count(NamedTuple):
    """A game's count. Pairs are Black's and White's."""

    owners: list[int]  # of the points that count: 1 for Black, -1 for White, and 0 for neither
    prisoners: tuple[int, int]  # that count, with the dead stones
    compensation: int  # White's, for the handicap
    komi: float

    @property
    def points(self) -> tuple[int, int]:
        return self.owners.count(1), self.owners.count(-1)

    @property
    def lead(self) -> float:
        """Black's."""
        black, white = self.prisoners
        return sum(self.owners) + black - white - self.compensation - self.komi


def count(goban: Goban, dead: Collection[int] = ()) -> Count:
    """Count the board as it stands after two passes.

    Before two passes, players who agree on the dead stones would still close their borders, so the
    board is `closed` first. For a count by territory it is `finished` too.
    """
    rules = goban.rules
    dead, compensation = dead if rules.is_agreed else (), rules.points_for(goban.handicap())
    owners = area(goban, dead)
    if is_unfinished := goban.passes < 2 and rules.is_agreed:
        walled = closed(goban, dead, owners)
        goban, dead = walled, _still_there(dead, goban, walled)
        owners = area(goban, dead)
    if not rules.by_territory:
        return Count(owners, (0, 0), compensation, goban.komi)
    end = finished(goban, dead, owners)
    in_seki = _in_seki(end, _still_there(dead, goban, end))
    board = end if is_unfinished else goban
    dead = _still_there(dead, goban, board) - in_seki
    territory = [
        0 if point in in_seki or (board.stones[point] and point not in dead) else owner
        for point, owner in enumerate(owners)
    ]
    taken = [board.stones[point] for point in dead]
    prisoners = board.prisoners[0] + taken.count(2), board.prisoners[1] + taken.count(1)
    return Count(territory, prisoners, compensation, goban.komi)


def area(goban: Goban, dead: Collection[int] = ()) -> list[int]:
    """Give each point to the side that has a living stone on it, or that surrounds it alone."""
    stones = bytes(EMPTY if point in dead else each for point, each in enumerate(goban.stones))
    owners, around = [0] * len(stones), neighbours(goban.size)
    for region in regions(stones, goban.size):
        colours = {stones[region[0]]} - {EMPTY} or {
            stones[next_to] for point in region for next_to in around[point]
        }
        for point in region:
            owners[point] = (1 in colours) - (2 in colours)
    return owners


def seki(goban: Goban, dead: Collection[int]) -> frozenset[int]:
    """Find the stones that live only because neither side dares to fill a liberty."""
    end = finished(goban, dead, area(goban, dead))
    points = _in_seki(end, _still_there(dead, goban, end))
    return frozenset(point for point in points if goban.stones[point] and point not in dead)


def _still_there(dead: Collection[int], goban: Goban, later: Goban) -> set[int]:
    return {point for point in dead if later.stones[point] == goban.stones[point]}


def _in_seki(end: Goban, dead: Collection[int]) -> set[int]:
    """Find the groups, with their eyes, that touch a neutral point which could not be filled."""
    owners, around, points = area(end, dead), neighbours(end.size), set[int]()
    unfilled = {point for point, owner in enumerate(owners) if not (owner or end.stones[point])}
    for group in regions(bytes(owner % 3 for owner in owners), end.size):
        eyes = sum(not end.stones[point] or point in dead for point in group)
        is_held = any(next_to in unfilled for point in group for next_to in around[point])
        if owners[group[0]] and eyes <= LARGEST_EYE_IN_SEKI and is_held:
            points.update(group)
    return points
