"""The replay window: the newest games as packed positions, and batches drawn from them."""

import logging
import threading
from collections import deque
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from board.game import Game
from learner.intake.validation import Replayed
from learner.settings import LearnerSettings
from learner.window.examples import Batch, Examples, Layout
from learner.window.memory import position_limit, window_budget

logger = logging.getLogger(__name__)


class Part(NamedTuple):
    """Games that came together, less those that have left the window since."""

    examples: Examples
    first: int = 0


class Index(NamedTuple):
    """The window's rows on one side, numbered from the oldest."""

    examples: list[Examples]
    ends: np.ndarray  # the number after each one's last
    shifts: np.ndarray  # from such a number to one of its own


class Window:
    """The replay buffer. Some threads may add games while another draws batches."""

    def __init__(self, game: Game) -> None:
        self.games = self.positions = self.bytes = 0
        self.layout = Layout(game)
        self._parts: deque[Part] = deque()  # oldest first
        self._indices: dict[bool, Index] = {}  # for training, and for what is held out
        self._budget, self._was_cramped = window_budget(), False
        self._lock = threading.Lock()

    def add(self, games: Sequence[Replayed], settings: LearnerSettings, played: int) -> None:
        if games:
            self.put(self.layout.examples(games, settings.held_out_share), settings, played)

    def put(
        self, examples: Examples, settings: LearnerSettings, played: int, older: bool = False
    ) -> bool:
        """Add games after all the others, or else before. Return False if the oldest had to go."""
        with self._lock:
            (self._parts.appendleft if older else self._parts.append)(Part(examples))
            self.games += len(examples.games)
            self.positions += int(examples.games["moves"].sum())
            self.bytes += examples.bytes
            self._indices, games, limit = {}, self.games, position_limit(settings, played)
            while self.games > 1 and (
                self.games > settings.window_games or self.positions > limit or self._is_cramped()
            ):
                self._drop_oldest()
            return self.games == games

    def _drop_oldest(self) -> None:
        examples, first = self._parts.popleft()
        count = len(examples.games)
        self.games -= 1
        self.positions -= int(examples.games["moves"][first])
        self.bytes -= examples.bytes * (first + 1) // count - examples.bytes * first // count
        if first + 1 < count:
            self._parts.appendleft(Part(examples, first + 1))

    def _is_cramped(self) -> bool:
        if self.bytes > self._budget and not self._was_cramped:
            self._was_cramped = True
            logger.warning("For lack of memory, the window stays at about %d games.", self.games)
        return self.bytes > self._budget

    def draw(self, size: int, rng: np.random.Generator, held_out: bool = False) -> Batch | None:
        """Draw positions uniformly, and give them oldest first. None if there are none."""
        examples, ends, shifts = self._index(held_out)
        if not examples or not ends[-1]:
            return None
        numbers = np.sort(rng.integers(ends[-1], size=size))
        owners = ends.searchsorted(numbers, side="right")
        numbers += shifts[owners]
        cuts = [0, *(np.flatnonzero(np.diff(owners)) + 1).tolist(), size]
        picks = [(examples[owners[start]], numbers[start:end]) for start, end in pairwise(cuts)]
        return self.layout.batch(picks, rng)

    def _index(self, held_out: bool) -> Index:
        with self._lock:
            if held_out not in self._indices:
                side = int(held_out)
                spans = [(e.starts[side, first], e.starts[side, -1]) for e, first in self._parts]
                firsts, lasts = np.array(spans, np.intp).reshape(-1, 2).T
                ends = np.cumsum(lasts - firsts)
                self._indices[held_out] = Index([e for e, _ in self._parts], ends, lasts - ends)
            return self._indices[held_out]
