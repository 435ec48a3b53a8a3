"""Calibrating the resignation threshold on games that were played out."""

import threading
from collections import deque
from collections.abc import Iterable

import numpy as np

from learner.intake.validation import Replayed

RECENT_GAMES = 1000
FEWEST_RESIGNATIONS = 50  # to judge a threshold by
THRESHOLDS = np.linspace(-0.99, -0.01, 99)


class Resignation:
    """What resigning would have cost in recent games that were played out."""

    def __init__(self) -> None:
        # For each game and threshold: would someone have resigned, and did they go on not to lose?
        self._games: deque[np.ndarray] = deque(maxlen=RECENT_GAMES)
        self._lock = threading.Lock()

    def add(self, cases: list[np.ndarray], older: bool = False) -> None:
        if older:
            cases = cases[::-1][: RECENT_GAMES - len(self._games)]
        with self._lock:
            (self._games.extendleft if older else self._games.extend)(cases)

    def threshold(self, false_share: float) -> float | None:
        """Return the highest at which no more than this share of resignations would be false."""
        with self._lock:
            if not self._games:
                return None
            resignations, false = np.sum(self._games, axis=0)
        safe = (resignations >= FEWEST_RESIGNATIONS) & (false <= false_share * resignations)
        return float(THRESHOLDS[safe].max()) if safe.any() else None

    def false_share(self, threshold: float) -> float:
        with self._lock:
            resignations, false = np.sum(self._games, axis=0)[:, THRESHOLDS.searchsorted(threshold)]
        return float(false / max(resignations, 1))


def cases_of(games: Iterable[Replayed]) -> list[np.ndarray]:
    return [_case(game) for game in games if not game.record.may_resign and len(game.signs) > 1]


def _case(game: Replayed) -> np.ndarray:
    values = game.moves.root_values[:-1]  # the last move ends the game, so nobody resigns after it
    lows = np.minimum.accumulate(values.astype(np.float64))
    first_below = (-lows).searchsorted(-THRESHOLDS, side="right")
    resigns = first_below < len(values)
    return np.array([resigns, resigns & (game.signs[first_below] * game.record.outcome >= 0)])
