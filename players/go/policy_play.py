"""Many games of Go at once between policies with no search, as AlphaGo's training plays them."""

from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Int, PRNGKeyArray

from board.game import Game, Packed, State, select
from board.go import playouts
from nets.network import Network, Weights

Schedule = Callable[[int], Weights | None]
"""Gives the weights that make each move of a game, from 0. With None, the move is random."""


class PolicyMove(NamedTuple):
    """One move in every lane."""

    packed: Packed
    policy: Float[np.ndarray, "batch actions"]  # what the move was drawn from
    action: Int[np.ndarray, " batch"]
    is_real: Bool[np.ndarray, " batch"]  # unless the game had ended


class PolicyPlay:
    """Lanes in which moves are drawn from a policy. It passes only with no sensible move left."""

    def __init__(self, game: Game, network: Network, width: int, seed: int) -> None:
        self.width = width

        def move(
            weights: Weights, sharpness: Array, state: State, key: PRNGKeyArray
        ) -> tuple[State, tuple[Array, ...], Array]:
            now, packed = state.position, game.pack(state.position)
            points = playouts.sensible(now).reshape(-1, width).T & game.legal(state)[:, :-1]
            allowed = jnp.hstack([points, ~points.any(axis=1, keepdims=True)])
            logits = network.predict(weights, game.planes(packed)).policy_logits
            logits = jnp.where(allowed, sharpness * logits, -jnp.inf)
            action, is_real = jax.random.categorical(key, logits), ~game.is_over(now)
            after = game.play(state, action)
            after = after._replace(position=select(is_real, after.position, now))
            turn = packed, jax.nn.softmax(logits), action, is_real
            return after, turn, game.is_over(after.position).all()

        self._move, self._result = jax.jit(move), jax.jit(game.result)
        self._first = game.start([game.new_setup()] * width)
        self._draws = np.random.default_rng(seed)

    def play(self, mover: Schedule, any_weights: Weights) -> tuple[list[PolicyMove], np.ndarray]:
        """Play a game in each lane. Return the turns, and Black's results."""
        state, turns, have_ended = self._first, list[PolicyMove](), False
        while not have_ended:
            weights, key = mover(len(turns)), jax.random.key(self._draws.integers(2**31))
            sharpness = np.float32(weights is not None)
            state, turn, have_ended = self._move(weights or any_weights, sharpness, state, key)
            turns.append(PolicyMove._make(jax.device_get(turn)))
        return turns, np.asarray(self._result(state.position).outcome)

    def duel(
        self, ours: Weights, theirs: Weights, side: int
    ) -> tuple[list[PolicyMove], np.ndarray]:
        """Return our turns and results. We are Black if `side` is 0."""
        turns, outcome = self.play(lambda move: ours if move % 2 == side else theirs, ours)
        return turns[side::2], outcome * (1 - 2 * side)
