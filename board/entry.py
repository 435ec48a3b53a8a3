"""What the registry holds for each game. An entry imports a part only when it is asked for it."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from board.arena import Arena
from board.errors import GameError, RecordError
from board.records.example import Record
from board.records.writer import RecordWriter

if TYPE_CHECKING:
    from board.game import Game

Settings = TypeVar("Settings")


class Entry(ABC, Generic[Settings]):
    """A game's settings, its jitted rules, its arena, and its records."""

    settings: type[Settings]
    page: str  # the module of `kosumi.web.play` that serves it
    protocol: str | None = None  # by which other programs play it, and the command that speaks it
    suffix: str | None = None  # of other people's records, if it can read them

    @abstractmethod
    def game(self, settings: Settings) -> "Game": ...

    @abstractmethod
    def arena(self, settings: Settings) -> Arena[Any]: ...

    @abstractmethod
    def writer(self, settings: Settings) -> RecordWriter: ...

    def read_games(self, data: bytes) -> Iterator[Record | RecordError]:
        """Yield each game of a file, or what is wrong with it."""
        yield RecordError("cannot be read", "this game has no format for records")

    def mix(self, settings: Settings) -> list[tuple[Settings, float]]:
        """List the boards that self-play uses, each with its share. Empty if there is one."""
        return []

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

    def faults(self, recipe: Mapping[str, Mapping[str, Any]]) -> Iterator[str]:
        """Say which settings of a recipe, with its defaults filled in, do not suit this game."""
        if recipe["network"]["symmetric"] or recipe["search"]["rollout_share"]:
            yield "network.symmetric and search.rollout_share are for Go. Leave them out."
        yield from self._chess_faults(recipe)
        if recipe["network"]["kind"] == "patterns":
            yield "A network of patterns is for Go. Choose another network.kind."

    def _chess_faults(self, recipe: Mapping[str, Mapping[str, Any]]) -> Iterator[str]:
        """Refuse the parts of a network that only chess can feed."""
        game, network = recipe["game"], recipe["network"]
        if game["name"] != "chess":
            for key in filter(network.get, ("landings", "dangers")):
                yield f"network.{key} is for chess, whose pieces move. Leave it out."
        elif network["dangers"] and game["planes"] != "attacks":
            yield "network.dangers reads chess's planes of attacks. Set game.planes=attacks."
