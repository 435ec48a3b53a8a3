"""A run's history as flat rows, one for each candidate."""

from dataclasses import asdict
from typing import Any

from evaluator.assessment import Assessment
from infra.run.history import Moment
from infra.run.layout import Run

Row = dict[str, Any]


class HistoryRows:
    """A follower of a run's log of moments, which it reads whole, and of its ratings."""

    def __init__(self, run: Run) -> None:
        self._log, self._read, self._moments = run.history().log, 0, list[Moment]()
        self._assessment = Assessment(run)

    def rows(self) -> list[Row]:
        """What is not known of a candidate is None."""
        numbers = self._log.numbers(self._read)
        self._moments += map(Moment.of, self._log.readable(numbers))
        self._read = numbers[-1] + 1 if numbers else self._read
        ratings = self._assessment.catch_up().ratings
        networks, standings = ratings.fit.networks, ratings.standings
        own = dict(zip(networks, ratings.fit.from_network_zero(networks), strict=True))
        placed = {network: ratings.on_ladder(each) for network, each in ratings.placings.items()}
        rows, champions = [_flat(moment) for moment in self._moments], set(standings.champions)
        for row in rows:
            network = row["network"]
            row["elo"], row["elo_error"] = own.get(network, (None, None))[:2]
            row["strength"], row["strength_error"] = placed.get(network, (None, None))[:2]
            row["promoted"] = network in champions if network <= standings.last_candidate else None
        keys = dict.fromkeys(key for row in rows for key in row)
        return [keys | row for row in rows]


def _flat(moment: Moment) -> Row:
    row = asdict(moment)
    row |= zip(("first_wins", "draws", "second_wins"), row.pop("outcomes"), strict=True)
    for key, prefix in (("losses", "loss"), ("held_out_losses", "held_out")):
        row |= {f"{prefix}_{term}": loss for term, loss in row.pop(key).items()}
    return row
