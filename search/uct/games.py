"""What UCT needs of a game. Go has playouts of its own, and any other game has plain ones."""

from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Bool, PRNGKeyArray

from board.game import Game, Position, select
from board.go import playouts, rules


class Playing(NamedTuple):
    """Functions of a batch of positions."""

    step: Callable[[Position, Array], Position]
    is_over: Callable[[Position], Array]
    to_play: Callable[[Position], Array]
    arms: Callable[[Position], tuple[Array, Array]]  # the moves to try, and their features
    outcomes: Callable[[Position, PRNGKeyArray], Array]  # player 0's, in a playout


def plainly(game: Game) -> Playing:
    """Play out with any move that is worth searching. A move's one feature is a bias."""

    def arms(position: Position) -> tuple[Array, Array]:
        return (moves := game.worth_searching(position)), jnp.ones((*moves.shape, 1), bool)

    def outcomes(position: Position, key: PRNGKeyArray) -> Array:
        def goes_on(carry: tuple[Position, Array]) -> Array:
            return ~game.is_over(carry[0]).all() & (carry[1] < game.longest_game)

        def move(carry: tuple[Position, Array]) -> tuple[Position, Array]:
            now, made = carry
            moves = game.worth_searching(now)
            lots = jax.random.uniform(jax.random.fold_in(key, made), moves.shape)
            after = game.step(now, jnp.where(moves, lots, -1).argmax(axis=1))
            return select(game.is_over(now), now, after), made + 1

        return game.result(lax.while_loop(goes_on, move, (position, jnp.int32(0)))[0]).outcome

    return Playing(game.step, game.is_over, game.to_play, arms, outcomes)


def _go_arms(position: Position) -> tuple[Bool[Array, "batch actions"], Array]:
    """A pass is tried only in reply to one, or when there is nothing else."""
    batch = len(position.to_play)
    points = playouts.sensible(position).reshape(-1, batch)
    may_pass = (position.passes > 0) | ~points.any(axis=0)
    features = playouts.move_features(position)
    features = jnp.pad(features.reshape(len(features), -1, batch), [(0, 0), (0, 1), (0, 0)])
    features = jnp.pad(features, [(0, 1), (0, 0), (0, 0)], constant_values=True)  # a bias
    return jnp.concatenate([points, may_pass[None]]).T, features.T


GO = Playing(rules.step, rules.is_over, lambda each: each.to_play, _go_arms, playouts.outcomes)
