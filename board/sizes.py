"""What a recipe is checked against: the little that is known of a game without playing it."""

from collections.abc import Iterable
from typing import NamedTuple


class GameSizes(NamedTuple):
    """How large a game is, by which memory and settings are checked."""

    rules: str  # as `Game.rules`
    move_limit: int
    usual_moves: int  # in a game
    most_moves: int  # in a position
    position_bytes: int  # in the replay window, with its policy target: a high estimate


def dense_position_bytes(points: int) -> int:
    """Estimate it for a game with a move a point. benchmarks/speed/learner.py measures it."""
    fixed, board_bytes, policy_bytes = 40, 2, 4  # a position, a point, and a move in a target
    moves_in_target = 0.6  # of the points: a Gumbel target can have every empty one
    return round(fixed + points * (board_bytes + policy_bytes * moves_in_target))


def board_name(rules: str) -> str:
    return rules.removeprefix("go-")


def board_names(boards: Iterable[str]) -> str:
    """List boards by their rules, as in "9x9, 13x13 and 19x19"."""
    *others, last = map(board_name, boards)
    return f"{', '.join(others)} and {last}" if others else last
