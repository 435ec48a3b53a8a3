"""Choosing a move against a person or another program: when to pass, and when to resign.

A search that only wants to win sees nothing wrong in passing on an open board, or in playing on
for fifty moves in a game that is over. The predicted ownership tells those cases apart.
Against an opponent who keeps passing it makes a few moves that change the count, and then passes.
"""

import math
import time
from collections.abc import Generator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from board.go.goban import Goban, neighbours
from board.go.life import plainly_dead
from infra.recipe.search import USUAL_SIMULATIONS
from players.go.settled import (
    closing_moves,
    connections,
    doubts,
    gains,
    gaps,
    is_offered,
    is_settled,
    is_young,
    passes_in_a_row,
    wins,
)
from players.player import RESIGN, Player
from search.line import Line

if TYPE_CHECKING:
    from players.go.analyst import GoAnalyst

PASSING_SHARE = 0.25  # of the search, which goes to a pass if the rest finds the game settled
PASSING_MARGIN = 0.04  # of utility, which is about the search's noise
FEWEST_VISITS_TO_RESIGN = 16
MOST_MOVES_AGAINST_PASSES = 5  # in a game that the count would already give it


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
    return _Decision(analyst, goban, policy).action()


class _Decision:
    """The searches for one move, which share its simulations and its time."""

    def __init__(self, analyst: "GoAnalyst", goban: Goban, policy: PassPolicy) -> None:
        self._analyst, self._policy, self._started = analyst, policy, time.monotonic()
        self._real = goban
        # A player who must capture the dead stones searches as if none could be agreed on.
        leaves_dead = (policy.leaves_dead or goban.rules.by_territory) and not policy.cleans_up
        if not (leaves_dead and analyst.architecture.ownership):
            goban = replace(goban, rules=replace(goban.rules, by_territory=False, is_agreed=False))
        self._goban = goban

    def action(self) -> Generator[None, None, int]:
        """Search without the pass first, to learn from the ownership whether the game is over."""
        actions = self._analyst.look_at(self._goban)
        points = [each for each in actions if each != self._goban.pass_action]
        if not points or not self._analyst.architecture.ownership:
            return self._or_resign((yield from self._search(actions, 1)))
        best = yield from self._search(points, 1 - PASSING_SHARE, until=1 - PASSING_SHARE)
        ownership = self._analyst.search.ownership
        finishing = yield from self._finish(best, ownership, points)
        if finishing is not None:
            return finishing
        goban = self._goban
        is_early = _is_early_to_pass(goban, ownership) and not _fills_an_eye(goban, best.action)
        return self._or_resign((yield from self._play_on(best, points if is_early else actions)))

    def _finish(
        self, best: Line, ownership: np.ndarray, points: list[int]
    ) -> Generator[None, None, int | None]:
        """Choose an action that brings the count nearer, or None if it is too early for that."""
        goban, passing = self._goban, self._goban.pass_action
        is_patient = passes_in_a_row(goban) <= MOST_MOVES_AGAINST_PASSES or self._policy.cleans_up
        if is_offered(goban) or not is_patient:
            dead = self._judge_dead()
        else:
            dead = plainly_dead(goban, ownership) if goban.rules.is_agreed else frozenset()
        choices = _ways_to_finish(goban, ownership, dead, points)
        has_won = (
            not is_patient and best.win_rate > 0.5 and wins(self._real, dead) and wins(goban, dead)
        )
        if has_won or (is_offered(goban) and choices == [[passing]]):
            return (yield from self._search([passing], 0)).action  # so that it has a line to report
        for moves in choices:
            line = yield from self._search(moves, PASSING_SHARE / len(choices))
            if _is_as_good(line, best):
                return line.action
        return best.action if choices else None

    def _play_on(self, best: Line, actions: list[int]) -> Generator[None, None, Line]:
        """Spend the rest of the search. A clean-up does not pass while there is prey to capture.

        A network that is far ahead sees no point in capturing, so its search alone would pass.
        """
        line = yield from self._search(actions, PASSING_SHARE)
        is_passing = line.action == self._goban.pass_action
        may_capture = self._policy.cleans_up and is_passing and _is_as_good(best, line)
        if may_capture and _has_prey(self._goban, self._judge_dead()):
            return (yield from self._search([best.action], 0))
        return line

    def _search(
        self, actions: list[int], share: float, until: float = 1
    ) -> Generator[None, None, Line]:
        """Spend a `share` of the simulations, and stop once the share `until` of the time is up."""
        for _ in self._analyst.rounds(actions, self._policy.simulations, share):
            yield
            if time.monotonic() >= self._started + until * self._policy.seconds:
                break
        return self._analyst.search.lines()[0]

    def _judge_dead(self) -> frozenset[int]:
        seconds_left = self._started + self._policy.seconds - time.monotonic()
        return self._analyst.dead_stones(self._real, seconds_left)

    def _or_resign(self, best: Line) -> int:
        stones, points = sum(map(bool, self._goban.stones)), self._goban.pass_action
        is_late = stones > points // 3  # a handicap game starts out hopeless
        is_sure = best.visits >= FEWEST_VISITS_TO_RESIGN
        is_lost = best.win_rate < self._policy.resign_below
        return RESIGN if is_late and is_sure and is_lost else best.action


def _is_as_good(line: Line, other: Line) -> bool:
    return line.utility >= other.utility - PASSING_MARGIN


def _ways_to_finish(
    goban: Goban, ownership: np.ndarray, dead: frozenset[int], points: list[int]
) -> list[list[int]]:
    """List what to try in turn: closing a border, any move that could change the count, a pass.

    There are none unless the game is settled, or the opponent has offered to count it.
    """
    left, is_over = set(gains(goban, ownership, dead)), is_settled(goban, ownership)
    if is_offered(goban):
        left |= connections(goban, dead)
        is_ahead = wins(goban, dead)
        if not is_over:
            left |= doubts(goban, ownership)
        if is_ahead:
            left |= gaps(goban, dead)
        is_over |= is_ahead
    elif not is_over or (left and not goban.rules.by_territory and not goban.passes):
        return []  # under area rules the search orders the last points, until the opponent passes
    moves = [each for each in points if each in left]
    choices = closing_moves(goban, dead, moves), moves, [goban.pass_action] if is_over else []
    return [each for each in choices if each]


def _is_early_to_pass(goban: Goban, ownership: np.ndarray) -> bool:
    """On a crowded board the search decides, as only it can see a seki, or an eye about to go."""
    if len(goban.moves()) >= 3 * goban.pass_action:
        return False
    is_open = goban.stones.count(0) > goban.pass_action / 2 and not is_settled(goban, ownership)
    has_prey = _has_prey(goban, plainly_dead(goban, ownership))
    return is_open or is_young(goban) or (has_prey and not goban.rules.is_agreed)


def _has_prey(goban: Goban, dead: frozenset[int]) -> bool:
    return any(goban.stones[point] == 2 - goban.to_play for point in dead)


def _fills_an_eye(goban: Goban, point: int) -> bool:
    """Such a move may be a sacrifice, but must never be played just because a pass is barred."""
    return all(goban.stones[each] == 1 + goban.to_play for each in neighbours(goban.size)[point])
