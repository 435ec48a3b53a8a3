"""The replay window: the newest games as packed positions, and batches drawn from them."""

import logging
import threading
from collections import Counter, deque
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from board.game import Game
from infra.recipe.learner import LearnerSettings
from learner.intake.validation import Replayed
from learner.window.examples import Batch, Examples, Layout
from learner.window.memory import position_limit, window_budget

RECENT_SHARE = 0.2  # of the window. A board is drawn as often as it occurs there.

logger = logging.getLogger(__name__)


class Part(NamedTuple):
    """Games that came together, less those that have left the window since."""

    examples: Examples
    first: int = 0


class Index(NamedTuple):
    """The window's rows of one board on one side, numbered from the oldest."""

    examples: list[Examples]
    ends: np.ndarray  # the number after each one's last
    shifts: np.ndarray  # from such a number to one of its own


class Window:
    """The replay buffer. Some threads may add games while another draws batches.

    Each board has a pool of its own, and a batch is from one. All games leave in the same order.
    """

    def __init__(self, *games: Game) -> None:
        self.games = self.positions = self.bytes = 0
        self.boards = Counter[str]()  # the games of each, by its rules
        self.layouts = {game.rules: Layout(game) for game in games}  # of those that may be drawn
        self._parts: deque[Part] = deque()  # oldest first
        self._indices: dict[tuple[str, bool], Index] = {}  # by board, and whether held out
        self._recent: Counter[str] | None = None
        self._budget, self._was_cramped = window_budget(), False
        self._lock = threading.Lock()

    def add(self, games: Sequence[Replayed], settings: LearnerSettings, played: int) -> None:
        if games:
            layout = self.layouts[games[0].record.rules]
            self.put(layout.examples(games, settings.held_out_share), settings, played)

    def put(
        self, examples: Examples, settings: LearnerSettings, played: int, older: bool = False
    ) -> bool:
        """Add games after all the others, or else before. Return False if the oldest had to go."""
        with self._lock:
            (self._parts.appendleft if older else self._parts.append)(Part(examples))
            self.games += len(examples.games)
            self.positions += int(examples.games["moves"].sum())
            self.bytes += examples.bytes
            self.boards[examples.rules] += len(examples.games)
            self._indices, self._recent = {}, None
            games, limit = self.games, position_limit(settings, played)
            while self.games > 1 and (
                self.games > settings.window_games or self.positions > limit or self._is_cramped()
            ):
                self._drop_oldest()
            return self.games == games

    def _drop_oldest(self) -> None:
        examples, first = self._parts.popleft()
        count = len(examples.games)
        self.games -= 1
        self.boards[examples.rules] -= 1
        self.positions -= int(examples.games["moves"][first])
        self.bytes -= examples.bytes * (first + 1) // count - examples.bytes * first // count
        if first + 1 < count:
            self._parts.appendleft(Part(examples, first + 1))

    def _is_cramped(self) -> bool:
        if self.bytes > self._budget and not self._was_cramped:
            self._was_cramped = True
            logger.warning("For lack of memory, the window stays at about %d games.", self.games)
        return self.bytes > self._budget

    def draw(
        self,
        size: int,
        rng: np.random.Generator,
        held_out: bool = False,
        board: str | None = None,
        with_sequel: bool = False,
    ) -> Batch | None:
        """Draw positions of one board uniformly, and give them oldest first, if it has any."""
        examples, ends, shifts = self._index(board := board or self._choose_board(rng), held_out)
        if not examples or not ends[-1]:
            return None
        numbers = np.sort(rng.integers(ends[-1], size=size))
        owners = ends.searchsorted(numbers, side="right")
        numbers += shifts[owners]
        cuts = [0, *(np.flatnonzero(np.diff(owners)) + 1).tolist(), size]
        picks = [(examples[owners[start]], numbers[start:end]) for start, end in pairwise(cuts)]
        layout = self.layouts[board]
        batch = layout.batch(picks, rng)
        return batch._replace(sequel=layout.sequel(picks, rng)) if with_sequel else batch

    def _choose_board(self, rng: np.random.Generator) -> str:
        """Follow the newest games, so that each board is trained on as much as it is played."""
        if len(self.layouts) > 1:
            with self._lock:
                recent = self._recent = self._recent or self._count_recent()
            if boards := [each for each in self.layouts if recent[each]]:
                odds = np.array([recent[each] for each in boards])
                return boards[rng.choice(len(boards), p=odds / odds.sum())]
        return next(iter(self.layouts))

    def _count_recent(self) -> Counter[str]:
        recent, left = Counter[str](), RECENT_SHARE * self.positions
        for examples, first in reversed(self._parts):
            if examples.rules in self.layouts:
                recent[examples.rules] += (
                    rows := examples.starts[0, -1] - examples.starts[0, first]
                )
                if (left := left - rows) < 0:
                    break
        return recent

    def _index(self, board: str, held_out: bool) -> Index:
        with self._lock:
            if (key := (board, held_out)) not in self._indices:
                side, parts = int(held_out), [p for p in self._parts if p.examples.rules == board]
                spans = [(e.starts[side, first], e.starts[side, -1]) for e, first in parts]
                firsts, lasts = np.array(spans, np.intp).reshape(-1, 2).T
                ends = np.cumsum(lasts - firsts)
                self._indices[key] = Index([e for e, _ in parts], ends, lasts - ends)
            return self._indices[key]
