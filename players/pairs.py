"""Two networks play pairs of games: one random opening, once with each colour.

The networks take turns to move in *all* lanes, so that each position is evaluated by one of them
only. A game waits a turn, if need be, to start when its first player's turn comes.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float

from board.game import State, sign_of
from nets.resnet import Weights
from players.engine import Engine
from search.rule import best


@dataclass
class Seat:
    """The game in a lane."""

    pair: int
    opening: np.random.Generator
    moves: int = 0


class PairPlay:
    def __init__(self, engine: Engine, width: int, opening_moves: int) -> None:
        game = engine.game
        self._width, self._opening_moves, self._actions = width, opening_moves, game.shape.actions
        self._fresh = game.start([game.new_setup()] * width)
        on_board = np.arange(game.shape.actions) < game.shape.actions - game.shape.extra_actions

        def turn(
            weights: Weights,
            state: State,
            fresh: State,
            starting: Bool[Array, " batch"],
            lots: Float[Array, "batch actions"],  # all zero after the opening
        ) -> tuple[State, Array, Array]:
            state = game.restart(starting, fresh, state)
            drawn = best(lots * on_board, game.legal(state))
            action = jnp.where(lots.any(axis=1), drawn, engine.best_move(weights, state))
            mover = sign_of(game.to_play(state.position))
            state = game.play(state, action)
            return state, game.is_over(state.position), game.result(state.position).outcome * mover

        starting, lots = np.zeros(width, bool), np.zeros((width, self._actions), np.float32)
        example = engine.weight_shapes(), self._fresh, self._fresh, starting, lots
        self._turn = jax.jit(turn).lower(*example).compile()

    def scores(
        self, players: Sequence[Weights], pairs: range, seed: Sequence[int]
    ) -> Iterator[float | None]:
        """Yield the first player's share of each pair, and None after each turn in between.

        Pairs come in order, not as they finish: short games must not have more say in a match
        that stops early. A pair's opening depends only on `seed` and on its number.
        """
        players = jax.device_put(list(players))
        seats: list[Seat | None] = [None] * self._width
        outcomes: defaultdict[int, list[float]] = defaultdict(list)
        state: Any = self._fresh
        started, mover = [0, 0], 0  # how many games each player has begun, and whose turn it is
        for due in pairs:
            while len(outcomes[due]) < 2:
                for lane in range(self._width):
                    is_fair = started[mover] <= started[1 - mover] + self._width // 4
                    if seats[lane] is None and is_fair and started[mover] < len(pairs):
                        pair = pairs[started[mover]]
                        seats[lane] = Seat(pair, np.random.default_rng([*seed, pair]))
                        started[mover] += 1
                starting = np.array([seat is None or seat.moves == 0 for seat in seats])
                lots = np.stack([self._lots(seat) for seat in seats])
                state, *news = self._turn(players[mover], state, self._fresh, starting, lots)
                for lane, (over, outcome) in enumerate(zip(*jax.device_get(news), strict=True)):
                    if seat := seats[lane]:
                        seat.moves += 1
                        if over:
                            outcomes[seat.pair].append(float(-outcome if mover else outcome))
                            seats[lane] = None
                mover = 1 - mover
                yield None
            yield (2 + sum(outcomes.pop(due))) / 4

    def _lots(self, seat: Seat | None) -> np.ndarray:
        if seat is None or seat.moves >= self._opening_moves:
            return np.zeros(self._actions, np.float32)
        return 1 + seat.opening.random(self._actions, np.float32)
