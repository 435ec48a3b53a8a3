"""A match's score, and what it says of the two players' strength."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from board.arena import Ending

ELO_PER_LOGIT = 400 / math.log(10)
INTERVAL_DEVIATIONS = 1.96  # for 95%


@dataclass
class Score:
    """The games so far between two players, who change sides after each."""

    names: Sequence[str]
    points: list[float] = field(default_factory=list)  # the first player's, in each game
    forfeits: list[str] = field(default_factory=list)
    distinct: set[tuple[int, ...]] = field(default_factory=set)

    def add(self, ending: Ending, actions: Sequence[int]) -> None:
        side = len(self.points) % 2
        self.points.append(float(abs(side - ending.points)))
        self.distinct.add((side, *actions))
        if ending.forfeit:
            self.forfeits.append(ending.forfeit)

    def to_json(self) -> dict[str, Any]:
        """An Elo is None where it has no bound, as after a clean sweep."""
        games, points = len(self.points), sum(self.points)
        share = points / max(games, 1)
        # A game that is played again is no new evidence.
        low, high = wilson(share, max(len(self.distinct), 1))
        return {
            "players": list(self.names),
            "games": games,
            "points": points,
            "wins": self.points.count(1),
            "draws": self.points.count(0.5),
            "losses": self.points.count(0),
            "elo": elo_lead(share),
            "interval": [elo_lead(low), elo_lead(high)],
            "distinct_games": len(self.distinct),
            "forfeits": self.forfeits,
        }


def expected_score(lead: float) -> float:
    return 1 / (1 + math.exp(-lead / ELO_PER_LOGIT))


def wilson(share: float, games: int) -> tuple[float, float]:
    """Give Wilson's 95% interval of a share of the points."""
    weight = INTERVAL_DEVIATIONS**2 / games
    spread = math.sqrt(weight * share * (1 - share) + weight**2 / 4)
    low, high = ((share + weight / 2 + way * spread) / (1 + weight) for way in (-1, 1))
    return low if share > 0 else 0, high if share < 1 else 1


def elo_lead(share: float) -> int | None:
    return round(ELO_PER_LOGIT * math.log(share / (1 - share))) if 0 < share < 1 else None
