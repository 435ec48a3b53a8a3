"""The board's lines, and the squares that each piece attacks."""

from collections.abc import Iterable

import numpy as np

from board.chess.bitboards.bits import bit, highest, shift_down, signed, subtract
from board.chess.bitboards.compiler import compiled, inlined
from board.chess.bitboards.structs import Array

WHITE, BLACK = COLOURS = range(2)
EMPTY, PAWN, KNIGHT, BISHOP, ROOK, QUEEN, KING = range(7)  # numbered as python-chess does
KINDS = KING + 1
SIDE = 8
SQUARES = SIDE * SIDE
MIRROR_FILE, MIRROR_RANK = 7, 56  # exclusive-or a square with these

Step = tuple[int, int]  # in files and ranks
ALONG_RANK, ALONG_FILE, DIAGONAL, ANTIDIAGONAL = range(4)
UPWARD = (1, 0), (0, 1), (1, 1), (-1, 1)  # along each of those, to higher squares
DOWNWARD = tuple((-files, -ranks) for files, ranks in UPWARD)
JUMPS = (1, 2), (2, 1), (2, -1), (1, -2), (-1, -2), (-2, -1), (-2, 1), (-1, 2)


def bitboard(squares: Iterable[int]) -> int:
    return signed(sum(1 << square for square in set(squares)))


def _ray(square: int, step: Step) -> list[int]:
    file, rank = square % SIDE + step[0], square // SIDE + step[1]
    if 0 <= file < SIDE and 0 <= rank < SIDE:
        return [rank * SIDE + file, *_ray(rank * SIDE + file, step)]
    return []


def _reach(steps: Iterable[Step], distance: int) -> list[int]:
    return [
        bitboard(target for step in steps for target in _ray(square, step)[:distance])
        for square in range(SQUARES)
    ]


def _alignments() -> tuple[Array, Array]:
    between, rays = np.zeros((2, SQUARES, SQUARES), np.int64)
    for square in range(SQUARES):
        for step in UPWARD + DOWNWARD:
            ray = _ray(square, step)
            for distance, target in enumerate(ray):
                between[square, target] = bitboard(ray[:distance])
                rays[square, target] = bitboard(ray)
    return between, rays


FILES = np.array([bitboard(range(file, SQUARES, SIDE)) for file in range(SIDE)])
RANKS = np.array([bitboard(range(rank * SIDE, (rank + 1) * SIDE)) for rank in range(SIDE)])
FILE_A, FILE_H = int(FILES[0]), int(FILES[-1])
BACK_RANKS = int(RANKS[0] | RANKS[-1])
KNIGHT_ATTACKS = np.array(_reach(JUMPS, 1))
KING_ATTACKS = np.array(_reach(UPWARD + DOWNWARD, 1))
PAWN_ATTACKS = np.array([_reach([(-1, ahead), (1, ahead)], 1) for ahead in (1, -1)])
ABOVE = np.array([_reach([step], SIDE) for step in UPWARD])  # by line, then square
BELOW = np.array([_reach([step], SIDE) for step in DOWNWARD])
BETWEEN, RAY_THROUGH = _alignments()  # by two squares; empty unless they share a line


@compiled
def _slide(line: int, square: int, occupied: int) -> int:
    """Subtracting the nearest blocker below from those above flips just the bits between them."""
    below, above = BELOW[line, square], ABOVE[line, square]
    nearest_below = bit(highest(below & occupied | 1))
    blockers_above = above & occupied
    return (below | above) & (blockers_above ^ subtract(blockers_above, nearest_below))


@compiled
def bishop_attacks(square: int, occupied: int) -> int:
    return _slide(DIAGONAL, square, occupied) | _slide(ANTIDIAGONAL, square, occupied)


@compiled
def rook_attacks(square: int, occupied: int) -> int:
    return _slide(ALONG_RANK, square, occupied) | _slide(ALONG_FILE, square, occupied)


@inlined
def attacks(kind: int, square: int, occupied: int) -> int:
    """For any piece but a pawn."""
    if kind == KNIGHT:
        return KNIGHT_ATTACKS[square]
    if kind == KING:
        return KING_ATTACKS[square]
    diagonal = bishop_attacks(square, occupied) if kind != ROOK else 0
    return diagonal | (rook_attacks(square, occupied) if kind != BISHOP else 0)


@compiled
def forward(squares: int, colour: int) -> int:
    return squares << SIDE if colour == WHITE else shift_down(squares, SIDE)


@compiled
def beside(squares: int) -> int:
    return (squares & ~FILE_H) << 1 | shift_down(squares & ~FILE_A, 1)
