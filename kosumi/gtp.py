"""`kosumi gtp`: a network that plays Go over the Go Text Protocol, version 2."""

import inspect
import re
from collections.abc import Callable, Iterable, Iterator
from importlib import metadata

import jax
import numpy as np
from sgfmill.common import column_letters

from board.game import State
from board.games import GameSettings
from board.go import notation
from board.go.settings import LARGEST_KOMI
from board.go.setup import Setup
from infra.sections import read_section
from nets.file import NetworkFile
from players.engine import Engine

NO_MOVE_LIMIT = 2**30
COLOURS = {"b": 0, "black": 0, "w": 1, "white": 1}
CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0a-\x1f\x7f\ufeff]")


class CommandError(Exception):
    """The reply to a command that has failed."""


class Gtp:
    def __init__(self, network: NetworkFile, simulations: int) -> None:
        settings = read_section(network.sections, "game", GameSettings)
        engine = Engine(network.sections, simulations)
        self._game, self._size, self._komi = engine.game, settings.size, settings.komi
        self._weights = jax.device_put(network.weights)
        self._best_move = jax.jit(engine.best_move)
        self._play_action, self._legal = jax.jit(self._game.play), jax.jit(self._game.legal)
        self._pass = self._size**2
        self._moves: list[tuple[int, int]] = []  # the colour and the action
        self._state = self._replayed()
        self.commands: dict[str, Callable[..., str | None]] = {
            "protocol_version": lambda: "2",
            "name": lambda: "Kosumi",
            "version": lambda: metadata.version("kosumi"),
            "known_command": lambda name: str(name in self.commands).lower(),
            "list_commands": lambda: "\n".join(self.commands),
            "quit": lambda: None,
            "boardsize": self._boardsize,
            "clear_board": self._clear_board,
            "komi": self._set_komi,
            "play": self._play,
            "genmove": self._genmove,
            "undo": self._undo,
            "showboard": self._showboard,
            "final_score": self._final_score,
        }

    def replies(self, lines: Iterable[str]) -> Iterator[str]:
        for line in lines:
            if not (words := CONTROL_CHARACTERS.sub("", line).partition("#")[0].split()):
                continue
            number = words.pop(0) if words[0].isdecimal() else ""
            try:
                yield f"={number} {self._answer(words) or ''}\n\n"
            except CommandError as error:
                yield f"?{number} {error}\n\n"
            if words == ["quit"]:
                return

    def _answer(self, words: list[str]) -> str | None:
        if not words or words[0] not in self.commands:
            raise CommandError("unknown command")
        command, arguments = self.commands[words[0]], words[1:]
        if len(arguments) != len(wanted := inspect.signature(command).parameters):
            raise CommandError(f"syntax error: use {' '.join([words[0], *map(str.upper, wanted)])}")
        return command(*arguments)

    def _boardsize(self, size: str) -> None:
        if not size.isdecimal():
            raise CommandError("syntax error: the size must be a whole number")
        if int(size) != self._size:
            raise CommandError("unacceptable size")
        self._clear_board()

    def _clear_board(self) -> None:
        self._moves = []
        self._state = self._replayed()

    def _set_komi(self, points: str) -> None:
        try:
            komi = float(points)
        except ValueError:
            raise CommandError("syntax error: the komi must be a number") from None
        if not abs(komi) <= LARGEST_KOMI:
            raise CommandError(f"the komi must be within {LARGEST_KOMI:g} of zero")
        self._komi = komi
        self._state = self._replayed()

    def _play(self, colour: str, vertex: str) -> None:
        player = _player(colour)
        try:
            action = notation.action_at(vertex, self._size)
        except ValueError:
            raise CommandError(f"illegal move: {vertex} is not on the board") from None
        if not self._legal(self._turn_of(player, self._state))[0, action]:
            raise CommandError("illegal move")
        self._make(player, action)

    def _genmove(self, colour: str) -> str:
        player = _player(colour)
        action = int(self._best_move(self._weights, self._turn_of(player, self._state))[0])
        self._make(player, action)
        return notation.vertex(action, self._size)

    def _undo(self) -> None:
        if not self._moves:
            raise CommandError("cannot undo")
        self._moves.pop()
        self._state = self._replayed()

    def _showboard(self) -> str:
        stones = np.sign(self._state.position.chains[..., 0])
        rows = [" ".join(".XO"[stone] for stone in row) for row in stones]
        numbered = [f"{self._size - index:2} {row}" for index, row in enumerate(rows)]
        return "\n".join(["", "   " + " ".join(column_letters[: self._size]), *numbered])

    def _final_score(self) -> str:
        """Score the board as it stands: no stone is taken for dead."""
        state = self._after(self._after(self._state, self._pass), self._pass)
        result = self._game.result(state.position)
        return notation.result_text(float(result.outcome[0]), float(result.score[0]))

    def _make(self, player: int, action: int) -> None:
        self._moves.append((player, action))
        self._state = self._after(self._turn_of(player, self._state), action)

    def _replayed(self) -> State:
        state = self._game.start([Setup(self._komi, NO_MOVE_LIMIT).text()])
        for player, action in self._moves:
            state = self._after(self._turn_of(player, state), action)
        return state

    def _turn_of(self, player: int, state: State) -> State:
        """In GTP a colour may move twice running. The other misses a turn, but has not passed."""
        if self._game.to_play(state.position)[0] == player:
            return state
        skipped = self._after(state, self._pass)
        return skipped._replace(
            position=skipped.position._replace(passes=0 * state.position.passes)
        )

    def _after(self, state: State, action: int) -> State:
        return State(*self._play_action(state, np.array([action], np.int32)))


def _player(colour: str) -> int:
    if colour.lower() not in COLOURS:
        raise CommandError(f"syntax error: {colour} is not a colour")
    return COLOURS[colour.lower()]
