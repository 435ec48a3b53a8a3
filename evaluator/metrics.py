"""What the evaluator tells Prometheus."""

from typing import get_args

from prometheus_client import Counter, Gauge

from evaluator import ratings
from infra.run.standings import Standings, Verdict
from infra.service.monitor import Monitor


class Metrics:
    """The evaluator's counters and gauges."""

    def __init__(self, monitor: Monitor, standings: Standings) -> None:
        self._standings = standings
        self._fitted, self._elo = 0, 0.0  # the number of matches, and what came of them
        self.games = monitor.metric(Counter, "evaluator_games", "Games played.")
        self.matches = monitor.metric(Counter, "evaluator_matches", "Matches ended.", "verdict")
        for verdict in get_args(Verdict):
            self.matches.labels(verdict)
        champion = monitor.metric(Gauge, "evaluator_champion", "The champion's number.")
        champion.set_function(lambda: standings.champion)
        elo = monitor.metric(Gauge, "evaluator_champion_elo", "The newest rated champion's Elo.")
        elo.set_function(self._champion_elo)

    def _champion_elo(self) -> float:
        if len(matches := list(self._standings.matches)) > self._fitted:
            champions = set(self._standings.champions)
            rated = [each.elo for each in ratings.fit(matches) if each.network in champions]
            self._fitted, self._elo = len(matches), rated[-1]
        return self._elo
