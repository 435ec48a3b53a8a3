"""Telling from a network's ownership whether a game of Go is over in all but name."""

from collections.abc import Collection
from itertools import takewhile

import numpy as np

from board.go.counting import area, count
from board.go.goban import Goban, neighbours

DOUBTFUL_BELOW = 0.35  # a point's ownership, either way
MOST_DOUBTFUL_SHARE = 0.1  # of the points of a settled board, as in a seki
FEWEST_ENCLOSED = 3  # points, with the stone itself
FEWEST_MOVES_SHARE = 1 / 3  # of the points. A large handicap looks settled from the start.


def is_settled(goban: Goban, ownership: np.ndarray) -> bool:
    is_sure = (np.abs(ownership) < DOUBTFUL_BELOW).mean() <= MOST_DOUBTFUL_SHARE
    return bool(is_sure) and not is_young(goban)


def is_young(goban: Goban) -> bool:
    first, *later = goban.line()
    return sum(map(bool, first.stones)) + len(later) < FEWEST_MOVES_SHARE * goban.pass_action


def is_offered(goban: Goban) -> bool:
    """Say whether a pass would end the game now, with the dead stones taken off."""
    return goban.passes > 0 and goban.rules.is_agreed and not is_young(goban)


def wins(goban: Goban, dead: Collection[int]) -> bool:
    """Say whether the count after the mover's pass would be in the mover's favour."""
    return count(goban.play(goban.pass_action), dead).lead * (1 - 2 * goban.to_play) > 0


def gaps(goban: Goban, dead: Collection[int]) -> set[int]:
    """Find the points that count for nobody."""
    return {point for point, owner in enumerate(area(goban, dead)) if not owner}


def connections(goban: Goban, dead: Collection[int]) -> set[int]:
    """Find the last liberty of each of the mover's living chains that is in atari on a border."""
    enemies = set(goban.points_of(1 - goban.to_play)).difference(dead)
    around, points = neighbours(goban.size), set[int]()
    for chain in goban.chains():
        is_own = goban.stones[chain[0]] == 1 + goban.to_play and chain[0] not in dead
        is_on_border = any(enemies.intersection(around[stone]) for stone in chain)
        if is_own and is_on_border and len(liberties := goban.liberties(chain)) == 1:
            points |= liberties
    return points


def closing_moves(goban: Goban, dead: Collection[int], among: list[int]) -> list[int]:
    """Find the moves that enclose the most, if any encloses more than a point or two."""
    sign, now = 1 - 2 * goban.to_play, sum(area(goban, dead))
    enclosed = {each: sign * (sum(area(goban.play(each), dead)) - now) for each in among}
    most = max(enclosed.values(), default=0)
    return [each for each in among if enclosed[each] == most >= FEWEST_ENCLOSED]


def passes_in_a_row(goban: Goban) -> int:
    """Count the opponent's last turns, as far back as all of them were passes."""
    theirs = [action for player, action in goban.moves() if player != goban.to_play]
    return len(list(takewhile(lambda action: action == goban.pass_action, reversed(theirs))))


def doubts(goban: Goban, ownership: np.ndarray) -> set[int]:
    """Find the liberties of the chains whose life is not decided."""
    chains = (each for each in goban.chains() if abs(ownership[each].mean()) < DOUBTFUL_BELOW)
    return goban.liberties(point for chain in chains for point in chain)


def gains(goban: Goban, ownership: np.ndarray, dead: Collection[int]) -> list[int]:
    """List the points that the mover expects to win by playing on, and a count would not give."""
    sign = 1 - 2 * goban.to_play
    counted, expected = sign * np.array(area(goban, dead)), sign * ownership
    to_take = (counted < 0) & (expected > DOUBTFUL_BELOW * goban.rules.is_agreed)
    to_fill = (counted == 0) & (expected > -DOUBTFUL_BELOW)
    return np.flatnonzero(to_take | to_fill).tolist()
