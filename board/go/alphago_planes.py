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

What a move does is found by making it: each position becomes a lane for every point. That is exact
and short, but costs as much as a small network.
"""

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Float, UInt8

from board.fusion import materialise
from board.go import ladders, playouts, rules
from board.go.rules import Position

WIDTHS = (3, 8, 8, 8, 8, 8, 1, 1, 1, 1, 1, 1)
PLANES = sum(WIDTHS)
MOST = 8


class Packed(NamedTuple):
    counts: UInt8[Array, "batch size size features"]  # 0 for none of a feature's planes


def pack(position: Position) -> Packed:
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


def _consequences(position: Position) -> list[Array]:
    size, _, batch = shape = position.chains.shape
    points, lanes = np.divmod(np.arange(size * size * batch, dtype=np.int32), batch)
    before, is_legal = (
        ladders.lanes_of(position, jnp.asarray(lanes)),
        rules.playable(position).ravel(),
    )
    after = materialise(rules.step(before, jnp.where(is_legal, points, size * size)))
    sign, here = rules.own_sign(before), jnp.asarray(points)

    captured = rules.total(((before.chains * sign < 0) & (after.chains == 0)).astype(jnp.int16))
    length = rules.total((after.chains == ladders.at(after.chains, here)).astype(jnp.int16))
    liberties = ladders.at(after.liberties, here)

    rows, columns = np.divmod(points, size)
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
    return [(each * is_legal).reshape(shape) for each in found]
