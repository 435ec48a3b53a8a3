"""The alpha-beta engine, with its book and its tablebases, as an analyst."""

import threading
from collections.abc import Sequence

import chess

from board.chess.actions import action_of, actions_of, move_of
from players.analyst import Analysis, Analyst, Limits, Report
from players.chess.centipawns import win_rate_of
from search.alphabeta import engine
from search.alphabeta.book import Book
from search.alphabeta.tablebases.folder import Tablebases
from search.alphabeta.tablebases.syzygy import Syzygy
from search.line import Line

NODES_AT_A_GLANCE = 3000


class ClassicalAnalyst(Analyst[chess.Board]):
    """The classical engine. It takes a move from its book if it has one."""

    def __init__(self, depth: int | None = None) -> None:
        """Compile, so that that costs no move's time. `depth` is the most for any move."""
        self.engine, self._depth = engine.AlphaBeta(), depth
        self.book: Book | None = None
        self.uses_book = True
        self.syzygy: Syzygy | None = None
        self.engine.think(chess.Board(), engine.EngineLimits(depth=1))
        self.use_tablebases(None)

    def use_tablebases(self, tablebases: Tablebases | None) -> None:
        self._tablebases = tablebases
        self.engine.use_tablebases(tablebases)
        if tablebases:
            tablebases.score(chess.Board())  # so that this is not compiled on the clock

    def forget(self) -> None:
        self.engine.forget()

    def glance(self, boards: Sequence[chess.Board]) -> list[float]:
        limits = engine.EngineLimits(nodes=NODES_AT_A_GLANCE)
        scores = ((self.engine.think(each, limits).score, each.turn) for each in boards)
        return [win_rate_of(score if is_whites else -score) for score, is_whites in scores]

    def analyse(
        self,
        board: chess.Board,
        limits: Limits,
        stop: threading.Event | None = None,
        report: Report | None = None,
    ) -> Analysis:
        allowed = [move_of(action, board) for action in limits.actions]
        moves: Sequence[chess.Move] = allowed or list(board.legal_moves)
        is_playing = not (limits.until_stopped or limits.mate)
        if self.book and self.uses_book and is_playing and (move := self.book.choose(board, moves)):
            return Analysis([Line([action_of(move, board.turn)])])
        if self.syzygy and not (self._tablebases and self._tablebases.score(board) is not None):
            moves = self.syzygy.best_moves(board, moves)
        depth = min(filter(None, (limits.depth, self._depth)), default=None)
        own = engine.EngineLimits(
            depth,
            limits.nodes,
            limits.seconds,
            limits.most_seconds,
            limits.mate,
            moves,
            limits.lines,
        )

        def tell(found: engine.DepthReport) -> None:
            if report:
                report(_analysis(found, board.turn))

        return _analysis(self.engine.think(board, own, stop, tell), board.turn)


def _analysis(found: engine.DepthReport, turn: chess.Color) -> Analysis:
    def line(each: engine.DepthReport) -> Line:
        variation, score = actions_of(each.line, turn), each.score
        return Line(variation, win_rate_of(score), centipawns=score, mate=each.mate)

    return Analysis(
        [line(each) for each in (found, *found.others)],
        nodes=found.nodes,
        depth=found.depth,
        selective_depth=found.selective_depth,
        table_permille=found.table_permille,
        tablebase_hits=found.tablebase_hits,
    )
