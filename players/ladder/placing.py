"""The Elo that a player's scores against rated opponents show: a performance rating."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit

from players.matches.score import ELO_PER_LOGIT, INTERVAL_DEVIATIONS

SWEEP_ALLOWANCE = 0.5  # points given to the loser of a clean sweep
FURTHEST_ELO = 2000.0
TOLERANCE = 1e-3

Row = tuple[float, float, int]
"""An opponent's Elo, the points taken from it, and the games."""


class Placing(NamedTuple):
    """Where a player stands, taking its opponents' ratings as they are."""

    elo: float
    error: float  # half the width of its 95% interval
    bound: str | None  # "above" if it has won every game, and "below" if it has lost them all
    games: int

    def to_json(self) -> dict[str, object]:
        return self._asdict() | {"elo": round(self.elo, 1), "error": round(self.error, 1)}


def place(rows: Iterable[Row]) -> Placing:
    """Find the rating at which the player would be expected to score what it did."""
    elos, points, games = np.array(list(rows)).T
    scored = np.clip(points.sum(), SWEEP_ALLOWANCE, games.sum() - SWEEP_ALLOWANCE)

    def chances(elo: float) -> np.ndarray:
        return expit((elo - elos) / ELO_PER_LOGIT)

    reach = FURTHEST_ELO + ELO_PER_LOGIT * math.log(games.sum())  # within which the root must lie
    low, high = elos.min() - reach, elos.max() + reach
    elo = brentq(lambda elo: games @ chances(elo) - scored, low, high, xtol=TOLERANCE)
    chance = chances(elo)
    error = INTERVAL_DEVIATIONS * ELO_PER_LOGIT / math.sqrt(games @ (chance * (1 - chance)))
    bound = {0: "below", games.sum(): "above"}.get(points.sum())
    return Placing(float(elo), min(error, FURTHEST_ELO), bound, int(games.sum()))
