"""Playing Go positions out to their ends without thought, and what is quick to see of a move."""

from collections.abc import Callable
from functools import reduce
from operator import or_

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Bool, Float, PRNGKeyArray

from board.fusion import materialise
from board.game import Result, select
from board.go import rules
from board.go.rules import EMPTY, OFF_BOARD, GoPosition
from board.hashing import scrambled

MOST_MOVES_PER_POINT = 2  # only simple ko is barred, so a playout could go round for ever

Policy = Callable[[GoPosition], Float[Array, "size size batch"]]
"""Gives each point a logit."""


def around(board: Array, edge: int) -> list[Array]:
    """Return the board as seen from each of the eight sides: the four diagonal ones last."""
    padded, size = (
        materialise(jnp.pad(board, ((1, 1), (1, 1), (0, 0)), constant_values=edge)),
        len(board),
    )
    steps = (0, 1), (2, 1), (1, 0), (1, 2), (0, 0), (0, 2), (2, 0), (2, 2)
    return [padded[row : row + size, column : column + size] for row, column in steps]


def sensible(position: GoPosition) -> Bool[Array, "size size batch"]:
    """Mark the playable points that are not the mover's eyes.

    An eye has only friends beside it, and no more than one enemy at its corners: none on the edge.
    """
    nearby = around(position.chains * rules.own_sign(position), OFF_BOARD)
    is_enclosed = reduce(jnp.minimum, nearby[:4]) > 0
    enemies = sum((corner < 0).astype(jnp.int8) for corner in nearby[4:])
    on_edge = reduce(jnp.maximum, nearby[:4]) == OFF_BOARD
    return rules.playable(position) & ~(is_enclosed & (enemies + on_edge < 2))


def move_features(position: GoPosition) -> Bool[Array, "features size size batch"]:
    """A few plain features about a move at each point."""
    size, stones = len(position.chains), position.chains * rules.own_sign(position)
    touched = [stones > 0, stones < 0]
    touched += [side & (position.liberties == count) for side in touched for count in (1, 2)]
    last = rules.point_actions(size) == position.recent_moves[0]
    from_edge = np.minimum(np.arange(size), np.arange(size)[::-1])
    line = np.minimum.outer(from_edge, from_edge)[..., None]
    features: list[Array] = [
        *(reduce(or_, rules.neighbours(each, False)) for each in touched),
        reduce(or_, around(last, False)),
        ~reduce(or_, rules.neighbours(stones == EMPTY, False)),
        *(jnp.broadcast_to(line == each, stones.shape) for each in (0, 1)),
    ]
    return jnp.stack(features)


def tactical(position: GoPosition) -> Float[Array, "size size batch"]:
    """A policy that captures, saves what is in atari, and puts itself in atari last of all."""
    stones, in_atari = position.chains * rules.own_sign(position), position.liberties == 1

    def beside(marks: Array) -> Array:
        return reduce(or_, rules.neighbours(marks, False))

    gives = jnp.where(stones == EMPTY, 1, jnp.where(stones > 0, position.liberties - 1, 0))
    captures = beside((stones < 0) & in_atari)
    is_short = (sum(rules.neighbours(gives, 0)) <= 1) & ~captures
    saves = beside((stones > 0) & in_atari) & ~is_short
    return 6.0 * captures + 7.0 * saves - 5.0 * (is_short & beside(stones > 0))


def outcomes(
    position: GoPosition, key: PRNGKeyArray, policy: Policy | None = None
) -> Float[Array, " batch"]:
    return played_out(position, key, policy).outcome


def played_out(position: GoPosition, key: PRNGKeyArray, policy: Policy | None = None) -> Result:
    """Play sensible moves, by default at random, until there are none."""
    size, _, batch = position.chains.shape
    points = size * size
    actions = jnp.arange(points, dtype=jnp.int32).reshape(size, size, 1)
    salts = jax.random.bits(key, (batch,))

    def move(carry: tuple[GoPosition, Array]) -> tuple[GoPosition, Array]:
        position, turn = carry
        lots = scrambled(salts + (turn * points + actions).astype(jnp.uint32))
        if policy:  # as in the Gumbel trick: the least of exponential draws, over the weights
            wait = -jnp.log1p(-(lots >> 8).astype(jnp.float32) / 2**24) * jnp.exp(-policy(position))
            lots = ~lax.bitcast_convert_type(wait, jnp.uint32) << 1
        # A lot's low bits are its action, so that one maximum finds both.
        ranked = jnp.where(sensible(position), (lots >> 10 << 9).astype(jnp.int32) | actions, -1)
        best = rules.largest(ranked)
        after = rules.step(position, jnp.where(best < 0, points, best & 511))
        return select(rules.is_over(position), position, after), turn + 1

    limit = jnp.minimum(position.move_limit, position.moves + MOST_MOVES_PER_POINT * points)
    start = position._replace(past_stones=None, move_limit=limit), jnp.int32(0)
    end, _ = lax.while_loop(lambda carry: ~rules.is_over(carry[0]).all(), move, start)
    return rules.result(end)
