"""Which stones are dead, given how far Black is expected to own each point, from -1 to 1."""

from collections.abc import Iterator

import numpy as np

from board.go.counting import area
from board.go.goban import Goban, neighbours, regions

DEAD_BELOW = -0.55  # a chain's mean ownership, for its own side
ALIVE_ABOVE = 0.3
DOUBT_OF_DEATH = 0.2  # for each stone. A weak judge sees no eyes in a long chain, and condemns it.


def plainly_dead(goban: Goban, ownership: np.ndarray) -> frozenset[int]:
    return frozenset().union(*_chains_below(goban, ownership, DEAD_BELOW))


def likeliest_dead(goban: Goban, ownership: np.ndarray) -> frozenset[int]:
    """Choose the dead so that the count agrees best with the ownership, point by point.

    In a finished game that settles most doubts. To call a chain on a border dead would open the
    territory behind it, and to call an intruder alive would spoil the territory around it.
    """

    def agreement(dead: frozenset[int]) -> float:
        return float(ownership @ area(goban, dead)) - DOUBT_OF_DEATH * len(dead)

    doubtful = list(_chains_below(goban, ownership, ALIVE_ABOVE))
    units = dict.fromkeys([*doubtful, *_groups(goban, frozenset().union(*doubtful))])
    dead = plainly_dead(goban, ownership)
    while True:
        changed = (each for unit in units for each in (dead | unit, dead - unit) if each != dead)
        if (best := max([dead, *changed], key=agreement)) == dead:
            return _without_the_connected(goban, dead)
        dead = best


def _without_the_connected(goban: Goban, dead: frozenset[int]) -> frozenset[int]:
    """A chain lives if it can join living stones at either of two points, as in a bamboo joint.

    A small network often overlooks that when both points are neutral.
    """
    around = neighbours(goban.size)
    for chain in goban.chains():
        if chain[0] in dead:
            living = set(goban.points_of(goban.stones[chain[0]] - 1)) - dead
            links = [each for each in goban.liberties(chain) if living.intersection(around[each])]
            if len(links) >= 2:
                return _without_the_connected(goban, dead.difference(chain))
    return dead


def _chains_below(goban: Goban, ownership: np.ndarray, most: float) -> Iterator[frozenset[int]]:
    for chain in goban.chains():
        if ownership[chain].mean() * (1 if goban.stones[chain[0]] == 1 else -1) < most:
            yield frozenset(chain)


def _groups(goban: Goban, stones: frozenset[int]) -> Iterator[frozenset[int]]:
    """Gather those of these stones that have one colour, and that empty points join."""
    for colour in (1, 2):
        is_open = bytes(
            not stone or (stone == colour and point in stones)
            for point, stone in enumerate(goban.stones)
        )
        for region in regions(is_open, goban.size):
            if is_open[region[0]]:
                yield frozenset(point for point in region if goban.stones[point])
