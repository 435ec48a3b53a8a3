"""GTP's lines, replies and kinds of argument."""

import inspect
import math
import re
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Future, wait
from typing import TypeVar

from board.errors import IllegalMoveError
from board.go import notation
from infra.errors import UserError
from infra.text import LONGEST_LINE
from players.player import ForfeitError

COLOURS = {"b": 0, "black": 0, "w": 1, "white": 1}
CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0a-\x1f\x7f\ufeff]")

Command = Callable[..., str | Iterator[str] | None]
"""Takes words. One that streams checks them, and only then returns an iterator of lines."""
Result = TypeVar("Result")


class CommandError(Exception):
    """The reply to a command that has failed."""


class Conversation:
    """The lines from a controller, and the replies to them."""

    def __init__(self, lines: Iterable[str]) -> None:
        self._lines = iter(lines)
        self._next: Future[str | None] | None = None

    def is_interrupted(self, within_seconds: float = 0) -> bool:
        """Say whether another line has come, even an empty one, or the input has ended."""
        self._next = self._next or in_background(lambda: next(self._lines, None))
        return is_ready(self._next, within_seconds)

    def replies(self, commands: Mapping[str, Command]) -> Iterator[str]:
        """Yield each reply, or its pieces if it streams."""
        while (line := self._take()) is not None:
            if not (words := CONTROL_CHARACTERS.sub("", line).partition("#")[0].split()):
                continue
            number = words.pop(0) if words[0].isdecimal() else ""
            try:
                if len(line) > LONGEST_LINE:
                    raise CommandError(f"a line may have {LONGEST_LINE:,} characters")
                answer = _answer(commands, words)
            except (CommandError, UserError, ForfeitError, IllegalMoveError) as error:
                yield f"?{number} {' '.join(str(error).split())}\n\n"
                continue
            if isinstance(answer, Iterator):
                yield f"={number}\n"
                yield from (f"{each}\n" for each in answer)
                yield "\n"
            else:
                yield f"={number} {answer or ''}\n\n"
            if words[0].lower() == "quit":
                return

    def _take(self) -> str | None:
        early, self._next = self._next, None
        return early.result() if early else next(self._lines, None)


def _answer(commands: Mapping[str, Command], words: list[str]) -> str | Iterator[str] | None:
    if not words or (name := words[0].lower()) not in commands:
        raise CommandError("unknown command")
    signature = inspect.signature(commands[name])
    try:
        signature.bind(*words[1:])
    except TypeError:
        wanted = [
            each.name.upper() if each.default is each.empty else f"[{each.name.upper()}]"
            for each in signature.parameters.values()
        ]
        raise CommandError(f"syntax error: use {' '.join([name, *wanted])}") from None
    return commands[name](*words[1:])


def in_background(work: Callable[[], Result]) -> Future[Result]:
    """Unlike an executor's, this thread does not keep the process from ending."""
    future: Future[Result] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future


def is_ready(future: Future[Result], within_seconds: float) -> bool:
    if within_seconds:
        wait([future], within_seconds)
    return future.done()


def player(colour: str) -> int:
    if colour.lower() not in COLOURS:
        raise CommandError(f"syntax error: {colour} is not a colour")
    return COLOURS[colour.lower()]


def action(vertex: str, size: int) -> int:
    try:
        return notation.action_at(vertex, size)
    except ValueError:
        raise CommandError(f"illegal move: {vertex} is not on the board") from None


def whole(word: str, what: str) -> int:
    if not re.fullmatch(r"[0-9]{1,10}", word):
        raise CommandError(f"syntax error: the {what} must be a whole number")
    return int(word)


def number(word: str, what: str) -> float:
    try:
        if math.isfinite(value := float(word)):
            return value
    except ValueError:
        pass
    raise CommandError(f"syntax error: the {what} must be a number")
