"""A game from outside Kosumi: a subclass of `Game` that a recipe names, or one of pgx's."""

import json
import math
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import Field

from board import outside
from board.arena import Arena
from board.entry import Entry
from board.machine import extras
from board.records.writer import RecordWriter
from board.sizes import GameSizes

if TYPE_CHECKING:
    from board.game import Game

PGX = "pgx:"
ATTRIBUTES = ("rules", "shape", "symmetries", "longest_game")
MOST_ACTIONS = 2**16  # a record has 16 bits for one
ROW_BYTES, SHARE_BYTES = 16, 2  # in the replay window


@dataclass(frozen=True)
class PluginSettings:
    """The `[game]` section for a class from outside."""

    name: Annotated[str, Field(pattern=f"^{outside.NAME}$")]
    """`FILE.py:Class`, `package.module:Class`, or `pgx:NAME`. Fixed for a run."""
    options: dict[str, Any] = field(default_factory=dict, hash=False)
    """Keyword arguments for the class. Fixed for a run."""

    sides = ("First", "Second")

    @property
    def title(self) -> str:
        return self.name.rpartition(":")[2]

    @property
    def is_allowed(self) -> bool:
        return self.name.startswith(PGX) or bool(outside.allowed_as(self.name))

    @property
    def sizes(self) -> GameSizes:
        return _sizes(self.name, load(self))


class PluginEntry(Entry[PluginSettings]):
    """The registry's entry for every game from outside. Only its writer runs none of their code."""

    settings = PluginSettings

    def game(self, settings: PluginSettings) -> "Game":
        return load(settings)

    def arena(self, settings: PluginSettings) -> Arena[Any]:
        return _arena(load(settings))

    def check_rules(self, settings: PluginSettings) -> None:
        if not settings.name.startswith(PGX):
            _check(load(settings))

    def writer(self, settings: PluginSettings) -> RecordWriter:
        """It draws the board only if it is asked to, and then only if the class is allowed."""
        from board.records.grid import GridWriter

        return GridWriter(lambda: _arena(load(settings))) if settings.is_allowed else RecordWriter()


def load(settings: PluginSettings) -> "Game":
    name, options = settings.name, json.dumps(settings.options)
    if name.startswith(PGX):
        with outside.blaming(name, "game"):
            return _built(_pgx_game, json.dumps(settings.options | {"name": settings.title}))
    with outside.loading(name, "game") as kind:
        from board.game import Game

        if not (isinstance(kind, type) and issubclass(kind, Game)):
            raise TypeError("it is not a subclass of kosumi.Game")
        return _built(kind, options)


@cache
def _built(kind: Any, options: str) -> "Game":
    game: Game = kind(**json.loads(options))
    _, shape, *_ = (getattr(game, each) for each in ATTRIBUTES)
    if shape.actions_per_point < 1 or shape.actions > MOST_ACTIONS:
        raise ValueError(f"it needs an action for each point, and {MOST_ACTIONS:,} at most")
    return game


def _pgx_game(name: str) -> "Game":
    extras.require("pgx")
    from board.pgx_games import PgxGame

    return PgxGame(name)


@cache
def _check(game: "Game") -> None:
    from board.conformance import check_game

    check_game(game)


@cache
def _arena(game: "Game") -> Any:
    from board.jitted_arena import JittedArena

    return JittedArena(game)


@cache
def _sizes(name: str, game: "Game") -> GameSizes:
    import jax

    with outside.blaming(name, "game"):
        position = game.start([game.new_setup()]).position
        parts = jax.tree.leaves(jax.eval_shape(game.pack, position))
    longest, actions = game.longest_game, game.most_moves or game.shape.actions
    packed = sum(math.prod(part.shape) * part.dtype.itemsize for part in parts)
    each = ROW_BYTES + packed + SHARE_BYTES * actions
    return GameSizes(game.rules, longest, min(longest, game.shape.points), actions, each)
