"""The replay window: the newest games as packed positions, and batches drawn from them."""

import logging
import threading
import zlib
from collections import deque
from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypeAlias

import jax
import numpy as np
from jaxtyping import Bool, Float, Int

from board.game import Game, Packed
from infra.stubs.selfplay_pb2 import ENDING_RULES, ENDING_UNSPECIFIED
from learner.intake.validation import Replayed
from learner.settings import LearnerSettings
from learner.window.memory import position_limit, window_budget

LATER_VALUE_DECAY = 0.9  # a move
LATER_WEIGHTS = (1 - LATER_VALUE_DECAY) * LATER_VALUE_DECAY ** np.arange(160, dtype=np.float32)
GAME_BYTES, MOVE_BYTES = 1600, 7  # for an entry's Python objects, and its arrays of single numbers

Values: TypeAlias = np.ndarray | jax.Array  # on the host, or inside the training step

logger = logging.getLogger(__name__)


class Batch(NamedTuple):
    """Samples to train on. Targets are for the player to move, before the symmetry is applied."""

    packed: Packed
    symmetry: Int[Values, " batch"]
    policy: Float[Values, "batch actions"]
    outcome: Float[Values, " batch"]
    later_value: Float[Values, " batch"]
    scored: Float[Values, " batch"]  # 0 after a resignation, which leaves the next two unknown
    score: Float[Values, " batch"]
    ownership: Float[Values, "batch points"]
    judged: Float[Values, " batch"] | None = None  # 0 for a record that gives no result


class Entry(NamedTuple):
    """A game, with its results from player 0's view."""

    held_out: bool
    bytes: int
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
    judged: bool = True
    searched: Bool[np.ndarray, " moves"] | None = None  # if some moves were, and others not

    def teaches(self, move: int) -> bool:
        return move < len(self.signs) and (self.searched is None or self.searched[move])


class Pool:
    """Games in order, which come at either end, and can be drawn from without an index."""

    def __init__(self) -> None:
        self._entries: dict[int, Entry] = {}
        self._first = self._longest = 0

    def __len__(self) -> int:
        return len(self._entries)

    def add(self, entry: Entry, older: bool) -> None:
        self._first -= older
        self._entries[self._first + (0 if older else len(self))] = entry
        self._longest = max(self._longest, len(entry.signs))

    def pop_oldest(self) -> Entry:
        self._first += 1
        return self._entries.pop(self._first - 1)

    def draw(self, size: int, rng: np.random.Generator) -> list[tuple[Entry, int]]:
        """Draw a game and a move number, again if it has no such move to teach. That is uniform."""
        picks: list[tuple[Entry, int]] = []
        while len(picks) < size:
            games, moves = rng.integers([len(self), self._longest], size=(size, 2)).T.tolist()
            entries = (self._entries[self._first + game] for game in games)
            picks += [pick for pick in zip(entries, moves, strict=True) if Entry.teaches(*pick)]
        return picks[:size]


class Window:
    """The replay buffer. Some threads may add games while another draws batches."""

    def __init__(self, game: Game) -> None:
        self.positions = self.bytes = 0
        self._game = game
        self._pools = Pool(), Pool()  # games to train on, and those held out
        self._held_out: deque[bool] = deque()  # for each game, oldest first
        self._budget, self._was_cramped = window_budget(), False
        self._lock = threading.Lock()

    @property
    def games(self) -> int:
        return len(self._held_out)

    def add(self, games: Iterable[Replayed], settings: LearnerSettings, played: int) -> None:
        self._add(
            [_entry(game, settings.held_out_share) for game in games], False, settings, played
        )

    def add_older(self, games: Sequence[Replayed], settings: LearnerSettings, played: int) -> bool:
        """Put games before all the others. Return False once there is no room for more."""
        entries = [_entry(game, settings.held_out_share) for game in reversed(games)]
        return not self._add(entries, True, settings, played)

    def _add(
        self, entries: list[Entry], older: bool, settings: LearnerSettings, played: int
    ) -> bool:
        """Return whether the oldest games had to go."""
        limit = position_limit(settings, played)
        with self._lock:
            for entry in entries:
                self._pools[entry.held_out].add(entry, older)
                (self._held_out.appendleft if older else self._held_out.append)(entry.held_out)
                self.positions += len(entry.signs)
                self.bytes += entry.bytes
            games = self.games
            while self.games > 1 and (
                self.games > settings.window_games or self.positions > limit or self._is_cramped()
            ):
                entry = self._pools[self._held_out.popleft()].pop_oldest()
                self.positions -= len(entry.signs)
                self.bytes -= entry.bytes
            return self.games < games

    def _is_cramped(self) -> bool:
        if self.bytes > self._budget and not self._was_cramped:
            self._was_cramped = True
            logger.warning("For lack of memory, the window stays at about %d games.", self.games)
        return self.bytes > self._budget

    def draw(self, size: int, rng: np.random.Generator, held_out: bool = False) -> Batch | None:
        """Draw positions uniformly, each with a random symmetry. None if there are none."""
        with self._lock:
            if not (pool := self._pools[held_out]):
                return None
            picks = pool.draw(size, rng)

        signs = np.array([entry.signs[move] for entry, move in picks], np.float32)

        def column(values: Iterable[object]) -> np.ndarray:
            return np.array(list(values), np.float32)

        def gather(*arrays: np.ndarray) -> np.ndarray:
            return np.array([array[move] for array, (_, move) in zip(arrays, picks, strict=True)])

        return Batch(
            packed=jax.tree.map(gather, *(entry.packed for entry, _ in picks)),
            symmetry=rng.integers(len(self._game.symmetries.points), size=size, dtype=np.int32),
            policy=_dense_policies(picks, self._game.shape.actions),
            outcome=signs * column(entry.outcome for entry, _ in picks),
            later_value=signs * column(entry.later_values[move] for entry, move in picks),
            scored=column(entry.scored for entry, _ in picks),
            score=signs * column(entry.score for entry, _ in picks),
            ownership=signs[:, None] * column(entry.ownership for entry, _ in picks),
            judged=column(entry.judged for entry, _ in picks),
        )


def _dense_policies(picks: list[tuple[Entry, int]], width: int) -> Float[np.ndarray, "batch width"]:
    actions, shares = [], []
    for entry, move in picks:
        span = slice(entry.policy_ends[move], entry.policy_ends[move + 1])
        actions.append(entry.policy_actions[span])
        shares.append(entry.policy_shares[span])
    rows = np.repeat(np.arange(len(picks)), list(map(len, actions)))
    cells = rows * width + np.concatenate(actions)
    policy = np.bincount(cells, np.concatenate(shares), len(picks) * width).reshape(-1, width)
    return (policy / policy.sum(axis=1, keepdims=True)).astype(np.float32)


def _entry(game: Replayed, held_out_share: float) -> Entry:
    record, moves = game.record, game.moves
    # By the game's id, so that it falls on the same side after a restart.
    lot = zlib.crc32(f"{record.actor} {record.sequence}".encode()) / 2**32
    # A decaying average of the root values from each move on. The outcome follows the last.
    values = np.full(len(game.signs) + len(LATER_WEIGHTS) - 1, record.outcome, np.float32)
    values[: len(game.signs)] = game.signs * moves.root_values.astype(np.float32)
    searched = moves.simulations > 0  # never, in other people's games
    arrays = (*game.packed, moves.policy_actions, moves.policy_shares, game.ownership)
    return Entry(
        held_out=lot < held_out_share,
        bytes=GAME_BYTES + MOVE_BYTES * len(game.signs) + sum(array.nbytes for array in arrays),
        packed=game.packed,
        signs=game.signs,
        policy_ends=np.add.accumulate(np.append(0, moves.policy_sizes), dtype=np.int32),
        policy_actions=moves.policy_actions,
        policy_shares=moves.policy_shares,
        later_values=np.correlate(values, LATER_WEIGHTS).astype(np.float16),
        outcome=record.outcome,
        scored=record.ending == ENDING_RULES,
        score=record.score,
        ownership=game.ownership,
        judged=record.ending != ENDING_UNSPECIFIED,
        searched=searched if searched.any() and not searched.all() else None,
    )
