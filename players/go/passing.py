"""Choosing a move against a person or another program: when to pass, and when to resign.

A search that only wants to win sees nothing wrong in passing on an open board, or in playing on
for fifty moves in a game that is over. The predicted ownership tells those cases apart.
"""

import math
import time
from collections.abc import Generator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from board.go.goban import Goban
from players.player import RESIGN, Player
from search.settings import USUAL_SIMULATIONS

if TYPE_CHECKING:
    from players.go.analyst import GoAnalyst

DOUBTFUL_BELOW = 0.35  # a point's ownership, either way
MOST_DOUBTFUL_SHARE = 0.1  # of the points of a settled board, as in a seki
PASSING_SHARE = 0.25  # of the search, which goes to a pass if the rest finds the game settled
PASSING_MARGIN = 0.04  # of utility, which is about the search's noise
FEWEST_VISITS_TO_RESIGN = 16


@dataclass(frozen=True)
class PassPolicy:
    """How long a network thinks, and when it may pass or resign."""

    simulations: float = USUAL_SIMULATIONS
    seconds: float = math.inf
    leaves_dead: bool = False  # passes without capturing dead stones, as people do
    resign_below: float = 0.0  # a chance of winning


class GoPlayer(Player[Goban]):
    """A network that plays Go under a pass policy."""

    def __init__(self, name: str, analyst: "GoAnalyst", policy: PassPolicy) -> None:
        self.name, self.analyst, self.policy = name, analyst, policy

    def begin(self, board: Goban) -> None:
        self.analyst.forget()

    def move(self, board: Goban) -> int:
        return choose(self.analyst, board, self.policy)

    def dead_stones(self, board: Goban) -> frozenset[int]:
        return self.analyst.dead_stones(board)


def choose(analyst: "GoAnalyst", goban: Goban, policy: PassPolicy) -> int:
    thinking = think(analyst, goban, policy)
    while True:
        try:
            next(thinking)
        except StopIteration as end:
            return int(end.value)


def think(analyst: "GoAnalyst", goban: Goban, policy: PassPolicy) -> Generator[None, None, int]:
    """Yield between rounds of search, and return an action or RESIGN."""
    started, passing = time.monotonic(), goban.pass_action

    def search(actions: list[int], share: float, until: float) -> Generator[None, None, None]:
        for _ in analyst.rounds(actions, policy.simulations, share):
            yield
            if time.monotonic() >= started + until * policy.seconds:
                return

    actions = analyst.look_at(goban)
    points = [each for each in actions if each != passing]
    if not points or not analyst.architecture.ownership:
        yield from search(actions, 1, 1)
    else:
        yield from search(points, 1 - PASSING_SHARE, 1 - PASSING_SHARE)
        (best, *_), ownership = analyst.analysis().lines, analyst.search.ownership
        if _is_settled(ownership) and not _gains(goban, ownership, policy):
            # The search counts dead stones as alive, so it cannot judge a pass that leaves some.
            if policy.leaves_dead and goban.passes:
                return passing
            yield from search([passing], PASSING_SHARE, 1)
            if analyst.analysis().lines[0].utility >= best.utility - PASSING_MARGIN:
                return passing
            return best.action
        is_early = _is_early_to_pass(goban, ownership, policy)
        yield from search(points if is_early else actions, PASSING_SHARE, 1)

    best = analyst.analysis().lines[0]
    is_late = sum(map(bool, goban.stones)) > passing // 3  # a handicap game starts out hopeless
    is_sure = best.visits >= FEWEST_VISITS_TO_RESIGN
    return RESIGN if is_late and is_sure and best.win_rate < policy.resign_below else best.action


def _is_settled(ownership: np.ndarray) -> bool:
    return bool((np.abs(ownership) < DOUBTFUL_BELOW).mean() <= MOST_DOUBTFUL_SHARE)


def _gains(goban: Goban, ownership: np.ndarray, policy: PassPolicy) -> bool:
    """Say whether playing on should win a point that a count of the board would not give."""
    counted = np.array(
        goban.owners(goban.dead_by(ownership.tolist()) if policy.leaves_dead else ())
    )
    counted, expected = (each * (1 - 2 * goban.to_play) for each in (counted, ownership))
    to_take, to_fill = (counted < 0) & (expected > 0), (counted == 0) & (expected > -DOUBTFUL_BELOW)
    return bool((to_take | to_fill).any())


def _is_early_to_pass(goban: Goban, ownership: np.ndarray, policy: PassPolicy) -> bool:
    """On a crowded board the search decides, as only it can see a seki, or an eye about to go."""
    if len(goban.moves()) >= 3 * goban.pass_action:
        return False
    is_open = goban.stones.count(0) > goban.pass_action / 2 and not _is_settled(ownership)
    theirs = 2 - goban.to_play
    has_prey = any(goban.stones[point] == theirs for point in goban.dead_by(ownership.tolist()))
    return is_open or (has_prey and not policy.leaves_dead)
