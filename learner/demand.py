"""Who waits for whom, how many actors the learner could use, and how fast each machine plays."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any

from infra.run.limit import NOTABLE_SHARE, RecentMeans
from learner.intake.streams import Stream

MOST_GROWTH = 2
MOST_HOSTS = 200  # that are listed


class Demand:
    """An estimate of the actors worth having. Their CPU cannot tell, as it is always full."""

    def __init__(self) -> None:
        self.starved_seconds, self._means = 0.0, RecentMeans()

    def note(
        self,
        seconds: float,
        actors: int,
        starved: bool,
        held_back: bool,
        awaits_verdict: bool = False,
    ) -> None:
        playing = 0 if held_back else actors
        self._means.note(
            seconds, playing=playing, games=starved, verdict=awaits_verdict, actors=held_back
        )
        self.starved_seconds += seconds * starved

    def waits(self) -> dict[str, float]:
        """Give the shares of time that it waits for games or a verdict, and the actors wait."""
        if self._means.is_empty:
            return {}
        return {name: round(self._means[name], 3) for name in ("games", "verdict", "actors")}

    def wanted(self, actors: int) -> int:
        """Return the seconds of play that each second of training has used up.

        A learner that seldom waits for games asks for no more actors, as they would add little.
        """
        starved = self._means["games"]
        ratio = self._means["playing"] / (1 - starved) if starved < 1 - 1e-9 else actors
        most = MOST_GROWTH * actors if starved >= NOTABLE_SHARE else actors
        return max(1, min(math.ceil(round(ratio, 2)), most))


class HostRates:
    """The connected actors by their machines, with the positions that each has sent lately."""

    def __init__(self) -> None:
        self._streams: dict[Stream, tuple[int, RecentMeans]] = {}

    def note(self, seconds: float, streams: Sequence[Stream]) -> None:
        known = {}
        for stream in streams:
            counted, means = self._streams.get(stream) or (0, RecentMeans())
            positions = stream.positions
            means.note(seconds, rate=(positions - counted) / max(seconds, 1e-9))
            known[stream] = positions, means
        self._streams = known  # whole, as other threads read it

    def to_json(self) -> list[dict[str, Any]]:
        """The fastest comes first."""
        streams = self._streams
        actors = Counter(stream.host for stream in streams)
        rates = dict.fromkeys(actors, 0.0)
        for stream, (_, means) in streams.items():
            rates[stream.host] += means["rate"]
        return [
            {"host": host, "actors": actors[host], "positions_per_second": round(rates[host], 1)}
            for host in sorted(rates, key=lambda host: -rates[host])[:MOST_HOSTS]
        ]
