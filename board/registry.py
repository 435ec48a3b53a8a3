"""The games that a recipe can name. Importing this does not import JAX."""

from typing import TYPE_CHECKING, TypeAlias

from board import plugin
from board.chess import extra
from board.chess.settings import ChessSettings
from board.go.settings import GoSettings
from board.plugin import PluginSettings
from board.records.writer import RecordWriter

if TYPE_CHECKING:
    from board.game import Game

GameSettings: TypeAlias = GoSettings  # those of the default game
AnyGameSettings: TypeAlias = GoSettings | ChessSettings | PluginSettings
BUNDLED: dict[str, type[GoSettings | ChessSettings]] = {"go": GoSettings, "chess": ChessSettings}
FIXED_SETTINGS = ("name", "size", "planes", "options")
"""Those that decide what a network reads and writes."""


def game_for(settings: AnyGameSettings) -> "Game":
    if isinstance(settings, PluginSettings):
        return plugin.load(settings)
    if isinstance(settings, ChessSettings):
        extra.require()
        from board.chess.game import Chess

        return Chess(settings)
    from board.go.game import Go

    return Go(settings)


def writer_for(settings: AnyGameSettings) -> RecordWriter:
    if isinstance(settings, PluginSettings):
        return RecordWriter()
    if isinstance(settings, ChessSettings):
        extra.require()
        from board.chess.writer import PgnWriter

        return PgnWriter()
    from board.go.writer import SgfWriter

    return SgfWriter(settings.size)
