"""What the registry holds for each game. An entry imports a part only when it is asked for it."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Set
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from board.arena import Arena
from board.errors import GameError, RecordError
from board.records.example import Record
from board.records.writer import RecordWriter

if TYPE_CHECKING:
    from board.game import Game

Settings = TypeVar("Settings")


class Entry(ABC, Generic[Settings]):
    """A game's settings, its jitted rules, its arena and its records, and its parts elsewhere."""

    settings: type[Settings]
    title = ""
    own_settings: tuple[str, ...] = ()  # of a recipe, which no other game may use
    protocol: str | None = None  # by which other programs play it, and the command that speaks it
    suffix: str | None = None  # of other people's records, if it can read them
    usual_analyst: str | None = None  # the PLAYER that reviews its games

    # Its parts in the packages above this one, which import each by its name when they need it.
    heads = "nets.heads:Heads"
    analyst = "players.network:NetworkAnalyst"
    player = "players.kinds:gate_player"
    page = "kosumi.web.play.grid:GridTable"

    @abstractmethod
    def game(self, settings: Settings) -> "Game": ...

    @abstractmethod
    def arena(self, settings: Settings) -> Arena[Any]: ...

    @abstractmethod
    def writer(self, settings: Settings) -> RecordWriter: ...

    def check_rules(self, settings: Settings) -> None:
        """Raise GameError if a user's own rules are not fit to train on."""

    def read_games(self, data: bytes) -> Iterator[Record | RecordError]:
        """Yield each game of a file, or what is wrong with it."""
        yield RecordError("cannot be read", "this game has no format for records")

    def mix(self, settings: Settings) -> dict[str, float]:
        """Give the share of each board in self-play, by its rules. Empty if there is one board."""
        return {}

    def under(self, settings: Settings, rules: str) -> Settings:
        """Give the settings for the board of a run's record, by its `rules`."""
        return settings

    def on_board(
        self, settings: Any, size: int | None, komi: float | None, rules: str | None = None
    ) -> Settings:
        """Apply a command's --size and --komi, and the usual komi of its --rules."""
        if size or komi is not None or rules:
            raise GameError(f"--size, --komi and --rules are for Go, and this is {settings.title}.")
        return settings

    def faults(self, settings: Settings, in_use: Set[str]) -> Iterator[str]:
        """Say why a recipe does not suit this game. `in_use` names its settings that are on."""
        return iter(())
