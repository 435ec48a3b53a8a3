"""How games of self-play begin: with varied komi, with a handicap, or late in an earlier game.

Even games from the empty board seldom hang on one group, and say nothing of other komi. A *fork*
sets the komi so that the last game would have been close, so that all that follows matters. Some
forks also get a *problem*: a walled-in eye space with random stones in it. Only play labels them.
"""

from collections.abc import Iterable, Sequence
from itertools import accumulate, product

import numpy as np
from numpy.random import Generator

from board.go.counting import area
from board.go.goban import EMPTY, Goban, neighbours
from board.go.handicap import fixed_handicap, most_fixed_stones
from board.go.settings import GoSettings
from board.go.setup import Setup

STONE_POINTS = 14  # about what a handicap stone is worth
MOST_KOMI_PER_LINE = 5  # for a fork. A game that was won by more is not worth going back to.
PROBLEM_SHARE = 0.5  # of the forks
FORK_FROM, PROBLEM_FROM = 0.4, 0.7  # the share of the earlier game that has been played, at least
EYE_SPACE = 3, 9  # points, at least and at most
WALL_FLAWS, RING_GAPS = 0.2, 0.15  # the chance of each, at a wall's corner or around the wall


def new_game(settings: GoSettings, rng: Generator) -> Setup:
    most = min(most_fixed_stones(settings.size), settings.size // 2)
    if not (settings.handicap_share and most and rng.random() < settings.handicap_share):
        spread, steps = settings.komi_spread, 1 + settings.half_points
        shift = int(rng.integers(-spread * steps, spread * steps + 1)) / steps
        return Setup(settings.komi + shift, settings.move_limit)
    stones = int(rng.integers(2, most + 1))
    fair = STONE_POINTS * (stones - 0.5)
    komi = _komi_near(fair * rng.triangular(0, 1, 1.2), settings)  # mostly near, but from none
    return Setup(komi, settings.move_limit, tuple(fixed_handicap(settings.size, stones)), (), 1)


def fork(
    settings: GoSettings, first: Setup, actions: Sequence[int], rng: Generator
) -> Setup | None:
    """Go back into a game that was played to its end. None if it does not lend itself."""
    line = list(accumulate(actions, Goban.play, initial=first.goban(settings.size)))
    has_problem, owners = rng.random() < PROBLEM_SHARE, list(area(line[-1], frozenset()))
    earliest = PROBLEM_FROM if has_problem else FORK_FROM
    goban = line[int(len(actions) * rng.uniform(earliest, 1))]
    lead = sum(owners) + rng.uniform(-1, 1)
    if has_problem:
        goban, lead = _with_a_problem(goban, owners, rng)
    if abs(lead) > MOST_KOMI_PER_LINE * settings.size:
        return None
    goban = Goban(goban.size, _komi_near(lead, settings), goban.stones, goban.to_play)
    # So short a limit tells the search that it is late enough to pass.
    return Setup.of(goban, max(1, settings.move_limit - settings.earliest_pass))


def _with_a_problem(goban: Goban, owners: list[int], rng: Generator) -> tuple[Goban, float]:
    """Put a group into the other side's area. Give a lead between its life and its death."""
    size, inside = goban.size, _eye_space(goban.size, rng)
    beside, wall = _around(inside, size), _around(inside, size, diagonally=True)
    ring = _around(inside | wall, size, diagonally=True)
    sign = 1 if sum(owners[point] for point in ring) > 0 else -1
    attacker, defender = (1, 2) if sign > 0 else (2, 1)
    stones, crowding = bytearray(goban.stones), rng.uniform(0, 0.7)
    for point in ring:
        stones[point] = EMPTY if rng.random() < RING_GAPS else attacker
    for point in wall:
        is_flawed = point not in beside and rng.random() < WALL_FLAWS
        stones[point] = (EMPTY, attacker)[rng.integers(2)] if is_flawed else defender
    for point in inside:
        stones[point] = attacker if (lot := rng.random()) < crowding else defender * (lot > 0.9)
    crowded = Goban(size, 0, bytes(stones))
    for chain in crowded.chains():
        for point in () if crowded.liberties(chain) else chain:
            stones[point] = EMPTY
    group = inside | wall
    outside = sum(each for point, each in enumerate(owners) if point not in group | ring)
    lead = outside + sign * len(ring) + len(group) * rng.uniform(-1, 1)
    return Goban(size, 0, bytes(stones), int(rng.integers(2))), lead


def _eye_space(size: int, rng: Generator) -> set[int]:
    """Grow one from a corner or an edge, mostly along the edge."""

    def line(point: int) -> int:
        return min(min(each, size - 1 - each) for each in divmod(point, size))

    ends = 0, size - 1
    along = rng.choice(ends) if rng.random() < 0.6 else rng.integers(size)
    row, column = rng.permutation([rng.choice(ends), along]).tolist()
    space = {row * size + column}
    for _ in range(rng.integers(EYE_SPACE[0] - 1, EYE_SPACE[1])):
        free = sorted(_around(space, size))
        odds = np.array([0.3 ** line(point) for point in free])
        space.add(int(rng.choice(free, p=odds / odds.sum())))
    return space


def _around(points: Iterable[int], size: int, diagonally: bool = False) -> set[int]:
    points = set(points)
    found = {each for point in points for each in neighbours(size)[point]}
    for point, down, right in product(points if diagonally else (), (-1, 1), (-1, 1)):
        row, column = point // size + down, point % size + right
        if 0 <= row < size and 0 <= column < size:
            found.add(row * size + column)
    return found - points


def _komi_near(lead: float, settings: GoSettings) -> float:
    return round(2 * lead) / 2 if settings.half_points else round(lead - 0.5) + 0.5
