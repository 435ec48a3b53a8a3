"""Playing on after a draw that could have been claimed, as people and some programs do."""

import chess

MAY_CLAIM, DRAWN_ANYWAY = 100, 150  # on the halfmove clock: the fifty- and seventy-five-move rules


def clock_in_force(board: chess.Board) -> int:
    """Give the halfmove clock for a search, to which `MAY_CLAIM` is a draw.

    Once that has passed unclaimed every move would look drawn, even one that gives a piece away.
    """
    clock = board.halfmove_clock
    if clock >= DRAWN_ANYWAY - 1:
        return 0
    return clock if clock < MAY_CLAIM else clock - (DRAWN_ANYWAY - MAY_CLAIM)


def played_on(board: chess.Board) -> chess.Board:
    """Give the same position, with nothing in its past that has drawn the game already."""
    if board.halfmove_clock < MAY_CLAIM and not board.is_repetition():
        return board
    (fresh := board.copy(stack=False)).halfmove_clock = clock_in_force(board)
    return fresh
