"""What the routes of `kosumi play` need of a game, beyond its `Arena`."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, Generic

from fastapi import FastAPI

from board.arena import Board
from board.errors import IllegalMoveError
from board.records.writer import Frame
from board.registry import writer_for
from infra.errors import UserError
from kosumi.web.play.opponents import Opponents, limits_of
from kosumi.web.play.questions import PageGame, Question
from players.analyst import Limits
from players.names import Spec
from players.review import PositionAnalysis


class Table(ABC, Generic[Board]):
    """One game's share of the page's server. Its entry in the registry names it."""

    page_game: ClassVar[type[PageGame]] = PageGame  # how the page describes a game

    def __init__(self, opponents: Opponents) -> None:
        self.opponents, self.arena = opponents, opponents.arena
        self.writer = writer_for(opponents.game)

    @abstractmethod
    def about(self) -> dict[str, Any]:
        """Say what the page needs to know once."""

    @abstractmethod
    def frame(self, board: Board) -> Frame:
        """Lay a position out for drawing."""

    @abstractmethod
    def position(self, board: Board) -> dict[str, Any]:
        """Say what else play needs: at least the `legal` moves, and those that were `played`."""

    @abstractmethod
    def written(self, board: Board, question: Question[Any]) -> bytes: ...

    def board(self, game: Any) -> Board:
        """Replay a `page_game`."""
        board = self.first(game)
        for number, (player, action) in enumerate(game.moves, start=1):
            try:
                board = self.after(board, player, action)
            except IllegalMoveError as error:
                raise UserError(f"Move {number} is illegal: {error}.") from None
        return board

    def first(self, game: Any) -> Board:
        return self.arena.first

    def after(self, board: Board, player: int, action: int) -> Board:
        return self.arena.play(board, action)

    def as_game(self, record: Any) -> dict[str, Any]:
        """Give a record as a `page_game`, under the key `game`."""
        return {"game": {"moves": record.moves()}}

    def size_of(self, board: Board) -> int | None:
        """Give its lines, in a game that has a choice of them."""
        return None

    def choose(self, analyst: Any, board: Board, question: Question[Any]) -> int:
        """Make the opponent's move. The analyst's first choice is the usual one."""
        analyst.forget()
        limits = limits_of(self.opponents.opponent(question.network), question.simulations)
        return int(analyst.analyse(board, limits).lines[0].action)

    def hint_limits(self, adviser: Spec, simulations: int) -> Limits:
        return limits_of(adviser, simulations)

    def completed(self, found: PositionAnalysis, analyst: Any, board: Board) -> PositionAnalysis:
        """Add to a hint what the search did not give."""
        return found

    def add_routes(self, app: FastAPI) -> None:
        """Add any that only this game has."""
