"""The arena for each game that a recipe can name."""

from typing import Any

from board.chess import extra
from board.chess.settings import ChessSettings
from board.plugin import PluginSettings
from board.registry import AnyGameSettings
from players.matches.arena import Arena


def arena_for(settings: AnyGameSettings) -> Arena[Any]:
    if isinstance(settings, PluginSettings):
        from players.matches.any_game import AnyArena

        return AnyArena(settings)
    if isinstance(settings, ChessSettings):
        extra.require()
        from players.chess.arena import ChessArena

        return ChessArena()
    from players.go.arena import GoArena

    return GoArena(settings.size, settings.komi)
