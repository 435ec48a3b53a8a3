"""What one side has in its favour: a sum of weights, each times how often its term applies."""

import numpy as np

from board.chess.bitboards.bits import bit, count, lowest, without_lowest
from board.chess.bitboards.compiler import compiled
from board.chess.bitboards.geometry import (
    ABOVE,
    ALONG_FILE,
    BELOW,
    BISHOP,
    FILES,
    KING,
    KING_ATTACKS,
    KNIGHT,
    KNIGHT_ATTACKS,
    MIRROR_RANK,
    PAWN,
    PAWN_ATTACKS,
    QUEEN,
    ROOK,
    SIDE,
    SQUARES,
    attacks,
    beside,
    bishop_attacks,
    bitboard,
    forward,
    rook_attacks,
)
from board.chess.bitboards.position import BitboardPosition, occupied_in, pieces
from board.chess.bitboards.structs import Array
from search.alphabeta.evaluation import terms

AHEAD = np.array([ABOVE[ALONG_FILE], BELOW[ALONG_FILE]])  # by colour, then square
DARK = bitboard(square for square in range(SQUARES) if (square + square // SIDE) % 2 == 0)
FEW_MOVES = 4
HOME_RANKS = 2  # a passed pawn has not yet come far until it is beyond this rank


@compiled
def distance(one: int, other: int) -> int:
    return max(abs(one % SIDE - other % SIDE), abs(one // SIDE - other // SIDE))


@compiled
def _rank(square: int, colour: int) -> int:
    return (square ^ colour * MIRROR_RANK) // SIDE


@compiled
def _placement(weights: Array, kind: int, square: int, colour: int) -> int:
    from_edge = min(square % SIDE, SIDE - 1 - square % SIDE)
    return (
        weights[terms.MATERIAL + kind]
        + weights[terms.RANK + kind * SIDE + _rank(square, colour)]
        + weights[terms.FILE + kind * terms.WING + from_edge]
    )


@compiled
def piece_terms(position: BitboardPosition, weights: Array, us: int) -> tuple[int, int, int]:
    """Also return the squares that we attack, king aside, and those where we could give check."""
    occupied, kinds, theirs = occupied_in(position), position.kinds, position.colours[us ^ 1]
    our_pawns, their_pawns = pieces(position, us, PAWN), theirs & kinds[PAWN]
    their_king = lowest(theirs & kinds[KING])
    guarded = beside(forward(our_pawns, us))
    reachable = ~(our_pawns | beside(forward(their_pawns, us ^ 1)))
    total = weights[terms.PAWN_THREAT] * count(guarded & theirs & ~their_pawns)
    pushed = forward(our_pawns, us) & ~occupied & reachable
    total += weights[terms.PUSH_THREAT] * count(beside(forward(pushed, us)) & theirs & ~their_pawns)
    attacked, checks, besiegers, siege = guarded, 0, 0, 0
    beside_king = KING_ATTACKS[their_king]
    diagonals, straights = bishop_attacks(their_king, occupied), rook_attacks(their_king, occupied)

    for kind in range(KNIGHT, KING + 1):
        remaining = pieces(position, us, kind)
        greater = 0 if kind >= QUEEN else kinds[QUEEN] | (kinds[ROOK] if kind < ROOK else 0)
        checking = (diagonals if kind != ROOK else 0) | (straights if kind != BISHOP else 0)
        checking = KNIGHT_ATTACKS[their_king] if kind == KNIGHT else checking
        while remaining:
            square, remaining = lowest(remaining), without_lowest(remaining)
            total += _placement(weights, kind, square, us)
            file = FILES[square % SIDE]
            if not file & our_pawns:
                term = terms.HALF_OPEN_FILE if file & their_pawns else terms.OPEN_FILE
                total += weights[term + kind]
            if kind == KING:
                break
            targets = attacks(kind, square, occupied)
            attacked |= targets
            mobility = count(targets & reachable)
            total += weights[terms.MOBILITY + kind] * mobility
            total += weights[terms.CRAMPED + kind] * max(FEW_MOVES - mobility, 0)
            total += weights[terms.LESSER_THREAT] * count(targets & theirs & greater)
            if guarded & bit(square) and not beside(AHEAD[us, square]) & their_pawns:
                total += weights[terms.OUTPOST + kind]
            if kind == BISHOP:
                its_colour = DARK if DARK & bit(square) else ~DARK
                total += weights[terms.BISHOP_PAWNS] * count(our_pawns & its_colour)
            pressure = count(targets & beside_king)
            total += weights[terms.KING_PRESSURE + kind] * pressure
            total += weights[terms.KING_DISTANCE + kind] * (
                distance(square, their_king) - SIDE // 2
            )
            besiegers, siege = besiegers + (pressure > 0), siege + pressure
            checks |= targets & checking

    if count(pieces(position, us, BISHOP)) > 1:
        total += weights[terms.BISHOP_PAIR]
    if pieces(position, us, QUEEN):
        total += weights[terms.KING_ATTACKERS + min(besiegers, terms.MOST_ATTACKERS)]
        total += weights[terms.KING_SIEGE] * besiegers * siege
        total += weights[terms.KING_EXPOSURE] * count((diagonals | straights) & ~occupied)
    return total, attacked, checks & ~position.colours[us]


@compiled
def pawn_terms(position: BitboardPosition, weights: Array, us: int, attacked_by_them: int) -> int:
    ours, theirs = pieces(position, us, PAWN), pieces(position, us ^ 1, PAWN)
    our_king, their_king = pieces(position, us, KING), pieces(position, us ^ 1, KING)
    shelter = forward(our_king | beside(our_king), us)
    total = weights[terms.SHELTER] * count(ours & shelter)
    total += weights[terms.SHELTER + 1] * count(ours & forward(shelter, us))
    near = forward(forward(their_king | beside(their_king), us ^ 1), us ^ 1)
    total += weights[terms.STORM] * count(ours & (near | forward(near, us ^ 1)))

    remaining = ours
    while remaining:
        square, remaining = lowest(remaining), without_lowest(remaining)
        rank, ahead = _rank(square, us), AHEAD[us, square]
        total += _placement(weights, PAWN, square, us)
        total += weights[terms.ISOLATED] * (beside(FILES[square % SIDE]) & ours == 0)
        total += weights[terms.SUPPORTED + rank] * (PAWN_ATTACKS[us ^ 1, square] & ours != 0)
        total += weights[terms.ABREAST + rank] * (beside(bit(square)) & ours != 0)
        if ahead & ours:
            total += weights[terms.DOUBLED]
        elif not (ahead | beside(ahead)) & theirs:
            step, progress = lowest(forward(bit(square), us)), max(rank - HOME_RANKS, 0)
            total += weights[terms.PASSED + rank]
            total += weights[terms.PASSED_OWN_KING] * progress * distance(step, lowest(our_king))
            total += (
                weights[terms.PASSED_OTHER_KING] * progress * distance(step, lowest(their_king))
            )
            if not bit(step) & (occupied_in(position) | attacked_by_them):
                total += weights[terms.PASSED_FREE + rank]
    return total


@compiled
def threat_terms(
    position: BitboardPosition, weights: Array, us: int, attacked: int, defended: int, checks: int
) -> int:
    """`attacked` and `defended` leave out the kings."""
    ours = KING_ATTACKS[lowest(pieces(position, us, KING))]
    theirs = KING_ATTACKS[lowest(pieces(position, us ^ 1, KING))]
    unopposed = (attacked | ours) & ~(defended | theirs)
    total = weights[terms.HANGING] * count(position.colours[us ^ 1] & unopposed)
    total += weights[terms.KING_HOLES] * count(theirs & attacked & ~defended)
    if checks & unopposed:
        total += weights[terms.SAFE_CHECKS + (count(checks & unopposed) > 1)]
    return total
