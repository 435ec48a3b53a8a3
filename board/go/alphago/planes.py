"""AlphaGo's 49 planes, as the player to move sees them. A count has 8: the last is "or more".

    0-2    own stones, the opponent's, empty points
    3-10   turns since the stone was played, from 1
    11-18  its chain's liberties, from 1
    19-26  stones that a move here captures, from 0
    27-34  stones that it leaves in self-atari, from 1
    35-42  its chain's liberties afterwards, from 1
    43-45  it catches a chain in a ladder; it escapes one; it is sensible
    46     1 everywhere
    47     1 if a pass would end the game, where AlphaGo had zeros
    48     1 if Black is to move

What a move does is found by making it, in a lane of its own. That is exact and short, but slow, so
it is done only for the moves that join a chain or attack a weak one.
"""

from functools import reduce
from operator import or_
from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Float, Int, UInt8

from board.fusion import materialise
from board.go import playouts, rules
from board.go.alphago import ladders
from board.go.rules import EMPTY, OFF_BOARD, GoPosition

WIDTHS = (3, 8, 8, 8, 8, 8, 1, 1, 1, 1, 1, 1)
PLANES = sum(WIDTHS)
MOST = 8
MOVES = 128  # made at once


class Packed(NamedTuple):
    """A position as the replay window holds it."""

    counts: UInt8[Array, "batch size size features"]  # 0 for none of a feature's planes


def pack(position: GoPosition) -> Packed:
    assert position.past_stones is not None
    stones = position.chains * rules.own_sign(position)
    standing = jnp.where(position.chains > 0, position.past_stones[0], position.past_stones[1])
    age = lax.population_count(standing & ~(standing + 1))  # the run of ones at the low end
    pass_ends = (position.passes > 0) | (position.moves + 1 >= position.move_limit)
    features: list[Array | bool] = [
        jnp.select([stones > 0, stones < 0], [1, 2], 3),
        age,
        position.liberties,
        *_consequences(position._replace(past_stones=None)),
        playouts.sensible(position),
        *(True, pass_ends, position.to_play == 0),
    ]
    counts = [jnp.broadcast_to(jnp.minimum(each, MOST), stones.shape) for each in features]
    return Packed(jnp.moveaxis(materialise(jnp.stack(counts, axis=2, dtype=jnp.uint8)), -1, 0))


def unpack(packed: Packed) -> Float[Array, "batch size size planes"]:
    counts = jnp.asarray(packed.counts)
    planes = [counts[..., n, None] == np.arange(1, 1 + width) for n, width in enumerate(WIDTHS)]
    return materialise(jnp.concatenate(planes, axis=-1, dtype=jnp.float32))


def _consequences(position: GoPosition) -> list[Array]:
    """For a move at each point, give the five features that `_made` does."""
    stones, is_legal = position.chains * rules.own_sign(position), rules.playable(position)
    room = sum((each == EMPTY).astype(jnp.int16) for each in rules.neighbours(stones, OFF_BOARD))
    never = jnp.zeros_like(stones)
    alone = jnp.stack([never + 1, room == 1, room, never, never]) * is_legal
    matters = (stones > 0) | ((stones < 0) & (position.liberties <= 2))
    chosen = is_legal & reduce(or_, rules.neighbours(matters, False))
    count, batch = chosen.size, chosen.shape[-1]
    (places,) = jnp.nonzero(chosen.ravel(), size=count + MOVES, fill_value=count)

    def make_some(turn: Array, found: Array) -> Array:
        some = lax.dynamic_slice(places, (turn * MOVES,), (MOVES,))  # beyond the last, a pass
        made = _made(ladders.lanes_of(position, some % batch), some // batch)
        return found.at[:, some].set(made, mode="drop")

    turns = (chosen.sum() + MOVES - 1) // MOVES
    found = lax.fori_loop(0, turns, make_some, alone.reshape(len(alone), -1))
    return list(found.reshape(alone.shape))


def _made(before: GoPosition, here: Int[Array, " batch"]) -> Int[Array, "features batch"]:
    """Return 1 + its captures, its self-atari, its liberties, and what it does in a ladder."""
    size, sign = len(before.chains), rules.own_sign(before)
    after, is_legal = materialise(rules.step(before, here)), here < size * size

    captured = rules.total(((before.chains * sign < 0) & (after.chains == 0)).astype(jnp.int16))
    length = rules.total((after.chains == ladders.at(after.chains, here)).astype(jnp.int16))
    liberties = ladders.at(after.liberties, here)

    rows, columns = jnp.divmod(here, size)
    nearby = jnp.stack(
        [
            (rows + down).clip(0, size - 1) * size + (columns + right).clip(0, size - 1)
            for down, right in ((-1, 0), (1, 0), (0, -1), (0, 1))
        ]
    )  # beyond the edge it is the point itself, which was empty
    sides, had = (
        jnp.stack([ladders.at(board, each) for each in nearby])
        for board in (before.chains * sign, before.liberties)
    )
    flees = is_legal & ((sides > 0) & (had == 1)).any(axis=0)
    asked = jnp.vstack([is_legal & (sides < 0) & (had == 2), flees & (liberties == 2)])
    caught = ladders.caught(after, jnp.vstack([nearby, here]), asked)
    escapes = flees & (liberties >= 2) & ~caught[-1]
    found = 1 + captured, length * (liberties == 1), liberties, caught[:-1].any(axis=0), escapes
    return jnp.stack(found, dtype=jnp.int16)
