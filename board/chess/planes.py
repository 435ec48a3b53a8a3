"""A network's view of a chess position: 20 planes, with the player to move on the first row.

AlphaZero has 119, most of them for earlier boards. These hold the same rules' state, and add what
the move generator has found out anyway and a small network would be slow to learn.

| planes | |
| 0 to 5, 6 to 11 | the mover's pawns, knights, bishops, rooks, queens, king; the opponent's |
| 12, 13 | rooks that may castle; the square of a legal capture en passant |
| 14, 15 | squares that the mover attacks, and that the opponent does |
| 16 | pieces that can move |
| 17, 18 | the position has occurred before; the share of the fifty moves that is gone |
| 19 | the rank, from -1 to 1 |
"""

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, UInt8, UInt32

from board.chess.rules import QUIET_LIMIT, Position
from board.chess.squares import RANKS, spread, union
from board.fusion import materialise

PLANES = 20


class Packed(NamedTuple):
    """A position as the replay window holds it."""

    sets: UInt32[Array, "batch 2 17"]
    counters: UInt8[Array, "batch 2"]


def pack(position: Position) -> Packed:
    pieces = position.pieces
    sets = [
        pieces.kinds & pieces.own,
        pieces.kinds & ~pieces.own,
        jnp.stack([pieces.castling, pieces.en_passant]),
        position.attacked,
        union(position.moves)[None],
    ]
    counters = position.repetitions.clip(max=1), position.quiet_moves.clip(max=QUIET_LIMIT)
    return Packed(jnp.concatenate(sets).T, jnp.stack(counters, axis=1).astype(jnp.uint8))


def unpack(packed: Packed) -> Float[Array, "batch 8 8 planes"]:
    sets, counters = materialise(packed)
    batch = len(sets)
    shares = counters[:, None] / np.array([1, QUIET_LIMIT], np.float32)
    rank = (RANKS[:, None] / 3.5 - 1).astype(np.float32)
    rest = (jnp.broadcast_to(each, (batch, 64, each.shape[-1])) for each in (shares, rank))
    return jnp.concatenate([spread(sets), *rest], axis=2).reshape(batch, 8, 8, PLANES)
