"""What the evaluator tells Prometheus."""

import threading
from collections.abc import Callable, Iterator, Mapping

from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from evaluator.strength import StrengthEstimator
from infra.recipe.recipe import Recipe
from infra.run.rounds import Rounds
from infra.run.standings import Standings

STRENGTH = {
    "elo": "The newest placed champion's Elo on the ladder.",
    "error": "Half the width of its 95% interval.",
    "simulations": "The simulations that it is for.",
    "playing_elo": "A guess at its Elo as it plays people.",
}
TREND = {
    "gain": "Elo gained over the last third of the run.",
    "error": "Half the width of its 95% interval.",
}
STATES = {True: "still improving", False: "not improving", None: "no clear gain"}
TOO_EARLY = "too early to say"


class Metrics(Collector):
    """The evaluator's collector for Prometheus. What is unknown has no sample."""

    def __init__(self, standings: Standings, rounds: Rounds, recipe: Callable[[], Recipe]) -> None:
        self._standings, self._rounds, self._recipe = standings, rounds, recipe
        self._estimator, self._lock = StrengthEstimator(), threading.Lock()

    def collect(self) -> Iterator[Metric]:
        with self._lock:
            found = self._estimator.estimate(self._recipe(), self._standings, self._rounds)
            champions, ratings = set(self._standings.champions), self._estimator.fit.ratings
        for part, meanings in (("strength", STRENGTH), ("trend", TREND)):
            for key, meaning in meanings.items():
                yield _gauge(f"{part}_{key}", meaning, (found[part] or {}).get(key))
        state = STATES[found["trend"]["improving"]] if found["trend"] else TOO_EARLY
        states = {each: each == state for each in (*STATES.values(), TOO_EARLY)}
        yield _labelled("trend", "1 for the state that holds.", "state", states)
        marks = {each["name"]: each["elo"] for each in (found["strength"] or {}).get("marks", [])}
        yield _labelled("reference_elo", "Where others stand on the ladder.", "player", marks)
        yield _gauge("champion", "The champion's number.", self._standings.champion)
        rated = [each.elo for each in ratings if each.network in champions]
        yield _gauge("champion_elo", "The newest rated champion's Elo, from network 0.", rated[-1])


def _gauge(name: str, meaning: str, value: float | None) -> Metric:
    return GaugeMetricFamily(f"kosumi_evaluator_{name}", meaning, value)


def _labelled(name: str, meaning: str, label: str, values: Mapping[str, float]) -> Metric:
    family = GaugeMetricFamily(f"kosumi_evaluator_{name}", meaning, labels=[label])
    for key, value in values.items():
        family.add_metric([key], float(value))
    return family
