"""Replaying records on the jitted board, which proves them legal and yields their positions."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Float, Int

from board.game import LONGEST_SETUP, Game, Packed, Result, State, select
from infra.devices import host_device
from infra.run.records import Moves, read_moves, win_rates
from infra.stubs.selfplay_pb2 import ENDING_RESIGNATION, ENDING_RULES, GameRecord
from learner.intake.refusals import Cause, Refused

WIDTH = 64  # games replayed at once
STRIDE = 16  # moves in each call to the device
POLICY_SUM_TOLERANCE = 0.05


class Replayed(NamedTuple):
    """A legal game, with its positions."""

    record: GameRecord
    moves: Moves
    packed: Packed  # the position before each move
    signs: Float[np.ndarray, " moves"]  # 1 where player 0 is to move, else -1
    ownership: Int[np.ndarray, " points"]


class _Trace(NamedTuple):
    """What held before each move."""

    packed: Packed
    legal: Any
    over: Any
    to_play: Any
    finite: Any  # for each plane, if they are checked


class _FaultError(Exception):
    """What is wrong with a record, found without replaying it."""

    def __init__(self, cause: Cause, reason: str) -> None:
        self.cause, self.reason = cause, reason


class Validator:
    """A compiled board that replays many records at once."""

    def __init__(
        self, game: Game, strict: bool = True, packs: bool = True, checks_planes: bool = False
    ) -> None:
        """Unless `strict`, a game may end as people's do: anywhere, and with any result or none.

        Unless it `packs`, it only judges, which is much faster where a game's planes are costly.
        If it `checks_planes`, it refuses a game with one that is not finite. A user's game may have
        such a plane in a position too rare for `check_game`, and one would end the training.
        """
        self._game, self._strict = game, strict
        self._check_setup = lru_cache(maxsize=1024)(game.check_setup)
        # Looking a float16 up is several times faster than NumPy's conversion of it.
        self._widened = np.arange(1 << 16, dtype=np.uint16).view(np.float16).astype(np.float32)

        def play(state: State, action: Int[Array, " batch"]) -> tuple[State, _Trace]:
            now = state.position
            packed = game.pack(now) if packs else ()
            finite = jnp.isfinite(game.planes(packed)).all(axis=(1, 2)) if checks_planes else None
            trace = _Trace(packed, game.legal(state), game.is_over(now), game.to_play(now), finite)
            after = game.play(state, action.clip(0))
            # Only the position of a game that has run out is read again.
            return after._replace(position=select(action >= 0, after.position, now)), trace

        def stride(state: State, actions: Int[Array, "moves batch"]) -> tuple[State, _Trace]:
            return lax.scan(play, state, actions)

        def ending(state: State) -> tuple[Array, Result]:
            return game.is_over(state.position), game.result(state.position)

        with jax.default_device(host_device()):
            state = game.start([game.new_setup()] * WIDTH)
            actions = np.zeros((STRIDE, WIDTH), np.int32)
            self._stride = jax.jit(stride).lower(state, actions).compile()
            self._ending = jax.jit(ending).lower(state).compile()

    def replay(self, records: Sequence[GameRecord]) -> list[Replayed | Refused]:
        """Judge each record, and return the replays in the same order."""
        replays: dict[int, Replayed | Refused] = {}
        plausible = []
        for index, record in enumerate(records):
            try:
                plausible.append((index, record, self._checked_moves(record)))
            except _FaultError as fault:
                replays[index] = Refused(record, fault.reason, fault.cause)
        plausible.sort(key=lambda game: len(game[2].actions))  # so that lanes end together
        for start in range(0, len(plausible), WIDTH):
            indices, batch, moves = zip(*plausible[start : start + WIDTH], strict=True)
            replays.update(zip(indices, self._replay_batch(batch, moves), strict=True))
        return [replays[index] for index in range(len(records))]

    def _checked_moves(self, record: GameRecord) -> Moves:
        game = self._game
        if record.rules != game.rules:
            reason = f"its rules are {record.rules[:40]!r}, and this run's {game.rules!r}"
            raise _FaultError("foreign", reason)
        if self._strict and record.ending not in (ENDING_RULES, ENDING_RESIGNATION):
            raise _FaultError("malformed", "it does not say how it ended")
        if len(record.setup) > LONGEST_SETUP:
            raise _FaultError("oversized", f"its setup is longer than {LONGEST_SETUP} characters")
        try:
            self._check_setup(record.setup)
        except ValueError as error:
            raise _FaultError("malformed", ascii(str(error)[:200])[1:-1]) from None
        try:
            moves = read_moves(record)
        except ValueError:
            raise _FaultError("malformed", "an array ends in the middle of a number") from None
        self._check_sizes(moves)
        self._check_numbers(record, moves)
        return moves

    def _check_sizes(self, moves: Moves) -> None:
        *per_move, policy_actions, shares = moves
        count, longest, sizes = len(moves.actions), self._game.longest_game, moves.policy_sizes
        if not 1 <= count <= longest:
            cause: Cause = "oversized" if count else "malformed"
            raise _FaultError(cause, f"it has {count} moves, not 1 to {longest}")
        if any(len(array) != count for array in per_move):
            raise _FaultError("malformed", "its arrays differ in length")
        if not sizes.all() or not sizes.sum() == len(shares) == len(policy_actions):
            raise _FaultError("malformed", "its policy sizes do not match its policies")
        if sizes.max() > self._game.shape.actions:
            raise _FaultError("oversized", "a policy target has more entries than there are moves")
        if max(moves.actions.max(), policy_actions.max()) >= self._game.shape.actions:
            raise _FaultError("malformed", "an action is off the board")

    def _check_numbers(self, record: GameRecord, moves: Moves) -> None:
        def cause(number: float) -> Cause:
            return "malformed" if np.isfinite(number) else "non_finite"

        if not np.isfinite(record.score):
            raise _FaultError("non_finite", "its score is not a finite number")
        if not (largest := np.abs(moves.root_values.astype(np.float32)).max()) <= 1:
            raise _FaultError(cause(largest), "a root value is not a number from -1 to 1")
        if len(record.win_values) not in (0, len(record.root_values)):
            raise _FaultError("malformed", "its arrays differ in length")
        if not (largest := np.abs(2 * win_rates(record) - 1).max()) <= 1:
            raise _FaultError(cause(largest), "a win value is not a number from -1 to 1")
        shares = self._widened.take(moves.policy_shares.view("<u2"))
        starts = moves.policy_sizes.cumsum(dtype=np.intp) - moves.policy_sizes
        with np.errstate(invalid="ignore"):
            error = np.abs(np.add.reduceat(shares, starts) - 1).max()
        if not (error <= POLICY_SUM_TOLERANCE and shares.min() >= 0):
            raise _FaultError(cause(error), "a policy target is not a probability distribution")

    def _replay_batch(
        self, records: Sequence[GameRecord], moves: Sequence[Moves]
    ) -> list[Replayed | Refused]:
        strides = -(-max(len(each.actions) for each in moves) // STRIDE)
        actions = np.full((strides * STRIDE, WIDTH), -1, np.int32)
        for lane, each in enumerate(moves):
            actions[: len(each.actions), lane] = each.actions
        setups, traces = [record.setup for record in records], []
        with jax.default_device(host_device()):
            state = self._game.start(setups + setups[:1] * (WIDTH - len(setups)))
        for part in np.split(actions, strides):
            state, trace = self._stride(state, part)
            traces.append(trace)
        over, result = jax.device_get(self._ending(state))
        trace = jax.tree.map(lambda *parts: np.concatenate(parts), *traces)
        arrays, structure = jax.tree.flatten(trace)

        def replay_of(lane: int) -> Replayed | Refused:
            count = len(moves[lane].actions)
            own = jax.tree.unflatten(structure, [array[:count, lane].copy() for array in arrays])
            end = Result._make(array[lane] for array in result)
            if not self._strict:
                own = own._replace(over=np.zeros_like(own.over))
            reason = _illegality(moves[lane], own)
            if self._strict:
                has_ended = bool(over[lane]) or count == self._game.longest_game
                reason = reason or _wrong_ending(records[lane], own, has_ended, end)
            if reason:
                return Refused(records[lane], reason, "illegal")
            if own.finite is not None and not own.finite.all():
                move, plane = np.argwhere(~own.finite)[0]
                reason = f"plane {plane} is not finite before move {move + 1}"
                return Refused(records[lane], reason, "non_finite")
            signs = (1 - 2 * own.to_play).astype(np.int8)
            return Replayed(records[lane], moves[lane], own.packed, signs, np.array(end.ownership))

        return [replay_of(lane) for lane in range(len(records))]


def _illegality(moves: Moves, trace: _Trace) -> str | None:
    rows = np.arange(0, trace.legal.size, trace.legal.shape[1])
    wrong = trace.over | ~trace.legal.take(rows + moves.actions)
    if wrong.any():
        first = wrong.argmax()
        return f"move {first + 1} {'comes after the end' if trace.over[first] else 'is illegal'}"
    if not trace.legal.take(rows.repeat(moves.policy_sizes) + moves.policy_actions).all():
        return "a policy target includes an illegal move"
    return None


def _wrong_ending(record: GameRecord, trace: _Trace, over: bool, end: Result) -> str | None:
    if over != (record.ending == ENDING_RULES):
        return "it was over before the resignation" if over else "it stops before the end"
    outcome = end.outcome if over else 2 * trace.to_play[-1] - 1
    if record.outcome != int(outcome) or record.score != float(end.score):
        return "its result is not that of its moves"
    return None
