"""Telling from a network's ownership whether a game of Go is over in all but name."""

import numpy as np

from board.go.counting import area
from board.go.goban import Goban
from board.go.life import plainly_dead

DOUBTFUL_BELOW = 0.35  # a point's ownership, either way
MOST_DOUBTFUL_SHARE = 0.1  # of the points of a settled board, as in a seki
FEWEST_MOVES_SHARE = 1 / 3  # of the points. A large handicap looks settled from the start.


def is_settled(goban: Goban, ownership: np.ndarray) -> bool:
    is_sure = (np.abs(ownership) < DOUBTFUL_BELOW).mean() <= MOST_DOUBTFUL_SHARE
    return bool(is_sure) and not is_young(goban)


def is_young(goban: Goban) -> bool:
    first, *later = goban.line()
    return sum(map(bool, first.stones)) + len(later) < FEWEST_MOVES_SHARE * goban.pass_action


def gains(goban: Goban, ownership: np.ndarray) -> list[int]:
    """List the points that the mover expects to win by playing on, and a count would not give."""
    dead = plainly_dead(goban, ownership) if goban.rules.is_agreed else ()
    sign = 1 - 2 * goban.to_play
    counted, expected = sign * np.array(area(goban, dead)), sign * ownership
    to_take = (counted < 0) & (expected > DOUBTFUL_BELOW * goban.rules.is_agreed)
    to_fill = (counted == 0) & (expected > -DOUBTFUL_BELOW)
    return np.flatnonzero(to_take | to_fill).tolist()
