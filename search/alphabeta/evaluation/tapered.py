"""A position's worth without search: White's terms less Black's, tapered by the pieces left."""

from board.chess.bitboards.bits import count, lowest
from board.chess.bitboards.compiler import compiled
from board.chess.bitboards.geometry import (
    BISHOP,
    BLACK,
    KING,
    KNIGHT,
    PAWN,
    QUEEN,
    ROOK,
    SIDE,
    WHITE,
)
from board.chess.bitboards.position import BitboardPosition, occupied_in, pieces
from board.chess.bitboards.structs import Array
from search.alphabeta.evaluation.features import (
    DARK,
    distance,
    pawn_terms,
    piece_terms,
    threat_terms,
)
from search.alphabeta.evaluation.terms import HALF_BITS, TEMPO

ROOK_FORCE, QUEEN_FORCE = 2, 4  # a knight or a bishop has 1
OPENING_FORCE = 24
LARGEST_EVALUATION = 20_000
DRAWISH_DIVISOR = 8
CORNERING = 10  # for each step of a bare king from the centre, or of the other king towards it


@compiled
def force(position: BitboardPosition, squares: int) -> int:
    kinds = position.kinds
    return (
        count(squares & (kinds[KNIGHT] | kinds[BISHOP]))
        + count(squares & kinds[ROOK]) * ROOK_FORCE
        + count(squares & kinds[QUEEN]) * QUEEN_FORCE
    )


@compiled
def balance(position: BitboardPosition, weights: Array) -> int:
    """For White. This is linear in the weights, which is what lets them be fitted."""
    white, white_attacks, white_checks = piece_terms(position, weights, WHITE)
    black, black_attacks, black_checks = piece_terms(position, weights, BLACK)
    white += pawn_terms(position, weights, WHITE, black_attacks)
    black += pawn_terms(position, weights, BLACK, white_attacks)
    white += threat_terms(position, weights, WHITE, white_attacks, black_attacks, white_checks)
    black += threat_terms(position, weights, BLACK, black_attacks, white_attacks, black_checks)
    return white - black + (weights[TEMPO] if position.turn == WHITE else -weights[TEMPO])


@compiled
def _convertible(position: BitboardPosition, leader: int, lead: int) -> int:
    """Correct a lead that is unlikely to win, or needs only to drive a bare king to the edge."""
    ours, theirs = position.colours[leader], position.colours[leader ^ 1]
    if not pieces(position, leader, PAWN):
        only_knights = ours & ~(position.kinds[KING] | position.kinds[KNIGHT]) == 0
        our_force = force(position, ours)
        is_slight = our_force - force(position, theirs) <= 1
        if is_slight or (only_knights and our_force == 2):
            return lead // DRAWISH_DIVISOR
    bishops = position.kinds[BISHOP]
    are_opposite = count(bishops & DARK) == count(bishops & ~DARK) == count(bishops & ours) == 1
    if are_opposite and force(position, ours | theirs) == 2:
        return lead // 2
    if count(theirs) > 1:
        return lead
    king = lowest(theirs)
    from_centre = (abs(king % SIDE * 2 - SIDE + 1) + abs(king // SIDE * 2 - SIDE + 1)) // 2
    closeness = SIDE - distance(king, lowest(pieces(position, leader, KING)))
    return lead + CORNERING * (2 * from_centre + closeness)


@compiled
def evaluate(position: BitboardPosition, weights: Array, tapering: bool) -> int:
    """For the player to move."""
    both = balance(position, weights)
    endgame = (both + (1 << HALF_BITS - 1)) >> HALF_BITS
    middlegame = both - (endgame << HALF_BITS)
    phase = min(force(position, occupied_in(position)), OPENING_FORCE)
    if not tapering:
        phase = OPENING_FORCE
    blend = middlegame * phase + endgame * (OPENING_FORCE - phase)
    leader = WHITE if blend > 0 or (blend == 0 and position.turn == WHITE) else BLACK
    lead = min(_convertible(position, leader, abs(blend) // OPENING_FORCE), LARGEST_EVALUATION)
    return lead if leader == position.turn else -lead
