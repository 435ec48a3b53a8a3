"""Who chooses the chess page's moves and hints: a run's networks, or the classical engine."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any, NamedTuple

import chess

from board.chess.actions import move_of
from kosumi.web.play.opponents import Opponents, Turns
from kosumi.web.play.questions import MOST_SECONDS, AnyQuestion
from players.names import alphabeta_depth

if TYPE_CHECKING:
    from search.alphabeta.engine import AlphaBeta

DEPTHS = {1: 1, 16: 2, 100: 4, 400: 7, 1600: 11, 6400: 16}  # for the page's simulations
CENTIPAWNS_PER_DECADE = 400  # of the odds of winning


class Advice(NamedTuple):
    move: chess.Move
    visits: int
    win_rate: float  # for the player who would make it


class Adviser(ABC):
    @abstractmethod
    def about(self) -> dict[str, Any]: ...

    @abstractmethod
    def compile(self) -> None: ...

    @abstractmethod
    def advice(self, board: chess.Board, question: AnyQuestion) -> list[Advice]:
        """There is a legal move. The best comes first."""


class NetworkAdviser(Adviser):
    def __init__(self, opponents: Opponents) -> None:
        self._opponents = opponents

    def about(self) -> dict[str, Any]:
        return {"name": self._opponents.name} | self._opponents.choices()

    def compile(self) -> None:
        self._opponents.compile()

    def advice(self, board: chess.Board, question: AnyQuestion) -> list[Advice]:
        with self._opponents.analyst(question.network) as analyst:
            lines = analyst.lines(board, question.simulations, MOST_SECONDS)
        return [Advice(move_of(line.action, board), line.visits, line.win_rate) for line in lines]


class ClassicalAdviser(Adviser):
    def __init__(self, player: str) -> None:
        self._name, self._turns = player, Turns()
        depth = alphabeta_depth(player)
        self._depths = {simulations: depth or usual for simulations, usual in DEPTHS.items()}
        self._engine: AlphaBeta | None = None

    def about(self) -> dict[str, Any]:
        strengths = {simulations: f"Depth {depth}" for simulations, depth in self._depths.items()}
        return {"name": self._name, "strengths": strengths, "networks": [], "champions": []}

    def compile(self) -> None:
        self.advice(chess.Board(), AnyQuestion(simulations=1))

    def advice(self, board: chess.Board, question: AnyQuestion) -> list[Advice]:
        depth = max(each for least, each in self._depths.items() if least <= question.simulations)
        with self._turns.taken():
            from search.alphabeta.engine import AlphaBeta, Limits

            self._engine = self._engine or AlphaBeta()
            report = self._engine.think(board, Limits(depth=depth, seconds=MOST_SECONDS))
        return [Advice(report.line[0], 1, 1 / (1 + 10 ** (-report.score / CENTIPAWNS_PER_DECADE)))]
