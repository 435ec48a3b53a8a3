"""What a PLAYER on the command line stands for. `parse` reads it once, for every command.

A spec is quick to make, and imports JAX or Numba only when it is asked for its player.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from importlib import resources
from typing import TYPE_CHECKING, Any, ClassVar

from board.arena import Arena
from board.chess.settings import ChessSettings
from board.go.settings import GoSettings
from board.outside import identity
from board.plugin import PGX, PluginSettings
from board.records.example import Record
from board.registry import BUNDLED as BUNDLED_GAMES
from board.registry import DEFAULT_GAME, GameSettings, entry_for
from board.sizes import board_name, board_names
from infra.errors import UserError
from infra.recipe.recipe import Recipe
from infra.recipe.search import MOST_SIMULATIONS, USUAL_SIMULATIONS
from infra.recipe.sections import read_game
from infra.run.layout import Run
from infra.text import counted, user_path
from nets.file import NetworkFile, champion_of
from players.analyst import Analyst, AnalystPlayer, Limits, PlayerAnalyst
from players.player import Player, RandomPlayer
from players.programs import command_of
from players.review import Review

if TYPE_CHECKING:
    from players.network import NetworkAnalyst

BUNDLED, BUNDLED_CHESS = "bundled", "bundled-chess"
BUNDLED_FILES = {BUNDLED: "go.safetensors", BUNDLED_CHESS: "chess.safetensors"}
COMMANDS = "gtp:", "uci:"  # before a command that is to be run
DEEPEST = 64
DEPTHS = {1: 1, 16: 2, 100: 4, 400: 7, 1600: 11, 6400: 16}  # of alphabeta, for the simulations
NODES_A_SIMULATION = 150  # of its reviews
USUAL_RULE = "ucb1"
DENSE = "its dense layers have weights for each point of that board"


@dataclass(frozen=True)
class Effort:
    """How hard players think, where their names do not say."""

    simulations: int = USUAL_SIMULATIONS  # for each move of a network
    timeout: float = 60  # seconds, for each reply of another program
    move_seconds: float = 0.1  # for an engine that thinks for as long as it is told to


@dataclass(frozen=True)
class Spec(ABC):
    """A PLAYER that has been read and checked."""

    name: str
    analyses: ClassVar[bool] = False  # or else it can only move

    @property
    def game(self) -> GameSettings | None:
        """The game that it would choose. None if it plays them all."""
        return None

    def check(self, game: GameSettings) -> None:
        """Raise UserError unless it can play this game."""
        if self.game and identity(self.game.name) != identity(game.name):
            is_near = (self.name, game.name) == (BUNDLED, "chess")
            remedy = f"Write {BUNDLED_CHESS}" if is_near else "Choose another player"
            raise UserError(f"{self.name} does not play {game.title}. {remedy}.")

    def caveat(self, game: GameSettings) -> str | None:
        """Warn of a game that it can play, and was not made for."""
        return None

    @abstractmethod
    def player(self, arena: Arena[Any], effort: Effort, seed: int | None = None) -> Player[Any]: ...

    def analyst(self, arena: Arena[Any], effort: Effort, seed: int | None = None) -> Analyst[Any]:
        return PlayerAnalyst(self.player(arena, effort, seed))

    def limits(self, simulations: int) -> Limits:
        """Say how far its analyst should look, to match a network with so many simulations."""
        return Limits(nodes=simulations)

    def review(
        self, record: Record, arena: Arena[Any], sides: Sequence[str], simulations: int
    ) -> Review:
        """Begin a review, for its analyst to make."""
        by = f"{self.name}, at {counted(simulations, 'simulation')}"
        return Review(record, arena, sides, self.limits(simulations), by)


class RandomSpec(Spec):
    """`random`."""

    def player(self, arena: Arena[Any], effort: Effort, seed: int | None = None) -> Player[Any]:
        return RandomPlayer(arena, seed)


@dataclass(frozen=True)
class NetworkSpec(Spec):
    """A network file, `bundled`, `bundled-chess`, a run's champion, or RUN@N."""

    file: NetworkFile
    run: Run | None = None
    number: int | None = None  # the N, if it was given
    tune: Callable[[Recipe], Recipe] | None = None  # applies a command's --set
    analyses = True

    @property
    def game(self) -> GameSettings:
        return self.file.recipe.game

    def check(self, game: GameSettings) -> None:
        super().check(game)
        own, asked = _board(self.game), _board(game)
        if own == asked:
            return
        if not isinstance(game, GoSettings):
            raise UserError(f"{self.name} plays only {own}, not {asked}.")
        network = self.file.recipe.network
        if not network.fits_any_board:
            reason = "" if network.is_outside else f": {DENSE}"
            raise UserError(f"{self.name} plays only {own}, not {asked}{reason}.")

    def caveat(self, game: GameSettings) -> str | None:
        if game.sizes.rules in (learnt := self.file.learnt):
            return None
        who = "The bundled network" if self.name == BUNDLED else self.name
        own = board_names(learnt)
        return f"{who} was trained on {own}, so its judgement is weaker on {_board(game)}."

    def player(self, arena: Arena[Any], effort: Effort, seed: int | None = None) -> Player[Any]:
        from players.kinds import network_player

        return network_player(self.name, self.tuned(), arena, effort.simulations, seed)

    def analyst(
        self, arena: Arena[Any], effort: Effort, seed: int | None = None
    ) -> "NetworkAnalyst[Any]":
        from players.kinds import network_analyst

        return network_analyst(self.tuned(), arena, effort.simulations, seed)

    def tuned(self) -> NetworkFile:
        return replace(self.file, recipe=self.tune(self.file.recipe)) if self.tune else self.file


@dataclass(frozen=True)
class UctSpec(Spec):
    """`uct:PLAYOUTS` or `uct:PLAYOUTS:RULE`."""

    playouts: int
    rule: str
    game = GoSettings()

    def check(self, game: GameSettings) -> None:
        if not isinstance(game, PluginSettings):
            super().check(game)

    def player(self, arena: Arena[Any], effort: Effort, seed: int | None = None) -> Player[Any]:
        from players.uct import UctPlayer

        return UctPlayer(self.name, arena, self.playouts, self.rule, seed)


@dataclass(frozen=True)
class AlphaBetaSpec(Spec):
    """`alphabeta`, or `alphabeta:DEPTH`, for which time does not matter."""

    depth: int | None
    game, analyses = ChessSettings(), True

    def player(self, arena: Arena[Any], effort: Effort, seed: int | None = None) -> Player[Any]:
        limits = Limits(seconds=None if self.depth else effort.move_seconds)
        return AnalystPlayer(self.name, self.analyst(arena, effort), limits)

    def analyst(self, arena: Arena[Any], effort: Effort, seed: int | None = None) -> Analyst[Any]:
        from players.chess.classical import ClassicalAnalyst

        return ClassicalAnalyst(self.depth)

    def limits(self, simulations: int) -> Limits:
        usual = max(depth for least, depth in DEPTHS.items() if least <= simulations)
        return Limits(depth=self.depth or usual)

    def review(
        self, record: Record, arena: Arena[Any], sides: Sequence[str], simulations: int
    ) -> Review:
        from players.chess.review import LONGER, ChessReview

        nodes = NODES_A_SIMULATION * simulations
        by = f"{self.name}, at {nodes:,} to {LONGER * nodes:,} nodes"
        return ChessReview(record, arena, sides, Limits(nodes=nodes), by)


@dataclass(frozen=True)
class GtpSpec(Spec):
    """`gtp:COMMAND`."""

    command: list[str]
    game = GoSettings()

    def player(self, arena: Arena[Any], effort: Effort, seed: int | None = None) -> Player[Any]:
        from players.go.outside import GtpEngine

        return GtpEngine(self.name, self.command, effort.timeout)


@dataclass(frozen=True)
class UciSpec(Spec):
    """`uci:COMMAND`."""

    command: list[str]
    game = ChessSettings()

    def player(self, arena: Arena[Any], effort: Effort, seed: int | None = None) -> Player[Any]:
        from players.chess.outside import UciEngine

        return UciEngine(self.name, self.command, effort.move_seconds, effort.timeout)


def parse(name: str) -> Spec:
    """A run or a file that happens to be called `random` is still a network."""
    kind, colon, detail = name.partition(":")
    is_other = kind == "alphabeta" or kind + colon in ("random", "uct:", *COMMANDS)
    try:
        if (path := user_path(name)).is_file():
            return NetworkSpec(name, NetworkFile.from_bytes(path.read_bytes(), name))
        if not (is_other and "://" in name) and (run := Run(name)).exists():
            return NetworkSpec(name, NetworkFile.of_run(run, champion_of(run)), run)
    except OSError:
        if not is_other:  # a command may be too long for a file's name
            raise
    match kind if is_other else None:
        case "random":
            return RandomSpec(name)
        case "uct":
            return UctSpec(name, *_playouts(name, detail))
        case "alphabeta":
            if colon and not _is_from_one_to(detail, DEEPEST):
                remedy = f"Write alphabeta:N, with N from 1 to {DEEPEST}."
                raise UserError(f"{name} has no depth. {remedy}")
            return AlphaBetaSpec(name, int(detail) if colon else None)
        case "gtp":
            return GtpSpec(name, command_of(detail, name))
        case "uci":
            return UciSpec(name, command_of(detail, name))
    location, _, number = name.rpartition("@")
    if location and number.isdecimal():
        run = Run.existing(location)
        return NetworkSpec(name, NetworkFile.of_run(run, int(number)), run, int(number))
    if name in BUNDLED_FILES:
        file = resources.files("nets") / "bundled" / BUNDLED_FILES[name]
        return NetworkSpec(name, NetworkFile.from_bytes(file.read_bytes(), str(file)))
    raise UserError(f"There is no player {name}. Give a run, RUN@N or a network file.")


def network_spec(name: str) -> NetworkSpec:
    if not isinstance(spec := parse(name), NetworkSpec):
        raise UserError(f"{name} is not a network. Give a run, RUN@N or a network file.")
    return spec


def network_named(name: str) -> NetworkFile:
    return network_spec(name).file


def game_between(
    specs: Sequence[Spec],
    name: str | None = None,
    size: int | None = None,
    komi: float | None = None,
    rules: str | None = None,
) -> GameSettings:
    """Take the game from its `name`, or else from a network, or else from another player."""
    if name not in (None, *BUNDLED_GAMES) and ":" not in str(name):
        raise UserError(
            f"--game takes {' or '.join(BUNDLED_GAMES)}, {PGX}NAME or a class, not {name}."
        )
    ranked = sorted(specs, key=lambda spec: not isinstance(spec, NetworkSpec))
    games = (spec.game for spec in ranked if spec.game and name in (None, spec.game.name))
    game = next(games, None) or read_game({"name": name or DEFAULT_GAME})
    game = entry_for(game.name).on_board(game, size, komi, rules)
    for spec in ranked:
        spec.check(game)
    return game


def _board(game: GameSettings) -> str:
    return board_name(game.sizes.rules)


def _playouts(name: str, detail: str) -> tuple[int, str]:
    count, _, rule = detail.partition(":")
    if not _is_from_one_to(count, MOST_SIMULATIONS):
        raise UserError(f"{name} needs from 1 to {MOST_SIMULATIONS:,} playouts, as in uct:1000.")
    if rule:
        from search.uct.bandits import RULES

        if rule not in RULES:
            raise UserError(f"{name} has no such rule. Choose from {', '.join(RULES)}.")
    return int(count), rule or USUAL_RULE


def _is_from_one_to(text: str, most: int) -> bool:
    return text.isdecimal() and len(text) < 10 and 1 <= int(text) <= most
