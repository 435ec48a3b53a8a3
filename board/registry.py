"""The games that a recipe can name. Importing this does not import JAX."""

from typing import TYPE_CHECKING, Any, TypeAlias

from board import outside
from board.arena import Arena
from board.chess.entry import ChessEntry
from board.chess.settings import ChessSettings
from board.entry import Entry
from board.go.entry import GoEntry
from board.go.settings import GoSettings
from board.plugin import PluginEntry, PluginSettings
from board.records.writer import RecordWriter

if TYPE_CHECKING:
    from board.game import Game

GameSettings: TypeAlias = GoSettings | ChessSettings | PluginSettings
DEFAULT_GAME = "go"
BUNDLED: dict[str, Entry[Any]] = {"go": GoEntry(), "chess": ChessEntry()}
FIXED_SETTINGS = ("name", "size", "planes", "options")
"""Those that decide what a network reads and writes."""


def entry_for(name: str) -> Entry[Any]:
    """Any name that is not a bundled game's is that of a class from outside."""
    return BUNDLED.get(name) or PluginEntry()


def is_same_game(one: GameSettings, other: GameSettings) -> bool:
    """Say whether two sections have the same rules and board. Their planes and komi may differ."""
    is_alike = all(getattr(one, k, None) == getattr(other, k, None) for k in ("size", "options"))
    return is_alike and outside.identity(one.name) == outside.identity(other.name)


def under(settings: GameSettings, rules: str) -> GameSettings:
    """Give a run's game as it was for one of its records, which may be on another board."""
    return entry_for(settings.name).under(settings, rules)


def game_for(settings: GameSettings) -> "Game":
    return entry_for(settings.name).game(settings)


def check_rules(settings: GameSettings) -> None:
    """Run `check_game` if the game is a user's own, which takes a few seconds."""
    entry_for(settings.name).check_rules(settings)


def arena_for(settings: GameSettings) -> Arena[Any]:
    return entry_for(settings.name).arena(settings)


def writer_for(settings: GameSettings) -> RecordWriter:
    return entry_for(settings.name).writer(settings)
