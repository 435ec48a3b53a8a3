"""The replay window: the newest games as packed positions, and batches drawn from them."""

import threading
import zlib
from collections import deque
from collections.abc import Iterable
from itertools import accumulate
from typing import NamedTuple, TypeAlias

import jax
import numpy as np
from jaxtyping import Float, Int

from board.game import Game, Packed
from infra.stubs.selfplay_pb2 import ENDING_RULES
from learner.replay import Replayed
from learner.settings import LearnerSettings

LATER_VALUE_DECAY = 0.9  # a move
# KataGo's window: at first it takes 40% of new positions in, and ever less after that.
GROWTH_SLOPE, GROWTH_EXPONENT = 0.4, 0.75

Values: TypeAlias = np.ndarray | jax.Array  # on the host, or inside the training step


class Batch(NamedTuple):
    """Targets are from the view of the player to move, before the symmetry is applied."""

    packed: Packed
    symmetry: Int[Values, " batch"]
    policy: Float[Values, "batch actions"]
    outcome: Float[Values, " batch"]
    later_value: Float[Values, " batch"]
    scored: Float[Values, " batch"]  # 0 after a resignation, which leaves the next two unknown
    score: Float[Values, " batch"]
    ownership: Float[Values, "batch points"]


class Entry(NamedTuple):
    """A game, with its results from player 0's view."""

    held_out: bool
    packed: Packed
    signs: Int[np.ndarray, " moves"]
    policy_ends: Int[np.ndarray, " moves_and_one"]
    policy_actions: Int[np.ndarray, " entries"]
    policy_shares: Float[np.ndarray, " entries"]
    later_values: Float[np.ndarray, " moves"]
    outcome: int
    scored: bool
    score: float
    ownership: Int[np.ndarray, " points"]


def position_limit(settings: LearnerSettings, played: int) -> float:
    """Return how many positions the window may hold when this many have been played."""
    start = settings.window_start
    if start == 0:
        return np.inf
    growth = (max(played / start, 1) ** GROWTH_EXPONENT - 1) / GROWTH_EXPONENT
    return float(start * (1 + GROWTH_SLOPE * growth))


class Window:
    """One thread may add games while another draws batches."""

    def __init__(self, game: Game) -> None:
        self.positions = 0
        self._game = game
        self._entries: deque[Entry] = deque()
        self._indexes: dict[bool, tuple[list[Entry], np.ndarray]] = {}
        self._lock = threading.Lock()

    @property
    def games(self) -> int:
        return len(self._entries)

    def add(self, games: Iterable[Replayed], settings: LearnerSettings, played: int) -> None:
        entries = [_entry(game, settings.held_out_share) for game in games]
        limit = position_limit(settings, played)
        with self._lock:
            self._entries.extend(entries)
            self.positions += sum(len(entry.signs) for entry in entries)
            while self.games > 1 and (self.games > settings.window_games or self.positions > limit):
                self.positions -= len(self._entries.popleft().signs)
            self._indexes.clear()

    def draw(self, size: int, rng: np.random.Generator, held_out: bool = False) -> Batch | None:
        """Draw positions uniformly, each with a random symmetry. None if there are none."""
        with self._lock:
            if held_out not in self._indexes:
                part = [entry for entry in self._entries if entry.held_out == held_out]
                self._indexes[held_out] = part, np.cumsum([0] + [len(e.signs) for e in part])
            entries, starts = self._indexes[held_out]
        if not entries:
            return None
        positions = rng.integers(starts[-1], size=size)
        games = starts.searchsorted(positions, side="right") - 1
        picks = [(entries[g], m) for g, m in zip(games, positions - starts[games], strict=True)]

        policy = np.zeros((size, self._game.shape.actions), np.float32)
        for row, (entry, move) in zip(policy, picks, strict=True):
            span = slice(entry.policy_ends[move], entry.policy_ends[move + 1])
            np.add.at(row, entry.policy_actions[span], entry.policy_shares[span].astype(np.float32))
        signs = np.array([entry.signs[move] for entry, move in picks], np.float32)

        def column(values: Iterable[object]) -> np.ndarray:
            return np.array(list(values), np.float32)

        def gather(*arrays: np.ndarray) -> np.ndarray:
            return np.array([array[move] for array, (_, move) in zip(arrays, picks, strict=True)])

        return Batch(
            packed=jax.tree.map(gather, *(entry.packed for entry, _ in picks)),
            symmetry=rng.integers(len(self._game.symmetries.points), size=size, dtype=np.int32),
            policy=policy / policy.sum(axis=1, keepdims=True),
            outcome=signs * column(entry.outcome for entry, _ in picks),
            later_value=signs * column(entry.later_values[move] for entry, move in picks),
            scored=column(entry.scored for entry, _ in picks),
            score=signs * column(entry.score for entry, _ in picks),
            ownership=signs[:, None] * column(entry.ownership for entry, _ in picks),
        )


def _entry(game: Replayed, held_out_share: float) -> Entry:
    record, moves = game.record, game.moves
    # By the game's id, so that it falls on the same side after a restart.
    lot = zlib.crc32(f"{record.actor} {record.sequence}".encode()) / 2**32
    # A decaying average of the root values from each move on, which ends in the outcome.
    backwards = [record.outcome, *(game.signs * moves.root_values)[::-1].tolist()]
    later = list(accumulate(backwards, lambda mean, v: v + LATER_VALUE_DECAY * (mean - v)))
    return Entry(
        held_out=lot < held_out_share,
        packed=game.packed,
        signs=game.signs,
        policy_ends=np.cumsum([0, *moves.policy_sizes.tolist()], dtype=np.int32),
        policy_actions=moves.policy_actions,
        policy_shares=moves.policy_shares,
        later_values=np.array(later[:0:-1], np.float16),
        outcome=record.outcome,
        scored=record.ending == ENDING_RULES,
        score=record.score,
        ownership=game.ownership,
    )
