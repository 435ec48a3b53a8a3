"""What can be said of a game from its settings alone, without loading its rules or JAX."""

from typing import NamedTuple


class Facts(NamedTuple):
    rules: str  # as `Game.rules`
    title: str
    sides: tuple[str, str]  # the names of players 0 and 1
    move_limit: int
    usual_moves: int  # in a game
    most_moves: int  # in a position
    position_bytes: int  # in the replay window, with its policy target: a high estimate
