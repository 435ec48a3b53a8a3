"""Replaying records on the jitted board, which proves them legal and yields their positions."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
import numpy as np
from jax import lax
from jaxtyping import Array, Float, Int

from board.game import Game, Packed, Result, State, select
from infra.records import Moves, read_moves
from infra.stubs.selfplay_pb2 import ENDING_RESIGNATION, ENDING_RULES, GameRecord

WIDTH = 32  # games replayed at once
STRIDE = 32  # moves in each call to the device
POLICY_SUM_TOLERANCE = 0.05
LONGEST_SETUP = 4096  # characters


class Replayed(NamedTuple):
    record: GameRecord
    moves: Moves
    packed: Packed  # the position before each move
    signs: Float[np.ndarray, " moves"]  # 1 where player 0 is to move, else -1
    ownership: Int[np.ndarray, " points"]


class Refused(NamedTuple):
    record: GameRecord
    reason: str


class _Trace(NamedTuple):
    """What held before each move."""

    packed: Packed
    legal: Any
    over: Any
    to_play: Any


class Replayer:
    def __init__(self, game: Game) -> None:
        self._game = game

        def play(state: State, action: Int[Array, " batch"]) -> tuple[State, _Trace]:
            now = state.position
            trace = _Trace(game.pack(now), game.legal(state), game.is_over(now), game.to_play(now))
            return select(action >= 0, game.play(state, action.clip(0)), state), trace

        def stride(state: State, actions: Int[Array, "moves batch"]) -> Any:
            state, trace = lax.scan(play, state, actions)
            return state, trace, game.is_over(state.position), game.result(state.position)

        example = game.start([game.new_setup()] * WIDTH), np.zeros((STRIDE, WIDTH), np.int32)
        self._stride = jax.jit(stride).lower(*example).compile()

    def replay(self, records: Sequence[GameRecord]) -> list[Replayed | Refused]:
        """Judge each record, and return the verdicts in the same order."""
        verdicts: dict[int, Replayed | Refused] = {}
        plausible = []
        for index, record in enumerate(records):
            try:
                plausible.append((index, record, self._checked_moves(record)))
            except ValueError as error:
                verdicts[index] = Refused(record, str(error))
        for start in range(0, len(plausible), WIDTH):
            indices, batch, moves = zip(*plausible[start : start + WIDTH], strict=True)
            verdicts.update(zip(indices, self._replay_batch(batch, moves), strict=True))
        return [verdicts[index] for index in range(len(records))]

    def _checked_moves(self, record: GameRecord) -> Moves:
        game = self._game
        if record.rules != game.rules:
            raise ValueError(f"its rules are {record.rules[:40]!r}, and this run's {game.rules!r}")
        if record.ending not in (ENDING_RULES, ENDING_RESIGNATION):
            raise ValueError("it does not say how it ended")
        if len(record.setup) > LONGEST_SETUP:
            raise ValueError(f"its setup is longer than {LONGEST_SETUP} characters")
        game.check_setup(record.setup)
        try:
            moves = read_moves(record)
        except ValueError:
            raise ValueError("an array ends in the middle of a number") from None
        *per_move, policy_actions, shares = moves
        if not 1 <= len(moves.actions) <= game.longest_game:
            raise ValueError(f"it has {len(moves.actions)} moves, not 1 to {game.longest_game}")
        if len({len(array) for array in per_move}) > 1:
            raise ValueError("its arrays differ in length")
        if not moves.policy_sizes.all() or not moves.policy_sizes.sum() == len(shares) == len(
            policy_actions
        ):
            raise ValueError("its policy sizes do not match its policies")
        if max(moves.actions.max(), policy_actions.max()) >= game.shape.actions:
            raise ValueError("an action is off the board")
        if not (np.abs(moves.root_values) <= 1).all():
            raise ValueError("a root value is not a number from -1 to 1")
        sums = np.bincount(_owners(moves), shares.astype(np.float32))
        if not ((shares >= 0).all() and (np.abs(sums - 1) <= POLICY_SUM_TOLERANCE).all()):
            raise ValueError("a policy target is not a probability distribution")
        return moves

    def _replay_batch(
        self, records: Sequence[GameRecord], moves: Sequence[Moves]
    ) -> list[Replayed | Refused]:
        strides = -(-max(len(each.actions) for each in moves) // STRIDE)
        actions = np.full((strides * STRIDE, WIDTH), -1, np.int32)
        for lane, each in enumerate(moves):
            actions[: len(each.actions), lane] = each.actions
        setups = [record.setup for record in records]
        state, traces = self._game.start(setups + setups[:1] * (WIDTH - len(setups))), []
        for part in np.split(actions, strides):
            state, trace, over, result = self._stride(state, part)
            traces.append(trace)
        trace = jax.tree.map(lambda *parts: np.concatenate(parts), *traces)
        over, result = jax.device_get((over, result))

        def verdict(lane: int) -> Replayed | Refused:
            count = len(moves[lane].actions)
            own = jax.tree.map(lambda array: array[:count, lane].copy(), trace)
            end = Result._make(array[lane] for array in result)
            if reason := _fault(records[lane], moves[lane], own, bool(over[lane]), end):
                return Refused(records[lane], reason)
            signs = (1 - 2 * own.to_play).astype(np.int8)
            return Replayed(records[lane], moves[lane], own.packed, signs, np.array(end.ownership))

        return [verdict(lane) for lane in range(len(records))]


def _owners(moves: Moves) -> Int[np.ndarray, " entries"]:
    """Return the move that each entry of the sparse policies belongs to."""
    return np.repeat(np.arange(len(moves.actions)), moves.policy_sizes)


def _fault(record: GameRecord, moves: Moves, trace: _Trace, over: bool, end: Result) -> str | None:
    wrong = trace.over | ~trace.legal[np.arange(len(moves.actions)), moves.actions]
    if wrong.any():
        first = wrong.argmax()
        return f"move {first + 1} {'comes after the end' if trace.over[first] else 'is illegal'}"
    if not trace.legal[_owners(moves), moves.policy_actions].all():
        return "a policy target includes an illegal move"
    if over != (record.ending == ENDING_RULES):
        return "it was over before the resignation" if over else "it stops before the end"
    outcome = end.outcome if over else 2 * trace.to_play[-1] - 1
    if record.outcome != int(outcome) or record.score != float(end.score):
        return "its result is not that of its moves"
    return None
