"""Generating the legal moves, and no others.

In check, a piece must take the checker or block it. A pinned piece must stay on its king's ray.
Only the king's moves and captures en passant are tested one by one.
"""

import numpy as np

from board.chess.bitboards.bits import EVERY_SQUARE, bit, count, lowest, without_lowest
from board.chess.bitboards.compiler import compiled
from board.chess.bitboards.geometry import (
    BACK_RANKS,
    BETWEEN,
    BISHOP,
    EMPTY,
    KING,
    KING_ATTACKS,
    KNIGHT,
    PAWN,
    PAWN_ATTACKS,
    QUEEN,
    RANKS,
    RAY_THROUGH,
    ROOK,
    SIDE,
    attacks,
    bishop_attacks,
    forward,
    rook_attacks,
)
from board.chess.bitboards.position import (
    NO_SQUARE,
    BitboardPosition,
    attackers,
    move_of,
    occupied_in,
    pieces,
)
from board.chess.bitboards.structs import Array, Struct, field

MOST_PIECES = 16  # of one colour
MOST_QUEEN_MOVES = 27
MOST_MOVES = MOST_PIECES * MOST_QUEEN_MOVES  # a game can reach 218, and a composed position more
THIRD_RANKS = RANKS[[2, -3]]  # for each colour


class MoveList(Struct):
    """A list of packed moves."""

    length: int = field()
    moves: Array = field(np.int32, MOST_MOVES)


@compiled
def _add(found: MoveList, origin: int, targets: int, promotion: int) -> None:
    while targets:
        found.moves[found.length] = move_of(origin, lowest(targets), promotion)
        found.length += 1
        targets = without_lowest(targets)


@compiled
def _pinned(position: BitboardPosition, king: int) -> int:
    kinds, theirs = position.kinds, position.colours[position.turn ^ 1]
    pinners = theirs & (
        bishop_attacks(king, theirs) & (kinds[BISHOP] | kinds[QUEEN])
        | rook_attacks(king, theirs) & (kinds[ROOK] | kinds[QUEEN])
    )
    pinned = 0
    while pinners:
        shields = BETWEEN[king, lowest(pinners)] & position.colours[position.turn]
        if count(shields) == 1:
            pinned |= shields
        pinners = without_lowest(pinners)
    return pinned


@compiled
def _king_targets(position: BitboardPosition, king: int, wanted: int) -> int:
    them, others = position.turn ^ 1, occupied_in(position) ^ bit(king)
    safe, steps = 0, KING_ATTACKS[king] & wanted
    while steps:
        if not attackers(position, lowest(steps), them, others):
            safe |= bit(lowest(steps))
        steps = without_lowest(steps)
    rooks = 0 if position.checkers else position.castling & position.colours[position.turn]
    while rooks:
        step = 1 if lowest(rooks) > king else -1
        is_clear = safe & bit(king + step) and not BETWEEN[king, lowest(rooks)] & others
        if is_clear and not attackers(position, king + 2 * step, them, others):
            safe |= bit(king + 2 * step)
        rooks = without_lowest(rooks)
    return safe


@compiled
def _add_en_passant(position: BitboardPosition, king: int, found: MoveList) -> None:
    """Two pawns leave their squares at once, which can uncover the king without any pin."""
    them, target = position.turn ^ 1, position.en_passant
    takers = PAWN_ATTACKS[them, target] & pieces(position, position.turn, PAWN)
    while takers:
        occupied = occupied_in(position) ^ bit(lowest(takers)) ^ bit(target ^ SIDE) | bit(target)
        if not attackers(position, king, them, occupied) & occupied:
            _add(found, lowest(takers), bit(target), EMPTY)
        takers = without_lowest(takers)


@compiled
def generate(position: BitboardPosition, found: MoveList, only_noisy: bool) -> None:
    """List the legal moves. The noisy ones are captures and promotions to a queen."""
    us, occupied = position.turn, occupied_in(position)
    ours, theirs = position.colours[us], position.colours[us ^ 1]
    king = lowest(pieces(position, us, KING))
    wanted = theirs if only_noisy else ~ours
    found.length = 0

    answers = EVERY_SQUARE
    if position.checkers:
        is_double = count(position.checkers) > 1
        answers = 0 if is_double else position.checkers | BETWEEN[king, lowest(position.checkers)]
    pinned, movers = _pinned(position, king), ours ^ bit(king)
    while movers:
        origin, movers = lowest(movers), without_lowest(movers)
        allowed = answers & RAY_THROUGH[king, origin] if pinned & bit(origin) else answers
        kind = position.kind_on[origin]
        if kind != PAWN:
            _add(found, origin, attacks(kind, origin, occupied) & wanted & allowed, EMPTY)
            continue
        pushes = forward(bit(origin), us) & ~occupied
        pushes |= forward(pushes & THIRD_RANKS[us], us) & ~occupied
        targets = (pushes | PAWN_ATTACKS[us, origin] & theirs) & allowed
        if targets & BACK_RANKS:
            for promotion in range(QUEEN if only_noisy else KNIGHT, QUEEN + 1):
                _add(found, origin, targets, promotion)
        else:
            _add(found, origin, targets & wanted, EMPTY)

    if position.en_passant != NO_SQUARE:
        _add_en_passant(position, king, found)
    _add(found, king, _king_targets(position, king, wanted), EMPTY)
