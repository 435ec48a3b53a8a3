"""Counting the lines of play to a depth, which is how move generators are compared."""

import chess

from board.chess.bitboards.boards import load, unpacked
from board.chess.bitboards.compiler import compiled, entry_point
from board.chess.bitboards.moves import MoveList, generate
from board.chess.bitboards.position import BitboardPosition, play
from board.chess.bitboards.structs import Struct, field

DEEPEST = 32


class Walk(Struct):
    """The working memory of a perft count."""

    positions: list[BitboardPosition] = field(BitboardPosition, DEEPEST + 1)  # by ply
    moves: list[MoveList] = field(MoveList, DEEPEST + 1)


def perft(board: chess.Board, depth: int) -> int:
    if not 0 <= depth <= DEEPEST:
        raise ValueError(f"the depth must be from 0 to {DEEPEST}")
    walk = Walk.zeros()
    load(board, walk.positions[0])
    return _count_from_root(walk, depth) if depth else 1


def legal_moves(board: chess.Board) -> list[chess.Move]:
    walk = Walk.zeros()
    load(board, walk.positions[0])
    length = _count_from_root(walk, 1)
    return [unpacked(move) for move in walk.moves[0].moves[:length]]


@compiled
def _count(walk: Walk, ply: int, depth: int) -> int:
    position, found = walk.positions[ply], walk.moves[ply]
    generate(position, found, False)
    if depth == 1:
        return found.length
    lines = 0
    for index in range(found.length):
        play(position, found.moves[index], walk.positions[ply + 1])
        lines += _count(walk, ply + 1, depth - 1)
    return lines


@entry_point
def _count_from_root(walk: Walk, depth: int) -> int:
    return _count(walk, 0, depth)
