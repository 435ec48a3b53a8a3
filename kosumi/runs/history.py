"""A run's history as flat rows, one for each candidate."""

from dataclasses import asdict
from typing import Any

from evaluator.strength import StrengthEstimator
from infra.run.history import Moment
from infra.run.layout import Run
from nets.file import PlayableChampions

Row = dict[str, Any]


class HistoryRows:
    """A follower of a run's log of moments, which it reads whole, and of its ratings."""

    def __init__(self, run: Run) -> None:
        self._run, self._log, self._read = run, run.history().log, 0
        self._standings, self._rounds, self._estimator = (
            run.standings(),
            run.rounds(),
            StrengthEstimator(),
        )
        self._playable, self._moments = PlayableChampions(run), list[Moment]()

    def rows(self) -> list[Row]:
        """What is not known of a candidate is None."""
        numbers = self._log.numbers(self._read)
        self._moments += map(Moment.of, self._log.readable(numbers))
        self._read = numbers[-1] + 1 if numbers else self._read
        standings = self._playable.of(self._standings.catch_up())
        self._estimator.estimate(self._run.revision().recipe, standings, self._rounds.catch_up())
        ratings = {network: figures for network, *figures in self._estimator.fit.ratings}
        placings, champions = self._estimator.placings, set(standings.champions)
        rows = [_flat(moment) for moment in self._moments]
        for row in rows:
            row["elo"], row["elo_error"] = ratings.get(row["network"], (None, None))
            row["strength"], row["strength_error"] = placings.get(row["network"], (None, None))[:2]
            row["promoted"] = row["network"] in champions
        keys = dict.fromkeys(key for row in rows for key in row)
        return [keys | row for row in rows]


def _flat(moment: Moment) -> Row:
    row = asdict(moment)
    row |= zip(("first_wins", "draws", "second_wins"), row.pop("outcomes"), strict=True)
    for key, prefix in (("losses", "loss"), ("held_out_losses", "held_out")):
        row |= {f"{prefix}_{term}": loss for term, loss in row.pop(key).items()}
    return row
