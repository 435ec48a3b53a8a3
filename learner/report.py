"""What the learner says of itself: its heartbeat, its metrics, and how many actors it could use."""

import math
import time
from collections.abc import Iterator

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from infra.service.monitor import Monitor
from learner.intake.server import News, Server
from learner.learner import Learner

DEMAND_SECONDS = 120  # how long the averages of `Demand` remember
MOST_GROWTH = 2


class Demand:
    """An estimate of the actors worth having. Their CPU cannot tell, as it is always full."""

    def __init__(self) -> None:
        self.starved_seconds = 0.0
        self._busy = self._playing = 0.0  # decaying sums of seconds, and of actors times seconds

    def note(self, seconds: float, actors: int, starved: bool, held_back: bool) -> None:
        fading = math.exp(-seconds / DEMAND_SECONDS)
        self._busy = fading * self._busy + seconds * (not starved)
        self._playing = fading * self._playing + seconds * actors * (not held_back)
        self.starved_seconds += seconds * starved

    def wanted(self, actors: int) -> int:
        """Return the seconds of play that each second of training has used up."""
        ratio = self._playing / self._busy if self._busy else actors
        return max(1, min(math.ceil(round(ratio, 2)), MOST_GROWTH * actors))


class Report(Collector):
    """The learner's heartbeat, and its collector for Prometheus."""

    def __init__(self, learner: Learner, server: Server, monitor: Monitor) -> None:
        self._learner, self._server, self._monitor = learner, server, monitor
        self._demand = Demand()
        self._updated_at = time.monotonic()
        self._steps, self._stepped_at = learner.progress.steps, time.monotonic()
        self._started_at = time.monotonic()
        self._counts_at_start = self._counts()
        monitor.registry.register(self)

    def update(self, news: News) -> None:
        learner, now = self._learner, time.monotonic()
        self._monitor.pulse()
        learner.history.actors = self._server.actors
        if learner.reloaded:
            starved, held_back = learner.waiting_for is not None, news.credit == 0
            self._demand.note(now - self._updated_at, self._server.actors, starved, held_back)
        if learner.progress.steps > self._steps:
            self._steps, self._stepped_at = learner.progress.steps, now
        self._updated_at = now

    def beat(self, stopped: bool = False) -> None:
        learner, actors = self._learner, 0 if stopped else self._server.actors
        learner.run.beat(
            "learner",
            **self._counts(),
            samples=learner.progress.samples,
            network=learner.newest,
            losses=learner.losses,
            held_out_losses=learner.held_out_losses,
            waiting_for=learner.waiting_for,
            seconds=round(time.monotonic() - self._started_at),
            idle_seconds=round(time.monotonic() - self._stepped_at),
            actors=actors,
            actors_wanted=self._demand.wanted(actors),
            stopped=stopped,
            ended=learner.ending if stopped else None,
            window_games=learner.intake.window.games,
            window_positions=learner.intake.window.positions,
            window_boards=+learner.intake.window.boards.copy(),
            window_bytes=learner.intake.window.bytes,
            resign_below=learner.intake.resign_below,
            revision=learner.revision.number,
            entries={"games": learner.intake.shards, "history": learner.history.length},
            **self._server.refusals.facts(),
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
        yield from (losses, refused)

    def _counts(self) -> dict[str, int]:
        ledger, steps = self._learner.intake.ledger, self._learner.progress.steps
        return {"games": ledger.games, "positions": ledger.positions, "steps": steps}


def _named(name: str) -> str:
    return f"kosumi_learner_{name}"
