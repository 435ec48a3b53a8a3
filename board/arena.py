"""One game at a time, in plain Python: what a referee and the players need of its rules.

Each game keeps its own kind of *board*, which holds a position and the moves that led to it. An
arena answers for that kind of board, so that matches and players need not know which game it is.
"""

import random
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar

if TYPE_CHECKING:
    from board.game import Position

Board = TypeVar("Board")
DeadStones = Callable[[int], frozenset[int]]
"""Asks a player, 0 or 1, which stones it takes for dead."""


class Ending(NamedTuple):
    """How a game ended."""

    points: float  # player 0's: 1, 0.5 or 0
    result: str  # as the game's records write it
    forfeit: str | None = None  # who failed, and how


class Arena(ABC, Generic[Board]):
    """The rules of one game, for its own kind of board. No method changes a board."""

    first: Board

    @abstractmethod
    def setup(self, board: Board) -> str:
        """Say how its game began, as `Game.start` reads it."""

    @abstractmethod
    def begun(self, setup: str) -> Board:
        """Give the first board of a stored game."""

    @abstractmethod
    def actions(self, board: Board) -> list[int]:
        """List the moves so far. With `setup`, they tell a board from all others."""

    def under(self, rules: str | None) -> "Arena[Board]":
        """Apply a command's --rules, in a game that has a choice of them."""
        return self

    def named(self, board: Board, action: int) -> str:
        """Write a move in the game's own notation."""
        return str(action)

    def move_names(self) -> list[str] | None:
        """List the name of each action, in a game whose names do not depend on the board."""
        return None

    def action_named(self, board: Board, name: str) -> int:
        """Read that notation. Raises ValueError for no move, and perhaps for an illegal one."""
        for action in self.legal_actions(board):
            if self.named(board, action).lower() == name.lower():
                return action
        raise ValueError("no legal move has that name")

    @abstractmethod
    def drawn(self, board: Board) -> str:
        """Draw it in text."""

    @abstractmethod
    def svg(self, board: Board) -> str: ...

    def numbered(self, board: Board) -> str:
        """Give the number of the next move, as the game's own notation counts."""
        return f"{len(self.actions(board)) + 1}."

    @abstractmethod
    def to_play(self, board: Board) -> int: ...

    @abstractmethod
    def legal_actions(self, board: Board) -> list[int]: ...

    def sensible_actions(self, board: Board) -> list[int]:
        """List those among which random play chooses."""
        return self.legal_actions(board)

    def opening_actions(self, board: Board) -> list[int]:
        """List those among which a random opening chooses."""
        return self.legal_actions(board)

    @abstractmethod
    def play(self, board: Board, action: int) -> Board:
        """Raises IllegalMoveError, which names the move and the reason."""

    @abstractmethod
    def ending(self, board: Board, dead_stones: DeadStones) -> Ending | None:
        """Return None while the game goes on."""

    def outcome(self, board: Board) -> float | None:
        """Give player 0's points if the game has ended, and needs no one's opinion to score."""
        ending = self.ending(board, lambda _: frozenset())
        return ending.points if ending else None

    def follows(self, board: Board) -> bool:
        """Say whether it is just what its last move made it, which in a record it need not be."""
        return True

    def conceded(self, loser: int, forfeit: str | None = None) -> Ending:
        """End a game by resignation, or by a forfeit."""
        return Ending(loser, ("0-1", "1-0")[loser], forfeit)

    @abstractmethod
    def written(self, board: Board, ending: Ending, players: tuple[str, str]) -> bytes:
        """Write a finished game as a file."""

    @abstractmethod
    def position(self, game: Any, board: Board) -> "Position":
        """Bring it over to this game's `Game`, in NumPy arrays and with no batch axis."""

    def resumed(self, position: "Position") -> "Position":
        """Let play go on where `Game` has ended it, and this arena has not."""
        return position

    def identity(self, board: Board) -> Hashable:
        """Return something that two openings share if they lead to the same game."""
        return tuple(self.actions(board))

    def opening(self, moves: int, seed: object) -> Board:
        """Play random moves, but none that would end the game."""
        board, rng = self.first, random.Random(str(seed))
        for _ in range(moves):
            after = self.play(board, rng.choice(self.opening_actions(board)))
            board = board if self.ending(after, lambda _: frozenset()) else after
        return board
