"""Games as arrays, with a row for each position that teaches, and batches read from those rows."""

import zlib
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import jax
import numpy as np
from jaxtyping import Float, Int

from board.game import Game, Packed
from infra.stubs.selfplay_pb2 import ENDING_RULES, ENDING_UNSPECIFIED
from learner.intake.validation import Replayed

LATER_VALUE_DECAY = 0.9  # a move
LATER_WEIGHTS = (1 - LATER_VALUE_DECAY) * LATER_VALUE_DECAY ** np.arange(160, dtype=np.float32)
SEQUEL_MOVES = 0.06  # on average, for each point of the board: 5 on 9x9, and 22 on 19x19
SPARSE_SHARE = 0.25  # of the actions. Targets with fewer entries than this are kept as lists.

Values: TypeAlias = np.ndarray | jax.Array  # on the host, or inside the training step


class Sequel(NamedTuple):
    """For each sample, a position some moves later in the same game."""

    packed: Packed
    sign: Int[Values, " batch"]  # 1 if the same player is to move, or -1. 0 if the game has ended.


class Batch(NamedTuple):
    """Samples to train on. Targets are for the player to move, before the symmetry is applied."""

    packed: Packed
    symmetry: Int[Values, " batch"]
    policy: Float[Values, "batch actions"]
    outcome: Float[Values, " batch"]
    later_value: Float[Values, " batch"]
    scored: Float[Values, " batch"]  # 0 after a resignation, which leaves the next two unknown
    score: Float[Values, " batch"]
    ownership: Int[Values, "batch points"]
    judged: Float[Values, " batch"] | None = None  # 0 for a record that gives no result
    sequel: Sequel | None = None


class Examples(NamedTuple):
    """Some games, oldest first. The rows to train on come first, and then those held out."""

    games: np.ndarray  # of `Layout.game`
    rows: np.ndarray  # of `Layout.row`
    shares: Float[np.ndarray, "rows entries"]
    actions: Int[np.ndarray, "rows entries"] | None  # None if each action has its share
    starts: Int[np.ndarray, "2 games_and_one"]  # each game's first row, on either side
    rules: str

    @property
    def bytes(self) -> int:
        return sum(array.nbytes for array in self if isinstance(array, np.ndarray))


Picks: TypeAlias = Sequence[tuple[Examples, np.ndarray]]  # each with the numbers of some rows


class Layout:
    """How one game's positions are kept. A row is one run of bytes, so drawing it is one copy."""

    def __init__(self, game: Game) -> None:
        self._actions, self._symmetries = game.shape.actions, len(game.symmetries.points)
        self._sequel_moves = max(1, SEQUEL_MOVES * game.shape.points)
        self._rules, position = game.rules, game.start([game.new_setup()]).position
        leaves, self._structure = jax.tree.flatten(jax.eval_shape(game.pack, position))
        self._parts = [f"part{number}" for number in range(len(leaves))]
        parts = zip(self._parts, leaves, strict=True)
        packed = [(name, leaf.dtype, leaf.shape[1:]) for name, leaf in parts]
        self.row = np.dtype([*packed, ("game", "i4"), ("sign", "i1"), ("later_value", "f2")])
        results = [(name, "f4") for name in ("outcome", "scored", "score", "judged")]
        self.game = np.dtype([*results, ("moves", "i4"), ("ownership", "i1", (game.shape.points,))])

    def examples(self, games: Sequence[Replayed], held_out_share: float) -> Examples:
        """There must be at least one. Results stay from player 0's view."""
        held_out = np.array([_lot(game) < held_out_share for game in games])
        order = np.argsort(held_out, kind="stable").tolist()
        teaching = [_teaching(game) for game in games]
        counts = np.array([np.count_nonzero(each) for each in teaching])
        starts = np.pad(np.cumsum([counts * ~held_out, counts * held_out], 1), [(0, 0), (1, 0)])
        starts[1] += starts[0, -1]
        kept = np.concatenate([teaching[number] for number in order])

        def joined(arrays: Sequence[np.ndarray]) -> np.ndarray:
            return np.concatenate([arrays[number] for number in order])

        rows = np.empty(counts.sum(), self.row)
        parts = zip(*(jax.tree.leaves(game.packed) for game in games), strict=True)
        for name, arrays in zip(self._parts, parts, strict=True):
            rows[name] = joined(arrays)[kept]
        rows["game"] = np.repeat(order, counts[order])
        rows["sign"] = joined([game.signs for game in games])[kept]
        rows["later_value"] = joined([_later_values(game) for game in games])[kept]
        targets = map(joined, zip(*(game.moves[-3:] for game in games), strict=True))
        results = np.array([_results(game) for game in games], self.game)
        return Examples(results, rows, *self._policies(kept, *targets), starts, self._rules)

    def _policies(
        self, kept: np.ndarray, sizes: np.ndarray, actions: np.ndarray, shares: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray | None]:
        if not kept.all():
            entries = np.repeat(kept, sizes)
            sizes, actions, shares = sizes[kept], actions[entries], shares[entries]
        if (widest := int(sizes.max())) >= SPARSE_SHARE * self._actions:
            dense = np.zeros((len(sizes), self._actions), np.float16)
            firsts = np.arange(0, dense.size, self._actions)
            dense.reshape(-1)[np.repeat(firsts, sizes) + actions] = shares
            return dense, None
        # A short list repeats its last entry.
        ends = np.cumsum(sizes, dtype=np.intp)[:, None]
        places = np.minimum(ends - sizes[:, None] + np.arange(widest), ends - 1)
        return shares[places], actions[places]

    def batch(self, picks: Picks, rng: np.random.Generator) -> Batch:
        """Read these rows of these examples, and give each a random symmetry."""
        size, end = sum(len(numbers) for _, numbers in picks), 0
        rows, games = np.empty(size, self.row), np.empty(size, self.game)
        policy = np.empty((size, self._actions), np.float16)
        for examples, numbers in picks:
            span = slice(end, end := end + len(numbers))
            examples.rows.take(numbers, out=rows[span], mode="clip")
            examples.games.take(rows["game"][span], out=games[span], mode="clip")
            if examples.actions is None:
                examples.shares.take(numbers, axis=0, out=policy[span], mode="clip")
            else:
                policy[span] = 0
                lines = np.arange(span.start, end)[:, None]
                policy[lines, examples.actions[numbers]] = examples.shares[numbers]
        return self._batch(rows, games, policy, rng.integers(self._symmetries, size=size))

    def sequel(self, picks: Picks, rng: np.random.Generator) -> Sequel:
        """Go on from each of these rows by a random number of rows."""
        found, signs = [], []
        for examples, numbers in picks:
            ahead = numbers + rng.geometric(1 / self._sequel_moves, len(numbers))
            rows, later = examples.rows.take(numbers), examples.rows.take(ahead, mode="clip")
            is_in_game = (ahead < len(examples.rows)) & (later["game"] == rows["game"])
            found.append(later)
            signs.append(is_in_game * rows["sign"] * later["sign"])
        return Sequel(self._packed(np.concatenate(found)), np.concatenate(signs))

    def blank(self, size: int, with_sequel: bool = False) -> Batch:
        rows, games = np.zeros(size, self.row), np.zeros(size, self.game)
        batch = self._batch(rows, games, np.zeros((size, self._actions), "f2"), np.zeros(size))
        sequel = Sequel(batch.packed, rows["sign"].copy())
        return batch._replace(sequel=sequel) if with_sequel else batch

    def _packed(self, rows: np.ndarray) -> Packed:
        return jax.tree.unflatten(self._structure, [rows[name].copy() for name in self._parts])

    def _batch(
        self, rows: np.ndarray, games: np.ndarray, policy: np.ndarray, symmetry: np.ndarray
    ) -> Batch:
        signs = rows["sign"]
        return Batch(
            packed=self._packed(rows),
            symmetry=symmetry.astype(np.int32),
            policy=policy,
            outcome=signs * games["outcome"],
            later_value=signs * rows["later_value"].astype(np.float32),
            scored=games["scored"].copy(),
            score=signs * games["score"],
            ownership=signs[:, None] * games["ownership"],
            judged=games["judged"].copy(),
        )


def _lot(game: Replayed) -> float:
    """By the game's id, so that it falls on the same side after a restart."""
    return zlib.crc32(f"{game.record.actor} {game.record.sequence}".encode()) / 2**32


def _teaching(game: Replayed) -> np.ndarray:
    """Hurried moves teach nothing. In other people's games no move was searched, and all do."""
    searched = game.moves.simulations > 0
    return searched if searched.any() else ~searched


def _later_values(game: Replayed) -> np.ndarray:
    """Take a decaying average of the root values from each move on. The outcome follows them."""
    values = np.full(len(game.signs) + len(LATER_WEIGHTS) - 1, game.record.outcome, np.float32)
    values[: len(game.signs)] = game.signs * game.moves.root_values.astype(np.float32)
    return np.correlate(values, LATER_WEIGHTS)


def _results(game: Replayed) -> tuple[Any, ...]:
    record = game.record
    is_scored, is_judged = record.ending == ENDING_RULES, record.ending != ENDING_UNSPECIFIED
    return record.outcome, is_scored, record.score, is_judged, len(game.signs), game.ownership
