"""The device's share of searching one position: make a batch of moves, and evaluate each result.

A position travels as one row of integers, so that a call moves a few arrays and not dozens.
"""

from collections.abc import Callable
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Float, Int, PRNGKeyArray

from board.fusion import materialise
from board.game import Game, Position, select, sign_of
from nets.prediction import Prediction, squashed_score
from search.batched.mcts import LOGIT_LIMIT

STAY = -1  # the action that judges a position as it is

Row = Int[np.ndarray, " words"]


class Evaluated(NamedTuple):
    """A batch of leaves, and what the network says of each."""

    rows: Int[np.ndarray, "batch words"]
    priors: Float[np.ndarray, "batch actions"]  # 0 for moves that are not worth searching
    ownership: Float[np.ndarray, "batch points"]  # player 0's
    # For player 0: the utility that the search seeks, the value of the win alone, and the lead in
    # points. Then the sign of the player to move, and 1 if the game has ended and these are exact.
    values: Float[np.ndarray, "batch 5"]


class Playouts(NamedTuple):
    """Playouts that give part of each leaf's value, as in AlphaGo."""

    share: float  # of a leaf's value
    outcomes: Callable[[Any, Position, PRNGKeyArray], Array]  # player 0's, given the weights


class Leaves:
    """The compiled call that makes a batch of moves and evaluates the positions."""

    def __init__(
        self,
        game: Game,
        predict: Callable[[Any, Array], Prediction],
        example: Position,
        score_weight: float,
        temperature: float,
        playouts: Playouts | None = None,
    ) -> None:
        """`example` is any position, with no batch axis. A `temperature` over 1 flattens priors."""
        self.game, self._predict = game, predict
        self._score_weight, self._temperature = score_weight, temperature
        self._playouts = playouts
        self._compiled = jax.jit(self._evaluate)
        self._parts, self._structure = jax.tree.flatten(example)
        self._spans = list(pairwise([0, *accumulate(part.size for part in self._parts)]))

    def row_of(self, position: Position) -> Row:
        parts = [np.ravel(part) for part in jax.tree.leaves(position)]
        words = [part.view("i4") if part.itemsize == 4 else part.astype("i4") for part in parts]
        return np.concatenate(words)

    def positions_in(self, rows: Int[np.ndarray, "batch words"]) -> Position:
        """Name the words of some rows, with the batch first. A float is left as its bits."""
        return jax.tree.unflatten(self._structure, [rows[:, a:b] for a, b in self._spans])

    def evaluate(self, weights: Any, rows: Any, actions: Any, symmetries: Any) -> Evaluated:
        """Make each row's move, and show the result to the network under that row's symmetry."""
        orders = np.empty((len(rows), len(rows[0]) + 2), np.int32)
        orders[:, 2:], orders[:, 0], orders[:, 1] = rows, actions, symmetries
        after, numbers = map(np.asarray, self._compiled(weights, orders))
        split = self.game.shape.actions
        return Evaluated(after, numbers[:, :split], numbers[:, split:-5], numbers[:, -5:])

    def _evaluate(self, weights: Any, orders: Int[Array, "batch words"]) -> tuple[Array, Array]:
        game, (action, symmetry) = self.game, orders[:, :2].T
        parent = materialise(self._positions(orders[:, 2:]))
        leaf = materialise(select(action == STAY, parent, game.step(parent, action.clip(0))))
        prediction = self._turned(weights, leaf, symmetry)
        logits = jnp.nan_to_num(prediction.policy_logits).clip(-LOGIT_LIMIT, LOGIT_LIMIT)
        priors = jax.nn.softmax(logits / self._temperature, where=game.worth_searching(leaf))
        priors = jnp.where(game.worth_searching(leaf), priors.clip(1e-12), 0)

        ended, result, sign = game.is_over(leaf), game.result(leaf), sign_of(game.to_play(leaf))
        win = prediction.expected_outcome()
        if self._playouts:
            share, key = self._playouts.share, jax.random.key(orders.sum())  # as random as they are
            played = sign * self._playouts.outcomes(weights, leaf, key)
            win = played if share == 1 else win + share * (played - win)
        win = jnp.where(ended, result.outcome * sign, win)
        guess = 0.0 if prediction.score is None else jnp.tanh(prediction.score)
        margin = jnp.where(ended, squashed_score(result.score, game.shape) * sign, guess)
        lead = prediction.lead(game.shape)
        lead = jnp.where(ended, result.score * sign, 0.0 if lead is None else lead)
        utility = win + self._score_weight * (margin - win)
        values = jnp.stack([sign * utility, sign * win, sign * lead, sign, ended], axis=1)
        owned = 0.0 if prediction.ownership is None else jnp.tanh(prediction.ownership)
        ownership = jnp.where(ended[:, None], result.ownership, owned * sign[:, None])
        return self._rows(leaf), jnp.nan_to_num(jnp.hstack([priors, ownership, values]))

    def _turned(self, weights: Any, leaf: Position, symmetry: Int[Array, " batch"]) -> Prediction:
        """Turn each board, ask the network, and turn its answers back."""
        game, lanes = self.game, jnp.arange(len(symmetry))[:, None]
        planes = game.planes(game.pack(leaf))
        if len(game.symmetries.points) == 1:
            return self._predict(weights, planes)
        points = planes.reshape(len(planes), game.shape.points, -1)
        turned = points[lanes, jnp.asarray(game.symmetries.points)[symmetry]]
        answer = self._predict(weights, materialise(turned.reshape(planes.shape)))
        points_back, actions_back = (
            jnp.asarray(each.argsort())[symmetry] for each in game.symmetries
        )
        return answer._replace(
            policy_logits=answer.policy_logits[lanes, actions_back],
            ownership=None if answer.ownership is None else answer.ownership[lanes, points_back],
        )

    def _positions(self, rows: Int[Array, "batch words"]) -> Position:
        arrays = [
            _recast(rows.T[start:end].reshape(*part.shape, -1), part.dtype)
            for part, (start, end) in zip(self._parts, self._spans, strict=True)
        ]
        return jax.tree.unflatten(self._structure, arrays)

    def _rows(self, position: Position) -> Int[Array, "batch words"]:
        parts = [_recast(part, np.dtype("i4")) for part in jax.tree.leaves(position)]
        return jnp.concatenate([part.reshape(-1, part.shape[-1]) for part in parts]).T


def _recast(array: Array, kind: np.dtype) -> Array:
    same_width = array.dtype.itemsize == kind.itemsize
    return lax.bitcast_convert_type(array, kind) if same_width else array.astype(kind)
