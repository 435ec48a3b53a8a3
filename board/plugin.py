"""A game from outside Kosumi: a subclass of `Game` that a recipe names.

Loading it runs its code, and anyone who can write a store or a network file can name one. So a
class is loaded only if this process's environment lists it, as the command line arranges.
"""

import importlib
import importlib.util
import json
import os
import sys
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import Field

from board.arena import Arena
from board.entry import Entry
from board.errors import GameError
from board.records.writer import RecordWriter
from board.sizes import GameSizes, dense_position_bytes

if TYPE_CHECKING:
    from board.game import Game

ALLOWED = "KOSUMI_ALLOWED_GAMES"
"""Holds a name on each line. Child processes inherit it."""
ATTRIBUTES = ("rules", "shape", "symmetries", "longest_game")
MOST_ACTIONS = 2**16  # a record has 16 bits for one


@dataclass(frozen=True)
class PluginSettings:
    """The `[game]` section for a class from outside."""

    name: Annotated[str, Field(pattern=r"^[^\n]+:\w+$")]
    """`FILE.py:Class` or `package.module:Class`. Fixed for a run."""
    options: dict[str, Any] = field(default_factory=dict)
    """Keyword arguments for the class. Fixed for a run."""

    sides = ("First", "Second")

    @property
    def title(self) -> str:
        return self.name.rpartition(":")[2]

    @property
    def sizes(self) -> GameSizes:
        game = load(self)
        longest, actions = game.longest_game, game.most_moves or game.shape.actions
        usual = min(longest, game.shape.points)
        return GameSizes(
            game.rules, longest, usual, actions, dense_position_bytes(game.shape.points)
        )


class PluginEntry(Entry[PluginSettings]):
    """The registry's entry for every game from outside. Only its writer runs none of their code."""

    settings = PluginSettings

    def game(self, settings: PluginSettings) -> "Game":
        return load(settings)

    def arena(self, settings: PluginSettings) -> Arena[Any]:
        from board.jitted_arena import JittedArena

        return JittedArena(load(settings))

    def writer(self, settings: PluginSettings) -> RecordWriter:
        return RecordWriter()


def allow(names: Iterable[str]) -> None:
    os.environ[ALLOWED] = "\n".join(sorted({*_allowed(), *names}))


def load(settings: PluginSettings) -> "Game":
    from board.game import Game

    if (name := settings.name) not in _allowed():
        raise GameError(
            f"The game is the class {json.dumps(name)}, and loading it would run its code. "
            "If you trust it, name it with --allow."
        )
    source, _, title = name.rpartition(":")
    try:
        kind = getattr(_module(source), title)
        if not (isinstance(kind, type) and issubclass(kind, Game)):
            raise TypeError("it is not a subclass of kosumi.Game")
        game: Game = kind(**settings.options)
        *_, shape, _, _ = (getattr(game, each) for each in ATTRIBUTES)
        if shape.actions_per_point < 1 or shape.actions > MOST_ACTIONS:
            raise ValueError(f"it needs an action for each point, and {MOST_ACTIONS:,} at most")
    except Exception as error:  # whatever the user's code raises
        raise GameError(f"Cannot load the game {name}: {type(error).__name__}: {error}.") from None
    return game


def _allowed() -> list[str]:
    return os.environ.get(ALLOWED, "").splitlines()


def _module(source: str) -> ModuleType:
    is_file = source.endswith(".py")
    path = Path(os.path.expanduser(source))  # noqa: PTH111
    return _run(path.resolve()) if is_file else importlib.import_module(source)


@cache
def _run(path: Path) -> ModuleType:
    spec = importlib.util.spec_from_file_location(f"kosumi_game_{path.stem}", path)
    assert spec and spec.loader
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
