"""The UCI commands. One thread reads them and never waits. Another does the slow work in order."""

import contextlib
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from importlib import metadata
from typing import Any

import chess

from board.chess.fen import board_of
from infra.errors import KosumiError, UserError
from infra.text import LONGEST_LINE, printable
from kosumi.uci.go import MILLISECONDS, legal_move, read_go
from kosumi.uci.offers import Offer
from kosumi.uci.options import declaration, read_setting
from kosumi.uci.preferences import OPTIONS, Preferences
from kosumi.uci.task import SearchTask, after
from players.analyst import Analyst
from players.player import ForfeitError

READY_SECONDS = 6  # after which `isready` waits no more for compiling. cutechess kills at 15.
QUIT_SECONDS = 2
LONGEST_COMPLAINT = 300


class UciServer:
    """An engine's side of a UCI conversation."""

    def __init__(self, offer: Offer, write: Callable[[str], None]) -> None:
        self._name, self._write, self._writing = offer.name, write, threading.Lock()
        self._options = [*offer.options, *OPTIONS.values()]
        self._chosen: dict[str, Any] = {name: each.default for name, each in OPTIONS.items()}
        self._board: chess.Board | None = chess.Board()
        self._thoughts: list[SearchTask] = []
        self._worker = ThreadPoolExecutor(max_workers=1)
        self._loading: Future[Analyst[chess.Board]] = self._worker.submit(offer.load)
        self._ready = self._last_answer = self._later(self._loading.result)
        self._overdue: Future[None] = Future()
        after(READY_SECONDS, lambda: self._overdue.set_result(None))

    def serve(self, lines: Iterable[str]) -> None:
        """Return at `quit`, or once the input has ended and each `go` has been answered."""
        commands: dict[str, Callable[[str], object]] = {
            "uci": self._introduce,
            "isready": self._is_ready,
            "setoption": self._set_option,
            "ucinewgame": lambda _: self._set_up(lambda: self._loading.result().forget()),
            "position": self._set_position,
            "go": self._go,
            "stop": lambda _: self._stop(),
            "ponderhit": self._ponder_hit,
            "debug": lambda _: None,
            "register": lambda _: None,
        }
        for line in lines:
            # The protocol says to pass over unknown words until a command is found.
            line = line.replace("\ufeff", "")
            name = next((word for word in line.split() if word in (*commands, "quit")), None)
            if name == "quit":
                self._stop()
                wait([self._last_answer] if self._thoughts else [], QUIT_SECONDS)
                return
            try:
                if len(line) > LONGEST_LINE:
                    self._board = None if name == "position" else self._board
                    raise UserError(f"a line may have {LONGEST_LINE:,} characters")
                if name:
                    commands[name](line.partition(name)[2])
                elif line.strip():
                    raise UserError(f"unknown command {line.strip()}")
            except UserError as error:
                self._complain(str(error))
        self._stop(only_open_ended=True)
        wait([self._later(lambda: None)])

    def _introduce(self, _: str) -> None:
        version = ""
        with contextlib.suppress(metadata.PackageNotFoundError):
            version = metadata.version("kosumi")
        self._say(f"id name {self._name} {version}".strip())
        self._say("id author the Kosumi authors")
        for option in self._options:
            self._say(declaration(option))
        self._say("uciok")

    def _is_ready(self, _: str) -> None:
        once = threading.Lock()

        def answer(_: object) -> None:
            if once.acquire(blocking=False):
                self._say("readyok")

        self._ready.add_done_callback(answer)
        if not self._loading.done():
            self._overdue.add_done_callback(answer)

    def _set_option(self, text: str) -> None:
        option, value = read_setting(text, self._options)
        self._chosen |= {name: value for name, each in OPTIONS.items() if each is option}
        if option.ignored_as and value != option.default:
            self._say(f"info string {option.name} has no effect, as {option.ignored_as}")
        elif apply := option.apply:
            self._set_up(lambda: apply(self._loading.result(), value))

    def _set_position(self, text: str) -> None:
        """After a bad one there is no position, lest a move be given for the one before."""
        self._board = None
        start, _, moves = text.partition("moves")
        match start.split():
            case ["startpos"]:
                board = chess.Board()
            case ["fen", *fields]:
                try:
                    board = board_of(" ".join(fields))
                except ValueError as error:
                    raise UserError(f"invalid FEN: {error}") from None
            case _:
                raise UserError("write position startpos or position fen FEN, then any moves")
        for word in moves.split():
            try:
                board.push(legal_move(board, word))
            except ValueError:
                raise UserError(f"illegal move {word} in {board.fen()}") from None
        self._board = board

    def _go(self, text: str) -> None:
        self._stop(only_open_ended=True)
        overhead = (chosen := Preferences(**self._chosen)).overhead / MILLISECONDS
        go = read_go(text.split(), self._board or chess.Board(), overhead, self._complain)
        task = SearchTask(self._board and self._board.copy(), go, chosen, self._say)
        if not self._loading.done():
            task.answer_in_time()
        self._thoughts = [*(each for each in self._thoughts if each.is_active), task]
        self._last_answer = self._later(lambda: task.run(self._loading.result))

    def _ponder_hit(self, _: str) -> None:
        for task in self._thoughts:
            task.ponder_hit()

    def _stop(self, only_open_ended: bool = False) -> None:
        for task in self._thoughts:
            if task.is_open_ended or not only_open_ended:
                task.stop()

    def _set_up(self, work: Callable[[], None]) -> None:
        """`isready` waits for this, unless it must itself wait for a search."""
        is_thinking = any(task.is_active for task in self._thoughts)
        done = self._later(work)
        if not is_thinking:
            self._ready = done

    def _later(self, work: Callable[[], object]) -> Future[None]:
        def reporting() -> None:
            try:
                work()
            except Exception as error:  # a GUI shows this, and would not show a traceback
                is_foreseen = isinstance(error, KosumiError | ForfeitError)
                self._complain(str(error) if is_foreseen else repr(error))

        return self._worker.submit(reporting)

    def _complain(self, message: str) -> None:
        self._say(f"info string error: {printable(' '.join(message.split()))[:LONGEST_COMPLAINT]}")

    def _say(self, line: str) -> None:
        with self._writing:
            self._write(line)
