"""Whatever can say more of a position than one move: a position and limits give lines.

Each analyst is a player too, and a player can stand in for an analyst that knows only one move.
"""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic

import numpy as np

from board.arena import Board
from players.player import Player
from search.line import Line


@dataclass(frozen=True)
class Limits:
    """When to stop thinking: at the first of these that is reached."""

    seconds: float | None = None  # to aim for
    most_seconds: float | None = None  # never to be exceeded; by default `seconds`
    depth: int | None = None
    nodes: int | None = None  # for a network, simulations
    mate: int | None = None  # a mate in at most this many moves has been found
    actions: tuple[int, ...] = ()  # choose among these legal moves, or among all if none
    until_stopped: bool = False  # as when pondering: an analyst's own limits do not apply
    lines: int = 1  # to find at least, as far as there are moves


@dataclass(frozen=True)
class Analysis:
    """What an analyst has found so far. Scores are for the player to move."""

    lines: list[Line]  # the best first
    ownership: np.ndarray | None = None  # player 0's, from a network with such a head
    has_lead: bool = False  # or else each line's means nothing
    nodes: int = 0
    depth: int = 0
    # The rest are alpha-beta's.
    selective_depth: int | None = None
    table_permille: int | None = None
    tablebase_hits: int | None = None


Report = Callable[[Analysis], None]


class Analyst(ABC, Generic[Board]):
    """A search of one position at a time, which may keep what it learns for the next."""

    def forget(self) -> None:
        """Begin a new game."""

    def start_afresh(self, board: Board) -> None:
        """Make this board's search independent of all before it, even in its random draws."""
        self.forget()

    def glance(self, boards: Sequence[Board]) -> list[float]:
        """Give player 0's chances on each board at little cost, if it has a quick way to."""
        return []

    @abstractmethod
    def analyse(
        self,
        board: Board,
        limits: Limits,
        stop: threading.Event | None = None,
        report: Report | None = None,
    ) -> Analysis:
        """Find at least one line, even if `stop` is set. `report` hears now and then, and last."""


class AnalystPlayer(Player[Board]):
    """A player that takes an analyst's first choice."""

    def __init__(self, name: str, analyst: Analyst[Board], limits: Limits) -> None:
        self.name, self._analyst, self._limits = name, analyst, limits

    def begin(self, board: Board) -> None:
        self._analyst.forget()

    def move(self, board: Board) -> int:
        return self._analyst.analyse(board, self._limits).lines[0].action


class PlayerAnalyst(Analyst[Board]):
    """An analyst that only asks a player for its move. Of the limits it heeds `actions`."""

    def __init__(self, player: Player[Board]) -> None:
        self._player = player

    def analyse(
        self,
        board: Board,
        limits: Limits,
        stop: threading.Event | None = None,
        report: Report | None = None,
    ) -> Analysis:
        action = self._player.move(board)
        allowed = limits.actions or (action,)
        return Analysis([Line([action if action in allowed else allowed[0]])])
