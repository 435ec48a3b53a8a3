"""Calibrating the resignation threshold on games that were played out."""

from collections import deque
from collections.abc import Iterable

import numpy as np

from learner.replay import Replayed

RECENT_GAMES = 1000
FEWEST_RESIGNATIONS = 50  # to judge a threshold by
THRESHOLDS = np.linspace(-0.99, -0.01, 99)


class Resignation:
    def __init__(self) -> None:
        # For each game and threshold: would someone have resigned, and did they go on not to lose?
        self._games: deque[np.ndarray] = deque(maxlen=RECENT_GAMES)

    def add(self, games: Iterable[Replayed]) -> None:
        for game in games:
            if not game.record.may_resign:
                # The last move ends the game, so nobody resigns after it.
                below = game.moves.root_values[:-1] < THRESHOLDS[:, None]
                if below.size:
                    resigns = below.any(axis=1)
                    not_lost = game.signs[below.argmax(axis=1)] * game.record.outcome >= 0
                    self._games.append(np.stack([resigns, resigns & not_lost]))

    def threshold(self, false_share: float) -> float | None:
        """Return the highest at which no more than this share of resignations would be false."""
        if not self._games:
            return None
        resignations, false = np.sum(self._games, axis=0)
        safe = (resignations >= FEWEST_RESIGNATIONS) & (false <= false_share * resignations)
        return float(THRESHOLDS[safe].max()) if safe.any() else None
