"""A position, and playing a move in it.

A move is one integer: its origin, its target and the kind of piece that it promotes to, six bits
each. Castling is the king's move of two squares. Playing a move writes a new position and leaves
the old one alone, so nothing is ever taken back.
"""

import random

import chess
import numpy as np

from board.chess.bitboards.bits import EVERY_SQUARE, WIDTH, bit, lowest, signed, without_lowest
from board.chess.bitboards.compiler import compiled, inlined
from board.chess.bitboards.geometry import (
    BISHOP,
    BLACK,
    COLOURS,
    EMPTY,
    KINDS,
    KING,
    KING_ATTACKS,
    KNIGHT,
    KNIGHT_ATTACKS,
    PAWN,
    PAWN_ATTACKS,
    QUEEN,
    ROOK,
    SIDE,
    SQUARES,
    WHITE,
    bishop_attacks,
    bitboard,
    rook_attacks,
)
from board.chess.bitboards.structs import Array, Struct, copy, field

NO_MOVE = 0
NO_SQUARE = 0  # a1, where no pawn is ever taken en passant
SQUARE_BITS = 6
KINGSIDE_ROOK, QUEENSIDE_ROOK = 3, -4  # from the king's square


def _random_keys(name: str, *shape: int) -> Array:
    draw = random.Random(name).getrandbits
    return np.array([signed(draw(WIDTH)) for _ in np.ndindex(shape)]).reshape(shape)


def _castling_kept() -> Array:
    kept = np.full(SQUARES, EVERY_SQUARE)
    for king in (chess.E1, chess.E8):
        rooks = [king + KINGSIDE_ROOK, king + QUEENSIDE_ROOK]
        kept[[king, *rooks]] = [~bitboard(lost) for lost in (rooks, rooks[:1], rooks[1:])]
    return kept


PIECE_KEYS = _random_keys("pieces", len(COLOURS), KINDS, SQUARES)
CASTLING_KEYS = _random_keys("castling", SQUARES)
EN_PASSANT_KEYS = _random_keys("en passant", SQUARES) * (np.arange(SQUARES) != NO_SQUARE)
BLACK_KEY = int(_random_keys("turn", 1)[0])
CASTLING_KEPT = _castling_kept()  # after a move from or to each square


class BitboardPosition(Struct):
    """A chess position, as compiled code reads it."""

    kinds: Array = field(np.int64, KINDS)  # a bitboard for each kind of piece
    colours: Array = field(np.int64, len(COLOURS))
    kind_on: Array = field(np.int8, SQUARES)
    turn: int = field()
    castling: int = field()  # the rooks that still may
    en_passant: int = field()  # the square passed over, if a pawn attacks it
    clock: int = field()  # plies since a capture or a pawn's move
    checkers: int = field()
    key: int = field()  # Zobrist's: the exclusive-or of a random number for each fact above


@compiled
def move_of(origin: int, target: int, promotion: int) -> int:
    return origin | target << SQUARE_BITS | promotion << 2 * SQUARE_BITS


@compiled
def parts_of(move: int) -> tuple[int, int, int]:
    return move % SQUARES, (move >> SQUARE_BITS) % SQUARES, move >> 2 * SQUARE_BITS


@compiled
def occupied_in(position: BitboardPosition) -> int:
    return position.colours[WHITE] | position.colours[BLACK]


@compiled
def pieces(position: BitboardPosition, colour: int, kind: int) -> int:
    return position.colours[colour] & position.kinds[kind]


@inlined
def attackers(position: BitboardPosition, square: int, colour: int, occupied: int) -> int:
    """Find the pieces of a colour that would attack a square if only `occupied` were in the way."""
    kinds = position.kinds
    return position.colours[colour] & (
        PAWN_ATTACKS[colour ^ 1, square] & kinds[PAWN]
        | KNIGHT_ATTACKS[square] & kinds[KNIGHT]
        | KING_ATTACKS[square] & kinds[KING]
        | bishop_attacks(square, occupied) & (kinds[BISHOP] | kinds[QUEEN])
        | rook_attacks(square, occupied) & (kinds[ROOK] | kinds[QUEEN])
    )


@compiled
def checkers_of(position: BitboardPosition, colour: int) -> int:
    king = lowest(pieces(position, colour, KING))
    return attackers(position, king, colour ^ 1, occupied_in(position))


@compiled
def toggle(position: BitboardPosition, colour: int, kind: int, square: int) -> None:
    """Put a piece on an empty square, or take it off again."""
    position.kinds[kind] ^= bit(square)
    position.colours[colour] ^= bit(square)
    position.kind_on[square] ^= kind
    position.key ^= PIECE_KEYS[colour, kind, square]


@compiled
def pass_turn(position: BitboardPosition, after: BitboardPosition) -> None:
    copy(position, after)
    after.turn ^= 1
    after.key ^= BLACK_KEY ^ EN_PASSANT_KEYS[position.en_passant]
    after.en_passant, after.clock = NO_SQUARE, 0


@compiled
def play(position: BitboardPosition, move: int, after: BitboardPosition) -> None:
    """The move must be legal."""
    origin, target, promotion = parts_of(move)
    us, them = position.turn, position.turn ^ 1
    kind, captured = position.kind_on[origin], position.kind_on[target]
    pass_turn(position, after)
    if captured != EMPTY:
        toggle(after, them, captured, target)
    elif kind != PAWN:
        after.clock = position.clock + 1
    toggle(after, us, kind, origin)
    toggle(after, us, promotion if promotion else kind, target)

    midway = (origin + target) // 2
    if kind == PAWN and abs(target - origin) == 2 * SIDE:
        if PAWN_ATTACKS[us, midway] & pieces(position, them, PAWN):
            after.en_passant = midway
            after.key ^= EN_PASSANT_KEYS[midway]
    elif kind == PAWN and target == position.en_passant != NO_SQUARE:
        toggle(after, them, PAWN, target ^ SIDE)
    elif kind == KING and abs(target - origin) == 2:
        toggle(after, us, ROOK, origin + (KINGSIDE_ROOK if target > origin else QUEENSIDE_ROOK))
        toggle(after, us, ROOK, midway)

    after.castling &= CASTLING_KEPT[origin] & CASTLING_KEPT[target]
    lost = position.castling ^ after.castling
    while lost:
        after.key ^= CASTLING_KEYS[lowest(lost)]
        lost = without_lowest(lost)
    after.checkers = checkers_of(after, them)
