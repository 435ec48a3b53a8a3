"""A network's view of a chess position, with the player to move on the first row.

AlphaZero has 119 planes, most of them for earlier boards. These hold the same rules' state, and add
what follows from the rules, and a small network would be slow to learn.

| "rich" | |
| 0 to 5, 6 to 11 | the mover's pawns, knights, bishops, rooks, queens, king; the opponent's |
| 12, 13 | rooks that may castle; the square of a legal capture en passant |
| 14, 15 | squares that the mover attacks, and that the opponent does |
| 16 | pieces that can move |
| 17, 18 | the position has occurred before; the share of the fifty moves that is gone |
| 19 | the rank, from -1 to 1 |

"attacks" has twelve more after plane 16, so that the last three are 29 to 31:

| 17 to 20, 21 to 24 | attacked by the mover's pawn, knight or bishop, rook, two pieces; likewise |
| 25 to 27 | where the mover's knight, bishop or rook would give check |
| 28 | the squares around the opponent's king |
"""

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, UInt8, UInt32

from board.chess.moves import BISHOP, CAPTURES, IS_DIAGONAL, KING, KNIGHT, PAWN, QUEEN, ROOK, Pieces
from board.chess.rules import QUIET_LIMIT, ChessPosition
from board.chess.squares import RANKS, Squares, moved, rays, spread, union
from board.chess.steps import DIRECTIONS, JUMPS
from board.fusion import materialise

PLANES = {"rich": 20, "attacks": 32}


class Packed(NamedTuple):
    """A position as the replay window holds it."""

    sets: UInt32[Array, "batch 2 sets"]
    counters: UInt8[Array, "batch 2"]


def pack(position: ChessPosition, attacks: bool) -> Packed:
    pieces = position.pieces
    sets = [
        pieces.kinds & pieces.own,
        pieces.kinds & ~pieces.own,
        jnp.stack([pieces.castling, pieces.en_passant]),
        position.attacked,
        union(position.moves)[None],
        *([_attacks(pieces)] if attacks else []),
    ]
    counters = position.repetitions.clip(max=1), position.quiet_moves.clip(max=QUIET_LIMIT)
    return Packed(jnp.concatenate(sets).T, jnp.stack(counters, axis=1).astype(jnp.uint8))


def _attacks(pieces: Pieces) -> Squares:
    own, other = sides = pieces.kinds & pieces.own, pieces.kinds & ~pieces.own
    lesser = [jnp.where(IS_DIAGONAL, side[BISHOP], side[ROOK]) for side in sides]
    sources = jnp.stack(jnp.broadcast_arrays(*lesser, own[QUEEN], other[QUEEN], other[KING]))
    seen = materialise(rays(*materialise((sources, ~union(pieces.kinds)))))
    sets = []
    for player, (side, captures) in enumerate(zip(sides, (CAPTURES, -CAPTURES), strict=True)):
        pawns, knights, sliding = (
            moved(side[PAWN], captures),
            moved(side[KNIGHT], JUMPS),
            seen[player],
        )
        king = union(moved(side[KING], DIRECTIONS))
        once = twice = jnp.zeros_like(king)
        for each in (*pawns, *knights, *(sliding | seen[2 + player]), king):
            once, twice = once | each, twice | once & each
        sets += [union(pawns), union(knights | sliding * IS_DIAGONAL), union(sliding[::2]), twice]
    checks = union(moved(other[KING], JUMPS)), union(seen[4, 1::2]), union(seen[4, ::2])
    return materialise(jnp.stack([*sets, *checks, union(moved(other[KING], DIRECTIONS))]))


def pieces_in(packed: Packed) -> Pieces:
    sets = jnp.asarray(packed.sets).T
    own, other = sets[:6], sets[6:12]
    return materialise(Pieces(own | other, union(own), castling=sets[12], en_passant=sets[13]))


def unpack(packed: Packed) -> Float[Array, "batch 8 8 planes"]:
    sets, counters = materialise(packed)
    batch = len(sets)
    shares = counters[:, None] / np.array([1, QUIET_LIMIT], np.float32)
    rank = (RANKS[:, None] / 3.5 - 1).astype(np.float32)
    rest = (jnp.broadcast_to(each, (batch, 64, each.shape[-1])) for each in (shares, rank))
    return jnp.concatenate([spread(sets), *rest], axis=2).reshape(batch, 8, 8, -1)
