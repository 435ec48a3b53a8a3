"""What the UCI server needs of whatever chooses its moves."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

import chess


@dataclass(frozen=True)
class Limits:
    """Thinking ends at the first of these that is reached, or when it is told to stop."""

    seconds: float | None = None  # allotted to this move
    most_seconds: float | None = None  # never to be exceeded; given whenever `seconds` is
    depth: int | None = None
    nodes: int | None = None
    mate: int | None = None  # a mate in at most this many moves has been found
    moves: tuple[chess.Move, ...] = ()  # choose among these legal moves, or among all if none
    until_stopped: bool = False  # analysing or pondering, so a thinker's own limits do not apply


@dataclass(frozen=True)
class Info:
    """The best line so far. The score is for the player to move."""

    line: Sequence[chess.Move]
    depth: int
    nodes: int
    centipawns: int = 0
    mate: int | None = None  # in moves, and negative when being mated; replaces `centipawns`
    selective_depth: int | None = None
    table_permille: int | None = None
    tablebase_hits: int | None = None


@dataclass(frozen=True)
class Option:
    name: str
    kind: Literal["check", "spin", "string", "button"]
    default: bool | int | str = ""
    least: int = 0  # these two are for a spin
    most: int = 0


class Thinker(ABC):
    """The server calls these one at a time, on one thread, beginning with `prepare`.

    Only the constructor, `name` and `options` must be quick: the handshake waits for them.
    """

    name: str = "Kosumi"
    options: Sequence[Option] = ()

    @abstractmethod
    def prepare(self) -> None:
        """Import and compile all that thinking needs, so that none of it is done on the clock."""

    @abstractmethod
    def forget(self) -> None:
        """Begin a new game."""

    def set_option(self, name: str, value: bool | int | str) -> None:
        """Take a checked value for one of `options`. Raise UserError to refuse it."""
        raise KeyError(name)

    @abstractmethod
    def think(
        self,
        board: chess.Board,
        limits: Limits,
        stop: threading.Event,
        on_info: Callable[[Info], None],
    ) -> Sequence[chess.Move]:
        """Return the best line, of at least one move, even if `stop` is already set.

        The board is valid, has a legal move, carries its history, and is this call's to change.
        """
