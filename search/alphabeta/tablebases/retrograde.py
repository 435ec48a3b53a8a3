"""Solving an ending backwards from its mates, one ply at a time.

A position from which some move leads to a lost one is won. One from which every move leads to a won
one is lost, so each counts the moves that it has not yet seen fail. What is never reached is drawn.
Captures and promotions are *exits*, into endings that have been solved already.
"""

import numpy as np

from board.chess.bitboards.bits import bit, count, lowest, without_lowest
from board.chess.bitboards.compiler import compiled, entry_point
from board.chess.bitboards.geometry import (
    BACK_RANKS,
    BLACK,
    KINDS,
    KING,
    PAWN,
    PAWN_ATTACKS,
    SIDE,
    SQUARES,
    WHITE,
    attacks,
    forward,
)
from board.chess.bitboards.moves import THIRD_RANKS, MoveList, generate
from board.chess.bitboards.position import (
    NO_SQUARE,
    BitboardPosition,
    checkers_of,
    occupied_in,
    parts_of,
    pieces,
    play,
    toggle,
)
from board.chess.bitboards.structs import Array, Struct, copy, field
from search.alphabeta.evaluation.exchanges import gain
from search.alphabeta.tablebases.endings import DRAWN, HALF, entry_for, locate
from search.alphabeta.tablebases.materials import Material

MATED = 1
SPAN = 256  # of an entry


class Work(Struct):
    """The working memory for solving one ending."""

    first: int = field()  # with the next, the material's numbers
    second: int = field()
    empty: BitboardPosition = field(BitboardPosition)
    positions: list[BitboardPosition] = field(BitboardPosition, 3)  # by ply
    moves: list[MoveList] = field(MoveList, 2)


def solve(material: Material, endings: Array, starts: Array) -> Array:
    """`endings` must hold the material's sequels, and have room for it.

    A double step that allows en passant leads to a position that has no entry. It is treated as an
    exit too, into a first solution, which is right from there on as no pawn can step twice again.
    """
    work, start = Work.zeros(), starts[material.numbers]
    work.first, work.second = material.numbers
    for _ in range(2 if material == ((PAWN,), (PAWN,)) else 1):
        entries, unrefuted, slowest_exits = np.zeros((3, material.size), np.uint8)
        _survey(work, entries, unrefuted, slowest_exits, endings, starts)
        entry = MATED
        while entry <= entries.max():
            _step_back(work, entries, unrefuted, slowest_exits, entry)
            entry += 1
        endings[start : start + material.size] = entries
    return entries


@compiled
def _set_up(work: Work, index: int) -> bool:
    """Place the pieces of an index, and say whether it is the index of a legal position."""
    position, rest = work.positions[0], index
    copy(work.empty, position)
    if work.second:
        toggle(position, work.second // KINDS, work.second % KINDS, rest % SQUARES)
        rest //= SQUARES
    toggle(position, WHITE, work.first, rest % SQUARES)
    toggle(position, BLACK, KING, rest // SQUARES % SQUARES)
    king, position.turn = divmod(rest // SQUARES // SQUARES, 2)
    toggle(position, WHITE, KING, king // HALF * SIDE + king % HALF)
    are_apart = count(occupied_in(position)) == (4 if work.second else 3)
    if not are_apart or position.kinds[PAWN] & BACK_RANKS or locate(position)[2] != index:
        return False
    position.checkers = checkers_of(position, position.turn)
    return checkers_of(position, position.turn ^ 1) == 0


@compiled
def _merit(entry: int) -> int:
    """Order a player's entries: quick wins, slow wins, the draw at 0, slow losses, quick ones."""
    return 0 if entry == DRAWN else entry - SPAN if entry % 2 else SPAN - entry


@compiled
def _before(entry: int) -> int:
    return DRAWN if entry == DRAWN else entry + 1


@compiled
def _exit(work: Work, endings: Array, starts: Array) -> int:
    """Return the entry of the position at ply 1, allowing for en passant."""
    after, replies = work.positions[1], work.moves[1]
    best = entry_for(endings, starts, after)
    if after.en_passant != NO_SQUARE:
        generate(after, replies, True)
        for index in range(replies.length):
            play(after, replies.moves[index], work.positions[2])
            entry = _before(entry_for(endings, starts, work.positions[2]))
            best = entry if _merit(entry) > _merit(best) else best
    return best


@entry_point
def _survey(
    work: Work,
    entries: Array,
    unrefuted: Array,
    slowest_exits: Array,
    endings: Array,
    starts: Array,
) -> None:
    """Count each position's moves, and enter what its exits decide. A win may yet be bettered."""
    position, after, found = work.positions[0], work.positions[1], work.moves[0]
    for index in range(len(entries)):
        if not _set_up(work, index):
            continue
        generate(position, found, False)
        staying, best = found.length, MATED if found.length or position.checkers else DRAWN
        for place in range(found.length):
            move = found.moves[place]
            if gain(position, move) or position.kind_on[parts_of(move)[0]] == PAWN:
                play(position, move, after)
                if gain(position, move) or after.en_passant != NO_SQUARE:
                    entry, staying = _before(_exit(work, endings, starts)), staying - 1
                    best = entry if _merit(entry) > _merit(best) else best
        unrefuted[index] = staying + (_merit(best) >= 0)
        slowest_exits[index] = best
        if staying == 0 or _merit(best) > 0:
            entries[index] = best


@compiled
def _origins(position: BitboardPosition, square: int) -> int:
    """Find where the piece on a square could have come from, other than by an exit."""
    mover, kind, empty = position.turn, position.kind_on[square], ~occupied_in(position)
    if kind != PAWN:
        return attacks(kind, square, ~empty) & empty
    behind = forward(bit(square), mover ^ 1) & empty & ~BACK_RANKS
    passed = behind & THIRD_RANKS[mover]
    if passed and not PAWN_ATTACKS[mover, lowest(passed)] & pieces(position, mover ^ 1, PAWN):
        return behind | forward(passed, mover ^ 1) & empty
    return behind


@entry_point
def _step_back(
    work: Work, entries: Array, unrefuted: Array, slowest_exits: Array, entry: int
) -> None:
    """Tell every position that has a move into one with this entry."""
    position = work.positions[0]
    for index in range(len(entries)):
        if entries[index] != entry:
            continue
        _set_up(work, index)
        position.turn ^= 1
        movers = position.colours[position.turn]
        while movers:
            square, movers = lowest(movers), without_lowest(movers)
            kind, origins = position.kind_on[square], _origins(position, square)
            toggle(position, position.turn, kind, square)
            while origins:
                origin, origins = lowest(origins), without_lowest(origins)
                toggle(position, position.turn, kind, origin)
                earlier = locate(position)[2]
                toggle(position, position.turn, kind, origin)
                if unrefuted[earlier] == 0:  # it is illegal
                    continue
                if entry % 2 and not DRAWN < entries[earlier] <= entry:
                    entries[earlier] = entry + 1
                elif entries[earlier] == DRAWN:
                    unrefuted[earlier] -= 1
                    if unrefuted[earlier] == 0:
                        entries[earlier] = max(entry + 1, slowest_exits[earlier])
            toggle(position, position.turn, kind, square)
