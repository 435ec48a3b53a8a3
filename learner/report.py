"""What the learner says of itself: its heartbeat and its metrics."""

import math
import time
from collections.abc import Iterator
from typing import Any

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from infra.run.limit import ROLES, limiting_role
from infra.run.symptoms import KINDS, symptoms
from infra.service.monitor import Monitor
from learner.demand import Demand, HostRates
from learner.intake.server import News, Server
from learner.learner import Learner

RECENT_GAMES, FEWEST_REFUSALS = 1000, 10


class RefusalRate:
    """The share of recent games that the learner has refused."""

    def __init__(self, stored: int) -> None:
        self._totals = stored, 0
        self._stored = self._refused = 0.0  # decaying sums

    def note(self, stored: int, refused: int) -> None:
        """Take the totals so far. Old games fade as new ones come, however slowly that is."""
        new_stored, new_refused = stored - self._totals[0], refused - self._totals[1]
        fading = math.exp(-(new_stored + new_refused) / RECENT_GAMES)
        self._stored = fading * self._stored + new_stored
        self._refused = fading * self._refused + new_refused
        self._totals = stored, refused

    @property
    def share(self) -> float:
        """A few refusals are no sign of anything, so they count as none."""
        if self._refused < FEWEST_REFUSALS:
            return 0
        return round(self._refused / (self._refused + self._stored), 3)


class LearnerReport(Collector):
    """The learner's heartbeat, and its collector for Prometheus."""

    def __init__(self, learner: Learner, server: Server, monitor: Monitor) -> None:
        self._learner, self._server, self._monitor = learner, server, monitor
        self._demand, self._refusal_rate = Demand(), RefusalRate(learner.intake.ledger.games)
        self._hosts, self._updated_at = HostRates(), time.monotonic()
        self._done, self._advanced_at = self._work_done(), time.monotonic()
        self._started_at = time.monotonic()
        self._counts_at_start = self._counts()
        monitor.registry.register(self)

    def update(self, news: News) -> None:
        learner, now = self._learner, time.monotonic()
        self._monitor.pulse()
        learner.history.actors = self._server.actors
        self._refusal_rate.note(learner.intake.ledger.games, self._server.refusals.games)
        self._hosts.note(seconds := now - self._updated_at, self._server.streams)
        if learner.reloaded:
            waits = learner.is_starved, news.credit == 0, learner.awaits_verdict
            self._demand.note(seconds, self._server.actors, *waits)
        if (done := self._work_done()) != self._done:
            self._done, self._advanced_at = done, now
        self._updated_at = now

    def _work_done(self) -> int:
        """Count the samples or, while a run collects games for its first step, those games."""
        return self._learner.progress.samples or self._learner.intake.ledger.games

    def beat(
        self, stopped: bool = False, ended: str | None = None, failure: str | None = None
    ) -> None:
        learner, actors = self._learner, 0 if stopped else self._server.actors
        learner.run.beat(
            "learner",
            **self._counts(),
            samples=learner.progress.samples,
            network=learner.newest,
            losses=learner.losses,
            held_out_losses=learner.held_out_losses,
            waiting_for=learner.waiting_for,
            awaits_verdict=learner.awaits_verdict,
            seconds=round(time.monotonic() - self._started_at),
            idle_seconds=round(time.monotonic() - self._advanced_at),
            actors=actors,
            actors_wanted=self._demand.wanted(actors),
            **self._pace(),
            hosts=[] if stopped else self._hosts.to_json(),
            stopped=stopped,
            ended=ended,
            failure=failure,
            refused_share=self._refusal_rate.share,
            window_games=learner.intake.window.games,
            window_positions=learner.intake.window.positions,
            window_boards=+learner.intake.window.boards.copy(),
            window_bytes=learner.intake.window.bytes,
            resign_below=learner.intake.resign_below,
            revision=learner.revision.number,
            entries={"games": learner.intake.shards, "history": learner.history.length},
            **self._server.refusals.to_json(),
        )

    def collect(self) -> Iterator[Metric]:
        window, actors = self._learner.intake.window, self._server.actors
        for name, count in self._counts().items():
            since_start = count - self._counts_at_start[name]
            yield CounterMetricFamily(_named(name), f"The {name} that it has added.", since_start)
        starved = self._demand.starved_seconds
        yield CounterMetricFamily(_named("starved_seconds"), "Time waiting for games.", starved)
        for name, meaning, value in (
            ("actors", "Actors connected.", actors),
            ("actors_wanted", "Actors that would just keep it busy.", self._demand.wanted(actors)),
            ("window_positions", "Positions in the replay window.", window.positions),
            ("window_bytes", "Memory that they take.", window.bytes),
        ):
            yield GaugeMetricFamily(_named(name), meaning, value)

        losses = GaugeMetricFamily(_named("loss"), "Smoothed training losses.", labels=["term"])
        for term, loss in list(self._learner.losses.items()):
            losses.add_metric([term], loss)
        refused = CounterMetricFamily(
            _named("refused_games"), "Games and streams.", labels=["cause"]
        )
        for cause, count in self._server.refusals.by_cause.items():
            refused.add_metric([cause], count)
        yield from (losses, refused, self._symptoms(), *self._limits())

    def _pace(self) -> dict[str, Any]:
        learner = self._learner
        judged = learner.standings.totals.last_candidate
        return {
            "waits": self._demand.waits(),
            "unjudged_candidates": learner.newest - judged,
            "unjudged_steps": learner.progress.steps - learner.history.steps_of(judged),
        }

    def _limits(self) -> Iterator[Metric]:
        pace = self._pace()
        role = limiting_role(pace | self._counts())
        hosts = {each["host"]: each["positions_per_second"] for each in self._hosts.to_json()}
        for name, meaning, label, values in (
            ("limit", "1 for what limits the run.", "role", {r: r == role for r in ROLES}),
            ("waiting_share", "Of the last two minutes.", "wait", pace["waits"]),
            ("host_positions_per_second", "From each machine's actors.", "host", hosts),
        ):
            gauge = GaugeMetricFamily(_named(name), meaning, labels=[label])
            for key, value in values.items():
                gauge.add_metric([key], value)
            yield gauge

    def _symptoms(self) -> Metric:
        learner, beat = self._learner, {"refused_share": self._refusal_rate.share}
        found = symptoms(learner.history.moments, beat, learner.recipe.game.sides)
        gauge = GaugeMetricFamily(_named("symptom"), "1 while it shows.", labels=["kind"])
        for kind in KINDS:
            gauge.add_metric([kind], kind in found)
        return gauge

    def _counts(self) -> dict[str, int]:
        ledger, steps = self._learner.intake.ledger, self._learner.progress.steps
        return {"games": ledger.games, "positions": ledger.positions, "steps": steps}


def _named(name: str) -> str:
    return f"kosumi_learner_{name}"
