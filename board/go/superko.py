"""Positional superko: no move may recreate an earlier arrangement of stones.

Comparing every move with every earlier position costs points x moves. This costs points + moves.
A move adds exactly one stone of its own colour, so it can only recreate a position in which that
colour had today's stones plus one. Each colour is hashed apart, as a sum of keys whose low bits
are the stone's point. Subtracting today's hash from an earlier one then either leaves the key of
one point, which names the suspect move, or rules that position out. The few suspects are checked
against the other colour's hash. A legal move is barred only if two 32-bit hashes both collide.
"""

import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Bool, Int, UInt32

from board.fusion import materialise
from board.go import rules
from board.go.rules import GoPosition

POINT_BITS = 9
POINT_MASK = (1 << POINT_BITS) - 1

History = UInt32[Array, "2 moves batch"]  # Black's and White's hashes, in a ring


def _key(point: Int[Array, "*shape"]) -> UInt32[Array, "*shape"]:
    """Scramble a point into the high bits. Computing this is faster than looking it up."""
    point = point.astype(jnp.uint32)
    mixed = (point + 1) * jnp.uint32(0x9E3779B1)
    mixed = (mixed ^ (mixed >> 15)) * jnp.uint32(0x85EBCA6B)
    return (mixed >> POINT_BITS << POINT_BITS) | point


def _hash(stones: Bool[Array, "size size batch"]) -> UInt32[Array, " batch"]:
    keys = _key(rules.point_actions(stones.shape[0]))
    return rules.total(jnp.where(stones, keys, 0))


def _hashes(position: GoPosition) -> UInt32[Array, "2 batch"]:
    return jnp.stack([_hash(position.chains > 0), _hash(position.chains < 0)])


def begin(position: GoPosition, length: int) -> History:
    """Start a history that remembers `length` positions, a multiple of the board's size."""
    return jnp.repeat(_hashes(position)[:, None], length, axis=1)


def restart(lanes: Bool[Array, " batch"], fresh: History, history: History) -> History:
    return history.at[:, 0].set(jnp.where(lanes, fresh[:, 0], history[:, 0]))


def remember(history: History, position: GoPosition) -> History:
    _, length, batch = history.shape
    hashes = materialise(_hashes(position))
    return history.at[:, position.moves % length, jnp.arange(batch)].set(hashes)


def repeating(history: History, position: GoPosition) -> Bool[Array, "size size batch"]:
    """Mark the moves that would recreate a position in the history, which ends at `position`."""
    _, length, batch = history.shape
    size = position.chains.shape[0]
    lanes, player = jnp.arange(batch), position.to_play
    now = history[:, position.moves % length, lanes]
    gained = jnp.where(player == 0, history[0] - now[0], history[1] - now[1])
    turns = jnp.arange(length, dtype=jnp.int16)[:, None]
    # Going back one move is simple ko, which the rules bar already. Few other suspects arise.
    previous, newest = (position.moves - 1) % length, jnp.minimum(position.moves, length)
    previous, newest = materialise((previous.astype(jnp.int16), newest.astype(jnp.int16)))
    unchecked = (turns != previous) & (turns < newest)  # later entries are an earlier game's
    suspects = jnp.where((gained == _key(gained & POINT_MASK)) & unchecked, turns, rules.NOWHERE)
    suspects = materialise(suspects.reshape(size, -1, batch))

    def check_one(carry: tuple[Array, Array]) -> tuple[Array, Array]:
        barred, turn = carry
        change = history[:, turn, lanes] - now
        action = (change[player, lanes] & POINT_MASK).astype(jnp.int32)
        touched = rules.touched_by(position, rules.adjacent_chains(position, action))
        lost = _hash(touched & rules.enemies_in_atari(position))
        repeats = (turn != rules.NOWHERE) & (change[1 - player, lanes] + lost == 0)
        barred |= repeats & (rules.point_actions(size) == action.astype(jnp.int16))
        return barred, rules.largest(jnp.where(suspects < turn, suspects, rules.NOWHERE))

    start = jnp.zeros(position.chains.shape, bool), rules.largest(suspects)
    return lax.while_loop(lambda carry: carry[1].max() != rules.NOWHERE, check_one, start)[0]
