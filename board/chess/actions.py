"""AlphaZero's 4,672 moves: one of 73 *kinds* from each square, as the player to move sees it.

The board is flipped for Black, so pawns always go up. The kinds are 56 of a queen (8 directions,
each of 7 distances), 8 of a knight, and 9 promotions to less than a queen (3 pieces, each in 3
directions). A pawn that makes a queen's move to the last rank becomes a queen. To castle, the king
moves two squares.
"""

from collections.abc import Iterable

import chess
import numpy as np

from board.chess.steps import DIRECTIONS, JUMPS, UP, UP_LEFT, UP_RIGHT

SLIDES = DIRECTIONS[:, None] * np.arange(1, 8)[:, None]  # by direction, then distance
PAWN_WAYS = np.array([UP_LEFT, UP, UP_RIGHT])
LESSER_PIECES = (chess.KNIGHT, chess.BISHOP, chess.ROOK)

STEPS = np.vstack([*SLIDES, JUMPS, *[DIRECTIONS[PAWN_WAYS]] * len(LESSER_PIECES)])
KINDS = len(STEPS)
OFFSETS = STEPS @ (8, 1)  # from square to square
PROMOTIONS = np.concatenate([np.full(64, chess.QUEEN), np.repeat(LESSER_PIECES, len(PAWN_WAYS))])
LANDINGS = (np.arange(64)[:, None] + OFFSETS).ravel() % 64  # anywhere, if it leaves the board
_KIND_OF = {(*step, piece): kind for kind, (*step, piece) in enumerate(np.c_[STEPS, PROMOTIONS])}


def action_of(move: chess.Move, turn: chess.Color) -> int:
    start, end = (_seen(square, turn) for square in (move.from_square, move.to_square))
    step = end // 8 - start // 8, end % 8 - start % 8
    return KINDS * start + _KIND_OF[*step, move.promotion or chess.QUEEN]


def move_of(action: int, board: chess.Board) -> chess.Move:
    """Translate an action that is legal on this board."""
    seen, kind = divmod(int(action), KINDS)
    start, end = (_seen(each, board.turn) for each in (seen, seen + int(OFFSETS[kind])))
    promotes = board.piece_type_at(start) == chess.PAWN and end // 8 in (0, 7)
    return chess.Move(start, end, int(PROMOTIONS[kind]) if promotes else None)


def actions_of(moves: Iterable[chess.Move], turn: chess.Color) -> list[int]:
    """Translate a line of play, in which `turn` moves first."""
    return [action_of(move, turn == (ply % 2 == 0)) for ply, move in enumerate(moves)]


def played(board: chess.Board, actions: Iterable[int]) -> chess.Board:
    """Make legal moves on a copy of the board."""
    board = board.copy()
    for action in actions:
        board.push(move_of(action, board))
    return board


def _seen(square: int, turn: chess.Color) -> int:
    return square if turn == chess.WHITE else chess.square_mirror(square)
