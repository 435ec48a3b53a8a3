"""Two networks play pairs of games: one random opening, once with each colour.

The networks take turns to move in *all* lanes, so that each position is evaluated by one of them
only. A game waits a turn, if need be, to start when its first player's turn comes.
"""

from collections import defaultdict
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, UInt32

from board.game import State, sign_of
from infra.stubs.selfplay_pb2 import ENDING_RULES, GameRecord
from nets.network import Weights
from players.model import Model
from players.selfplay.pace import Pace
from players.selfplay.recorder import Recorder, targets_of
from search.batched.mcts import Rounds, Task
from search.batched.rule import Decision, best
from search.batched.tree import Tree

KEPT_PAIRS = 2

Seeds: TypeAlias = UInt32[np.ndarray, " batch"]


@dataclass
class Seat:
    """The game in a lane."""

    pair: int
    opening: np.random.Generator
    moves: int = 0
    recorder: Recorder | None = None  # if the game is to be kept


class Turns:
    """One model's moves in all lanes, in calls to the device that are each short."""

    def __init__(self, model: Model, fresh: State, width: int, noise: bool = False) -> None:
        game, search = model.game, model.search
        on_board = np.arange(game.shape.actions) < game.shape.actions - game.shape.extra_actions

        def begin(
            state: State, fresh: State, starting: Bool[Array, " batch"], seeds: Seeds | None
        ) -> tuple[State, Tree, Task]:
            state = game.restart(starting, fresh, state)
            tree = search.new_tree(state)
            task = search.begin(state, tree, None)
            if seeds is not None:  # one for each lane, so that no game depends on its neighbours
                keys = jax.vmap(jax.random.key)(seeds)
                drawn = jax.vmap(search.rule.noise)(keys, task.allowed[:, None])
                task = task._replace(noise=drawn[:, 0])
            return state, tree, task

        def think(
            weights: Weights, state: State, tree: Tree, task: Task, rounds: Rounds
        ) -> tuple[Tree, Task]:
            task, tree, _ = search.simulate(model.evaluator(weights), state, tree, task, rounds)
            return tree, task

        def move(
            state: State,
            tree: Tree,
            task: Task,
            lots: Float[Array, "batch actions"],  # all zero after the opening
        ) -> tuple[State, Array, Array, tuple[Decision, Array, Array]]:
            drawn = best(lots * on_board, game.legal(state))
            decision = search.decide(tree, task, None, 0)
            action = jnp.where(lots.any(axis=1), drawn, decision.action)
            mover = sign_of(game.to_play(state.position))
            state = game.play(state, action)
            result = game.result(state.position)
            details = decision._replace(action=action), result.score, result.outcome
            return state, game.is_over(state.position), result.outcome * mover, details

        self.prepared = model.playing.prepared
        self.details: Any = None  # of the last turn, still on the device
        self._fresh, self._pace, self.simulations = fresh, Pace(), search.settings.simulations
        self._begin = jax.jit(begin)
        seeds = np.zeros(width, np.uint32) if noise else None
        example = self._begin(fresh, fresh, np.zeros(width, bool), seeds)
        thinking = jax.jit(think, donate_argnums=(2, 3))
        self._think = thinking.lower(model.playing.weight_shapes(), *example, np.int32(0)).compile()
        lots = np.zeros((width, game.shape.actions), np.float32)
        self._move = jax.jit(move).lower(*example, lots).compile()

    def take(
        self,
        weights: Weights,
        state: State,
        starting: np.ndarray,
        lots: np.ndarray,
        seeds: Seeds | None = None,
    ) -> Generator[None, None, tuple[State, np.ndarray, np.ndarray]]:
        """Yield after each call. Return the state, which games ended, and how for the mover."""
        state, tree, task = self._begin(state, self._fresh, starting, seeds)
        remaining = self.simulations
        while remaining:
            with self._pace.call(needed=remaining) as rounds:
                tree, task = self._think(weights, state, tree, task, rounds)
                remaining = int(np.asarray(task.remaining).max())
            yield
        state, over, outcome, self.details = self._move(state, tree, task, lots)
        return state, np.asarray(over), np.asarray(outcome)


class PairPlay:
    """A batched match between two networks."""

    def __init__(
        self,
        model: Model,
        width: int,
        opening_moves: int,
        opponent: Model | None = None,
        noise: bool = False,
    ) -> None:
        """Give an `opponent` if the second player has another architecture or search.

        With `noise`, each search has the noise at its root that self-play has.
        """
        game, self._noise = model.game, noise
        self._width, self._opening_moves, self._actions = width, opening_moves, game.shape.actions
        self._rules, self._setup = game.rules, game.new_setup()
        self._fresh = game.start([self._setup] * width)
        self.games: list[GameRecord] = []  # those that the last match has kept
        first = Turns(model, self._fresh, width, noise)
        self._turns = first, Turns(opponent, self._fresh, width, noise) if opponent else first

    def scores(
        self,
        players: Sequence[Weights],
        pairs: range,
        seed: Sequence[int],
        numbers: Sequence[int] = (),
    ) -> Iterator[float | None]:
        """Yield the first player's share of each pair, and None after each call in between.

        Pairs come in order, not as they finish: short games must not have more say in a match
        that stops early. A pair's opening and noise depend only on `seed` and on its number.
        Given the players' `numbers`, the first pairs are kept in `games`.
        """
        players = jax.device_put([t.prepared(w) for t, w in zip(self._turns, players, strict=True)])
        seats: list[Seat | None] = [None] * self._width
        outcomes: defaultdict[int, list[float]] = defaultdict(list)
        state, self.games = self._fresh, []
        started, mover = [0, 0], 0  # how many games each player has begun, and whose turn it is
        for due in pairs:
            while len(outcomes[due]) < 2:
                for lane in range(self._width):
                    is_fair = started[mover] <= started[1 - mover] + self._width // 4
                    if seats[lane] is None and is_fair and started[mover] < len(pairs):
                        pair = pairs[started[mover]]
                        is_kept = numbers and started[mover] < KEPT_PAIRS
                        recorder = Recorder(self._setup, may_resign=False) if is_kept else None
                        seats[lane] = Seat(pair, np.random.default_rng([*seed, pair]), 0, recorder)
                        started[mover] += 1
                starting = np.array([seat is None or seat.moves == 0 for seat in seats])
                lots = np.stack([self._lots(seat) for seat in seats])
                seeds = _seeds(seats) if self._noise else None
                turn = self._turns[mover].take(players[mover], state, starting, lots, seeds)
                state, *news = yield from turn
                if any(seat and seat.recorder for seat in seats):
                    self._write_down(seats, self._turns[mover], numbers[mover], news[0])
                for lane, (over, outcome) in enumerate(zip(*news, strict=True)):
                    if seat := seats[lane]:
                        seat.moves += 1
                        if over:
                            outcomes[seat.pair].append(float(-outcome if mover else outcome))
                            seats[lane] = None
                mover = 1 - mover
            yield (2 + sum(outcomes.pop(due))) / 4

    def _write_down(
        self, seats: list[Seat | None], turns: Turns, network: int, over: np.ndarray
    ) -> None:
        (action, policy, value), score, outcome = jax.device_get(turns.details)
        for lane, seat in enumerate(seats):
            if seat and (recorder := seat.recorder):
                (target,) = targets_of(policy[lane])
                recorder.add(action[lane], network, turns.simulations, value[lane], target)
                if over[lane]:
                    result = {"outcome": int(outcome[lane]), "score": float(score[lane])}
                    self.games.append(
                        recorder.record(rules=self._rules, ending=ENDING_RULES, **result)
                    )

    def _lots(self, seat: Seat | None) -> np.ndarray:
        if seat is None or seat.moves >= self._opening_moves:
            return np.zeros(self._actions, np.float32)
        return 1 + seat.opening.random(self._actions, np.float32)


def _seeds(seats: list[Seat | None]) -> Seeds:
    return np.array([seat.opening.integers(2**32) if seat else 0 for seat in seats], np.uint32)
