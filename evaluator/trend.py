"""Whether a run is still improving: the gain of its champions over the last third of it."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from evaluator.ratings import Fit
from infra.run.standings import Standings
from players.ladder.placing import Placing
from players.matches.score import INTERVAL_DEVIATIONS

RECENT_SHARE = 1 / 3  # of the candidates
FEWEST_CANDIDATES = 3
USEFUL_ERROR = 160  # a placing that is less sure is at an end of the ladder, or has only begun
NEGLIGIBLE_ELO = 50


class Trend(NamedTuple):
    """What the champion has gained between two networks' times, give or take `error` at 95%."""

    gain: float
    error: float
    start: int
    end: int
    source: str  # "ladder", or the run's own "matches"

    @property
    def is_improving(self) -> bool | None:
        """None if the interval holds both no gain and one that would matter."""
        if self.gain > self.error:
            return True
        return False if self.gain + self.error < NEGLIGIBLE_ELO else None

    @property
    def sentence(self) -> str:
        if not self.error:
            return f"Not improving: no candidate from {self.start + 1} to {self.end} was promoted."
        words = {True: "Still improving", False: "Not improving", None: "No clear gain lately"}
        figures = f"{self.gain:+,.0f} +/- {self.error:,.0f} Elo"
        return f"{words[self.is_improving]}: {figures} from network {self.start} to {self.end}."

    def to_json(self) -> dict[str, Any]:
        rounded = {"gain": round(self.gain, 1), "error": round(self.error, 1)}
        return (
            self._asdict() | rounded | {"improving": self.is_improving, "sentence": self.sentence}
        )


def trend(standings: Standings, fit: Fit, placings: Mapping[int, Placing]) -> Trend | None:
    if (last := standings.last_candidate) < FEWEST_CANDIDATES:
        return None
    start = int(last * (1 - RECENT_SHARE))
    if standings.champion <= start:
        return Trend(0, 0, start, last, "matches")
    return _on_the_ladder(placings, start) or _from_matches(standings, fit, start)


def _on_the_ladder(placings: Mapping[int, Placing], start: int) -> Trend | None:
    """Fit a line through the recent placings, beginning with the last that is not recent."""
    useful = sorted(n for n, each in placings.items() if each.error <= USEFUL_ERROR)
    numbers = [n for n in useful if n <= start][-1:] + [n for n in useful if n > start]
    has_left_it = len([n for n in placings if n > max(useful, default=0)]) > 1
    if len(numbers) < 2 or has_left_it:
        return None
    along = (np.array(numbers) - numbers[0]) / (numbers[-1] - numbers[0])
    elos, errors = np.array([placings[n][:2] for n in numbers]).T
    line, covariance = np.polyfit(along, elos, 1, w=1 / errors, cov="unscaled")
    # Champions do not lie on a line. Where they scatter more than luck explains, say so.
    misses = INTERVAL_DEVIATIONS * (elos - np.polyval(line, along)) / errors
    scatter = max(1, misses @ misses / max(1, len(numbers) - 2))
    error = math.sqrt(scatter * covariance[0, 0])
    return Trend(float(line[0]), error, numbers[0], numbers[-1], "ladder")


def _from_matches(standings: Standings, fit: Fit, start: int) -> Trend | None:
    rated = sorted({each.network for each in fit.ratings} & {*standings.champions})
    older = max(n for n in rated if n <= start)
    if older == rated[-1]:  # the gate is off, and no later champion has played yet
        return None
    return Trend(*fit.gain(older, rated[-1]), older, rated[-1], "matches")
