"""Choosing a move against a person or another program: when to pass, and when to resign.

A search that only wants to win sees nothing wrong in passing on an open board, or in playing on
for fifty moves in a game that is over. The predicted ownership tells those cases apart.
"""

import math
import time
from collections.abc import Generator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from board.go.goban import Goban
from board.go.life import plainly_dead
from infra.recipe.search import USUAL_SIMULATIONS
from players.go.settled import gains, is_settled, is_young
from players.player import RESIGN, Player

if TYPE_CHECKING:
    from players.go.analyst import GoAnalyst

PASSING_SHARE = 0.25  # of the search, which goes to a pass if the rest finds the game settled
PASSING_MARGIN = 0.04  # of utility, which is about the search's noise
FEWEST_VISITS_TO_RESIGN = 16


@dataclass(frozen=True)
class PassPolicy:
    """How long a network thinks, and when it may pass or resign."""

    simulations: float = USUAL_SIMULATIONS
    seconds: float = math.inf
    leaves_dead: bool = False  # passes without capturing dead stones, as it must by territory
    resign_below: float = 0.0  # a chance of winning
    cleans_up: bool = False  # captures them under any rules, because they are disputed


class GoPlayer(Player[Goban]):
    """A network that plays Go under a pass policy."""

    def __init__(self, name: str, analyst: "GoAnalyst", policy: PassPolicy) -> None:
        self.name, self.analyst, self.policy = name, analyst, policy

    def begin(self, board: Goban) -> None:
        self.analyst.prepare(board)
        self.analyst.forget()

    def move(self, board: Goban) -> int:
        return choose(self.analyst, board, replace(self.policy, cleans_up=board.stops() > 0))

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
    leaves_dead = (policy.leaves_dead or goban.rules.by_territory) and not policy.cleans_up
    if not (leaves_dead and analyst.architecture.ownership):
        goban = replace(goban, rules=replace(goban.rules, by_territory=False, is_agreed=False))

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
        (best, *_), ownership = analyst.search.lines(), analyst.search.ownership
        if last_moves := _last_moves(goban, ownership, points):
            if last_moves == [passing] and goban.rules.is_agreed and goban.passes:
                return passing
            yield from search(last_moves, PASSING_SHARE, 1)
            last = analyst.search.lines()[0]
            return last.action if last.utility >= best.utility - PASSING_MARGIN else best.action
        is_early = _is_early_to_pass(goban, ownership)
        yield from search(points if is_early else actions, PASSING_SHARE, 1)

    best = analyst.search.lines()[0]
    is_late = sum(map(bool, goban.stones)) > passing // 3  # a handicap game starts out hopeless
    is_sure = best.visits >= FEWEST_VISITS_TO_RESIGN
    return RESIGN if is_late and is_sure and best.win_rate < policy.resign_below else best.action


def _last_moves(goban: Goban, ownership: np.ndarray, points: list[int]) -> list[int]:
    """List the moves that finish a settled game: a pass, or by territory the neutral points."""
    if not is_settled(goban, ownership):
        return []
    if not (left := gains(goban, ownership)):
        return [goban.pass_action]
    if not goban.rules.by_territory:
        return []
    return [each for each in left if each in points] or [goban.pass_action]


def _is_early_to_pass(goban: Goban, ownership: np.ndarray) -> bool:
    """On a crowded board the search decides, as only it can see a seki, or an eye about to go."""
    if len(goban.moves()) >= 3 * goban.pass_action:
        return False
    is_open = goban.stones.count(0) > goban.pass_action / 2 and not is_settled(goban, ownership)
    theirs = 2 - goban.to_play
    has_prey = any(goban.stones[point] == theirs for point in plainly_dead(goban, ownership))
    return is_open or is_young(goban) or (has_prey and not goban.rules.is_agreed)
