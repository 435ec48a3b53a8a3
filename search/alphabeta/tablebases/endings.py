"""Where a position of three or four pieces is in the tablebases, and what they say of it.

Kings aside, the side with the better pieces is treated as White, and
the board is mirrored until that side's king is on files a to d, and without pawns on ranks 1 to 4.
The index is then made of that king's square, the turn, the other king's square and the rest's.

An entry is one byte: 0 for a draw, or else one more than the plies to mate. So it is odd where the
player to move loses, and even where that player wins. Castling and en passant have no entries.
"""

from board.chess.bitboards.bits import count, highest, lowest
from board.chess.bitboards.compiler import compiled
from board.chess.bitboards.geometry import (
    BLACK,
    KINDS,
    KING,
    MIRROR_FILE,
    MIRROR_RANK,
    PAWN,
    SIDE,
    SQUARES,
    WHITE,
)
from board.chess.bitboards.position import NO_SQUARE, BitboardPosition, occupied_in, pieces
from board.chess.bitboards.structs import Array
from search.alphabeta.state import DRAW, INFINITY, MATE

MOST_MEN = 2
HALF = SIDE // 2
DRAWN = 0
ABSENT = -1
NOT_FOUND = INFINITY
MATERIALS = KINDS, 2 * KINDS  # the best piece's kind; the other's, plus KINDS if it is an opponent


@compiled
def locate(position: BitboardPosition) -> tuple[int, int, int]:
    """Return the two numbers that name the material, and the index. There must be a third piece."""
    others = occupied_in(position) ^ position.kinds[KING]
    first, second = lowest(others), highest(others)
    is_black = position.colours[BLACK]
    first_rank = 2 * position.kind_on[first] - (is_black >> first & 1)
    if 2 * position.kind_on[second] - (is_black >> second & 1) > first_rank:
        first, second = second, first
    strong = is_black >> first & 1

    king = lowest(pieces(position, strong, KING))
    mirror = MIRROR_FILE if king % SIDE >= HALF else 0
    if strong != WHITE if position.kinds[PAWN] else king // SIDE >= HALF:
        mirror ^= MIRROR_RANK
    king, other_king = king ^ mirror, lowest(pieces(position, strong ^ 1, KING)) ^ mirror
    index = ((king // SIDE * HALF + king % SIDE) * 2 + (position.turn ^ strong)) * SQUARES
    index = (index + other_king) * SQUARES
    kind = position.kind_on[first]
    if first == second:
        return kind, 0, index + (first ^ mirror)

    other = position.kind_on[second] + KINDS * ((is_black >> second & 1) ^ strong)
    first, second = first ^ mirror, second ^ mirror
    if other == kind and first > second:  # two alike have one entry, not two
        first, second = second, first
    return kind, other, (index + first) * SQUARES + second


@compiled
def entry_for(endings: Array, starts: Array, position: BitboardPosition) -> int:
    if occupied_in(position) == position.kinds[KING]:
        return DRAWN
    kind, other, index = locate(position)
    return ABSENT if starts[kind, other] == ABSENT else endings[starts[kind, other] + index]


@compiled
def probe(endings: Array, starts: Array, position: BitboardPosition, ply: int) -> int:
    """Return the position's score, or NOT_FOUND."""
    if len(endings) == 0 or count(occupied_in(position) ^ position.kinds[KING]) > MOST_MEN:
        return NOT_FOUND
    if position.castling or position.en_passant != NO_SQUARE:
        return NOT_FOUND
    entry = entry_for(endings, starts, position)
    if entry <= DRAWN:
        return DRAW if entry == DRAWN else NOT_FOUND
    score = MATE - ply - (entry - 1)
    return -score if entry % 2 else score
