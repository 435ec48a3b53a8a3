"""Training for a set time on one core, with the least luck, so as to compare recipes.

The real actor and learner take turns in one process. There is no gate, and compiling is off the
clock: in a run of minutes, each moves the result by as much as many a setting does. So does a core
whose speed drifts, so the minutes are the standard ones of `benchmarks.learning.curve`.
"""

import itertools
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

from actor.actor import Actor
from benchmarks.learning.curve import STANDARD_RATE
from benchmarks.speed.batched_search import bare_network
from infra.stubs.selfplay_pb2 import ExchangeResponse, GameRecord
from kosumi.runs import planning
from learner.learner import Learner
from nets.file import NetworkFile

LONGEST_CALL_SECONDS = 2.0  # a longer call was compiling
SECONDS_BETWEEN_TIMINGS = 2.0
GAMES_PER_SHARD = 12

Outcome = TypeVar("Outcome")


class Budget:
    """CPU seconds, each weighted by how fast the core last ran the bare network."""

    def __init__(self, minutes: float) -> None:
        self.seconds = 60 * minutes
        self._reference = bare_network(64)
        self._reference.run_for(0)
        self._time_the_core()

    def _time_the_core(self) -> None:
        started, (evaluations, _) = time.process_time(), self._reference.run_for(0)
        self._timed_at = time.process_time()
        self._speed = evaluations / (self._timed_at - started) / STANDARD_RATE

    def spend(self, call: Callable[[], Outcome]) -> Outcome:
        if time.process_time() - self._timed_at > SECONDS_BETWEEN_TIMINGS:
            self._time_the_core()
        started, outcome = time.process_time(), call()
        self.seconds -= self._speed * min(time.process_time() - started, LONGEST_CALL_SECONDS)
        return outcome


def sprint(
    folder: Path, recipe: str, assignments: Sequence[str], minutes: float, in_bytes: bool = True
) -> NetworkFile:
    """Start a run or go on with it, for the minutes or to its end. Return its newest network."""
    planning.carry_out(plan := planning.plan(str(folder), recipe, assignments))
    learner, actor, budget = Learner(plan.run), Actor(plan.run), Budget(minutes)
    if not in_bytes:
        learner.train_in_floats()
    sequence, games = itertools.count(1), list[GameRecord]()

    def play() -> None:
        news = ExchangeResponse(champion=learner.newest, revision=plan.revision.number)
        for record in actor.play(news):
            record.actor, record.sequence = actor.id, next(sequence)
            games.append(record)
        if len(games) >= GAMES_PER_SHARD:
            if refused := learner.intake.take(games):
                raise RuntimeError(f"A game was refused: {refused[0].reason}.")
            games.clear()

    while budget.seconds > 0 and not learner.ending:
        if not budget.spend(learner.train):
            budget.spend(play)
    return NetworkFile.of_run(plan.run, learner.newest)
