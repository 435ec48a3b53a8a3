"""The games that a recipe can name. Importing this does not import JAX."""

from typing import TYPE_CHECKING, TypeAlias

from board.go.settings import GoSettings

if TYPE_CHECKING:
    from board.game import Game

GameSettings: TypeAlias = GoSettings
FIXED_SETTINGS = ("name", "size", "planes")
"""Those that decide what a network reads and writes."""


def game_for(settings: GameSettings) -> "Game":
    from board.go.game import Go

    return Go(settings)
