"""Whether a run is still improving: the Elo that it gained in the last doubling of its time."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from evaluator.strength import RunRatings
from infra.run.history import Moment

FEWEST_VERDICTS = 3
NEGLIGIBLE_ELO = 50


class Trend(NamedTuple):
    """The gain, give or take `error` at 95%, and the networks between which it is measured."""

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

    def to_json(self) -> dict[str, Any]:
        words = {True: "Still improving", False: "Not improving", None: "No clear gain"}
        news = f"{self.gain:+,.0f} +/- {self.error:,.0f} Elo" if self.error else "no promotion"
        return self._asdict() | {
            "gain": round(self.gain, 1),
            "error": round(self.error, 1),
            "improving": self.is_improving,
            "sentence": f"{words[self.is_improving]}: {news} in the last doubling of its time.",
        }


def trend(ratings: RunRatings, moments: Sequence[Moment]) -> Trend | None:
    """Fit a line to the champions' Elo against the logarithm of time, up to the last verdict."""
    standings = ratings.standings
    verdicts = [match.network for match in standings.matches if match.purpose == "gate"]
    if len(verdicts) < FEWEST_VERDICTS:
        return None
    now = _times([standings.last_candidate], moments)[0]
    crowned = _times(standings.champions, moments)
    if crowned[-1] <= now / 2:
        if (_times(verdicts, moments) > now / 2).sum() < FEWEST_VERDICTS:
            return None
        return Trend(0, 0, standings.champion, standings.last_candidate, "matches")

    is_placed = len(ratings.placings) > 1
    known = ratings.placings if is_placed else ratings.fit
    reigns = zip(standings.champions, crowned, [*crowned[1:], now], strict=True)
    # Each champion counts at the moment of its reign that is nearest to half time.
    times = {n: np.clip(now / 2, start, end) for n, start, end in reigns if n in known and end}
    earlier = [n for n in times if now / 4 <= times[n] <= now / 2][-1:]
    networks = earlier + [n for n in times if times[n] > now / 2]
    doublings = np.log2([times[n] for n in networks])
    if len(networks) < 2:
        return None
    if networks[-1] == standings.champion:
        networks, doublings = [*networks, networks[-1]], np.append(doublings, math.log2(now))
    offsets = doublings - doublings.mean()
    gain = ratings.fit.weighted_sum(networks, offsets / max(offsets @ offsets, 1e-9))
    if not is_placed:
        return Trend(gain.elo, gain.error, networks[0], networks[-1], "matches")

    # Add the ladder's own error between the two ends.
    start, end = (ratings.fit.placing(networks[at])._replace(error=0) for at in (0, -1))
    between = abs(ratings.on_ladder(end).error ** 2 - ratings.on_ladder(start).error ** 2)
    error = math.sqrt(gain.error**2 + between)
    return Trend(gain.elo, error, networks[0], networks[-1], "ladder")


def _times(networks: Sequence[int], moments: Sequence[Moment]) -> np.ndarray:
    """Say when each was published. In a run with no history, their numbers stand in."""
    known = [(each.network, each.seconds) for each in moments if each.network and each.seconds]
    if not known or known[-1][0] < max(networks):
        return np.array(networks, float)
    return np.interp(networks, *np.transpose([(0, 0), *known]))
