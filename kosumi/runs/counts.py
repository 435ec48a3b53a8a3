"""A run's games and positions, followed at a cost that does not depend on how fast they come."""

from typing import Any, NamedTuple

from infra.run.layout import Run
from infra.run.records import Ledger
from infra.store.journal import Journal
from kosumi.runs.health import is_fresh


class Counts(NamedTuple):
    """What a run's log of games holds."""

    games: int
    positions: int
    shards: int


class GameCounter:
    """It asks the learner's heartbeat, and reads the log only when no learner is adding to it."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._ledger: Journal[Ledger] | None = None

    def counts(self, learner: dict[str, Any]) -> Counts:
        if is_fresh(learner) and "games" in learner:
            self._ledger = None  # from where a summary will be quicker than the shards since
            return Counts(learner["games"], learner["positions"], learner["entries"]["games"])
        self._ledger = self._ledger or self._run.ledger()
        totals = self._ledger.catch_up()
        return Counts(totals.games, totals.positions, self._ledger.length)
