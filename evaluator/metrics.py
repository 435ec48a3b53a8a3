"""What the evaluator tells Prometheus."""

import threading
from collections.abc import Iterator, Mapping
from contextlib import suppress

from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from evaluator.assessment import Assessment
from infra.errors import KosumiError
from infra.run.layout import Run
from infra.run.limit import RecentMeans

STRENGTH = {
    "elo": "The newest placed champion's Elo on the ladder.",
    "error": "Half the width of its 95% interval.",
    "simulations": "The simulations that it is for.",
    "playing_elo": "Its Elo as it plays people.",
    "playing_error": "Half the width of that 95% interval.",
}
TREND = {
    "gain": "Elo gained in the last doubling of the run's time.",
    "error": "Half the width of its 95% interval.",
}
STATES = {True: "still improving", False: "not improving", None: "no clear gain"}
TOO_EARLY = "too early to say"


class Metrics(Collector):
    """The evaluator's collector for Prometheus. What is unknown has no sample."""

    def __init__(self, run: Run, time_use: RecentMeans) -> None:
        self._assessment, self._time_use, self._lock = Assessment(run), time_use, threading.Lock()

    def collect(self) -> Iterator[Metric]:
        with self._lock:
            with suppress(OSError, KosumiError):  # while the store is away, the last figures stand
                self._assessment.catch_up()
            found, ratings = self._assessment.to_json(), self._assessment.ratings
        for part, meanings in (("strength", STRENGTH), ("trend", TREND)):
            for key, meaning in meanings.items():
                yield _gauge(f"{part}_{key}", meaning, (found[part] or {}).get(key))
        state = STATES[found["trend"]["improving"]] if found["trend"] else TOO_EARLY
        states = {each: each == state for each in (*STATES.values(), TOO_EARLY)}
        yield _labelled("trend", "1 for the state that holds.", "state", states)
        marks = {each["name"]: each["elo"] for each in (found["strength"] or {}).get("marks", [])}
        yield _labelled("reference_elo", "Where others stand on the ladder.", "player", marks)
        yield _gauge("champion", "The champion's number.", ratings.standings.champion)
        rated = [each for each in ratings.standings.champions if each in ratings.fit]
        (own,) = ratings.fit.from_network_zero(rated[-1:])
        yield _gauge("champion_elo", "The newest rated champion's Elo, from network 0.", own.elo)
        yield _gauge("waiting_share", "Of its time, for a candidate.", self._time_use["waiting"])


def _gauge(name: str, meaning: str, value: float | None) -> Metric:
    return GaugeMetricFamily(f"kosumi_evaluator_{name}", meaning, value)


def _labelled(name: str, meaning: str, label: str, values: Mapping[str, float]) -> Metric:
    family = GaugeMetricFamily(f"kosumi_evaluator_{name}", meaning, labels=[label])
    for key, value in values.items():
        family.add_metric([key], float(value))
    return family
