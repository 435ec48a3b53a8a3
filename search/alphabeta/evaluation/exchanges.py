"""Static exchange evaluation: what a move wins if both sides go on capturing on its square."""

import numpy as np

from board.chess.bitboards.bits import bit, lowest
from board.chess.bitboards.compiler import compiled, inlined
from board.chess.bitboards.geometry import EMPTY, PAWN
from board.chess.bitboards.position import (
    NO_SQUARE,
    BitboardPosition,
    attackers,
    occupied_in,
    parts_of,
)

WORTH = np.array([0, 100, 300, 300, 500, 900, 10_000])  # by kind: the beginner's count


@inlined
def gain(position: BitboardPosition, move: int) -> int:
    """What a move captures and promotes to. It is quiet if that is nothing."""
    origin, target, promotion = parts_of(move)
    if target == position.en_passant != NO_SQUARE and position.kind_on[origin] == PAWN:
        return WORTH[PAWN]
    promoted = WORTH[promotion] - WORTH[PAWN] if promotion != EMPTY else 0
    return WORTH[position.kind_on[target]] + promoted


@compiled
def loses_more_than(position: BitboardPosition, move: int, allowance: int) -> bool:
    """Each side captures with its least piece, and stops when it is content. Pins are ignored."""
    origin, target, promotion = parts_of(move)
    exposed = promotion if promotion != EMPTY else position.kind_on[origin]
    occupied, capturer = occupied_in(position) ^ bit(origin), position.turn
    surplus = gain(position, move) + allowance  # the last capturer is content unless negative
    while 0 <= surplus < WORTH[exposed]:
        takers = attackers(position, target, capturer ^ 1, occupied) & occupied
        if not takers:
            break
        capturer, surplus, exposed = capturer ^ 1, WORTH[exposed] - surplus - 1, PAWN
        while not takers & position.kinds[exposed]:
            exposed += 1
        occupied ^= bit(lowest(takers & position.kinds[exposed]))
    return (surplus >= 0) != (capturer == position.turn)
