"""A network's input for Go, from the view of the player to move.

A position is first packed into 16 bits a point and a few numbers. That is what the replay window
holds. Each bit then becomes a plane, and each number a plane that is constant.

"agz", AlphaGo Zero's 17 planes:
    0-15   own stones, then the opponent's, now and at each of the 7 moves before
    16     1 if Black is to move

"rich", 16 planes:
    0-1    own stones, the opponent's
    2-7    own stones with 1, 2 and 3 liberties, then the opponent's
    8-10   the last three moves, newest first
    11     empty points that are barred, by ko or as suicide
    12     1 everywhere, which shows the padded convolutions where the edge is
    13     1 if Black is to move
    14     the komi in the mover's favour, over KOMI_SCALE
    15     1 if a pass would end the game
"""

from functools import reduce
from operator import or_
from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, UInt16

from board.fusion import materialise
from board.go import rules
from board.go.alphago import planes as alphago_planes
from board.go.rules import GoPosition

PLANES = {"agz": 17, "rich": 16, "alphago": alphago_planes.PLANES}
PAST_BOARDS = 8
KOMI_SCALE = 15.0
RICH_BLACK_TO_PLAY = 13
RICH_LOCAL = (0, 1, 2, 5, 8)  # stones, those in atari, and the last move


class KomiPlane(NamedTuple):
    """A constant plane that holds the points given to the player to move, over `scale`."""

    plane: int
    scale: float


RICH_KOMI = KomiPlane(14, KOMI_SCALE)


class Packed(NamedTuple):
    """A position as the replay window holds it."""

    bits: UInt16[Array, "batch size size"]
    numbers: Float[Array, "batch numbers"]


def _packed(marks: list[Array], numbers: list[Array]) -> Packed:
    bits = reduce(or_, [mark.astype(jnp.uint16) << bit for bit, mark in enumerate(marks)])
    # Keep the transposition a pass of its own, between two that are vectorised.
    bits = materialise(jnp.moveaxis(materialise(bits), -1, 0))
    return Packed(bits, materialise(jnp.stack(numbers, axis=1, dtype=jnp.float32)))


def pack_agz(position: GoPosition) -> Packed:
    assert position.past_stones is not None
    is_black = position.to_play == 0
    black, white = position.past_stones
    sides = jnp.where(is_black, black, white), jnp.where(is_black, white, black)
    return _packed([(side >> age) & 1 for age in range(PAST_BOARDS) for side in sides], [is_black])


def pack_rich(position: GoPosition) -> Packed:
    sign = rules.own_sign(position)
    sides = [position.chains * sign > 0, position.chains * sign < 0]
    points = rules.point_actions(position.chains.shape[0])
    marks = [
        *sides,
        *(side & (position.liberties == count) for side in sides for count in (1, 2, 3)),
        *(points == move.astype(jnp.int16) for move in position.recent_moves),
        (position.chains == rules.EMPTY) & ~rules.playable(position),
    ]
    pass_ends = (position.passes > 0) | (position.moves + 1 >= position.move_limit)
    komi = -sign * position.komi / KOMI_SCALE
    return _packed(marks, [jnp.ones_like(komi), position.to_play == 0, komi, pass_ends])


def unpack(packed: Packed, planes: int) -> Float[Array, "batch size size planes"]:
    batch, size, _ = packed.bits.shape
    marks = planes - packed.numbers.shape[1]
    # Each board is one long row here, because a point's planes are too few to vectorise well.
    plane = np.tile(np.arange(planes), size * size)
    bits = materialise(jnp.broadcast_to(packed.bits[..., None], (batch, size, size, planes)))
    masked = bits.reshape(batch, -1).astype(jnp.int32) & np.int32(1 << plane)
    rows = masked * np.float32(0.5**plane)
    for index, number in enumerate(packed.numbers.T, start=marks):
        rows += number[:, None] * np.float32(plane == index)
    return materialise(rows).reshape(bits.shape)
