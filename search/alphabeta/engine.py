"""The engine as Python sees it: deepening the compiled search until a limit is reached."""

import contextlib
import math
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import astuple, replace

import chess
import numpy as np

from board.chess.bitboards.boards import key_of, load, packed, unpacked
from board.chess.bitboards.structs import Array
from board.chess.claims import clock_in_force
from search.alphabeta.evaluation.terms import fitted_weights
from search.alphabeta.limits import DepthReport, EngineLimits
from search.alphabeta.negamax import search_root
from search.alphabeta.state import (
    DRAW,
    FIFTY_MOVES,
    INFINITY,
    MATE,
    SearchState,
    Tables,
)
from search.alphabeta.tablebases.folder import Tablebases
from search.alphabeta.techniques import Techniques
from search.alphabeta.transpositions import empty_table, permille_used

__all__ = ["AlphaBeta", "DepthReport", "EngineLimits"]

DEFAULT_MEGABYTES = 16
ENDLESS = 1 << 62
ASPIRATION_DEPTH, ASPIRATION_WINDOW, ASPIRATION_GROWTH = 5, 25, 3
# The share of the time allotted after which no depth is begun, by how long the best move has stood.
LAST_STARTS = 1.3, 1.0, 0.8, 0.7, 0.6, 0.6, 0.5
POLL_SECONDS = 0.005
CAREFUL_DEPTH = 4

Moves = list[chess.Move]


class AlphaBeta:
    """The engine, for one search at a time. The first compiles it, or loads it from the cache."""

    def __init__(
        self,
        techniques: Techniques | None = None,
        megabytes: int = DEFAULT_MEGABYTES,
        weights: Array | None = None,
    ) -> None:
        self.techniques = techniques or Techniques()
        self._search = SearchState.zeros()
        self._search.weights[:] = fitted_weights() if weights is None else weights
        none = Tablebases()
        self._tables = Tables(empty_table(megabytes), none.entries, none.starts)

    def resize(self, megabytes: int) -> None:
        self._tables = self._tables._replace(transpositions=empty_table(megabytes))

    def use_tablebases(self, tablebases: Tablebases | None) -> None:
        tablebases = tablebases or Tablebases()
        self._tables = Tables(self._tables.transpositions, tablebases.entries, tablebases.starts)
        self.forget()

    def forget(self) -> None:
        """Begin a new game."""
        self._tables.transpositions.view(np.uint8).fill(0)
        for learnt in (self._search.history, self._search.sequels, self._search.corrections):
            learnt.fill(0)

    def think(
        self,
        board: chess.Board,
        limits: EngineLimits,
        stop: threading.Event | None = None,
        on_report: Callable[[DepthReport], None] = lambda _: None,
    ) -> DepthReport:
        """Raise ValueError for an impossible position. `on_report` hears of each depth."""
        started, search = time.monotonic(), self._search
        legal = list(board.legal_moves)
        moves = [move for move in legal if move in limits.moves] or legal
        if not moves:
            return DepthReport((), -MATE if board.is_check() else DRAW)
        if board.halfmove_clock == FIFTY_MOVES - 1 and limits.lines == 1 and not limits.mate:
            moves = self._without_careless_draws(board, moves)
        self._begin(board, limits)
        deepens = self.techniques.iterative_deepening or limits.depth is None
        most_seconds = limits.seconds if limits.most_seconds is None else limits.most_seconds
        report, changed_at = DepthReport((moves[0],)), 0
        with self._watching(stop, started + (math.inf if most_seconds is None else most_seconds)):
            for depth in range(1 if deepens else limits.deepest, limits.deepest + 1):
                before = report.move
                report = replace(
                    self._lines(report, depth, moves, limits.lines, len(legal)),
                    selective_depth=int(search.deepest_ply),
                    nodes=int(search.nodes),
                    tablebase_hits=int(search.tablebase_hits),
                    table_permille=permille_used(self._tables.transpositions, search.age),
                )
                on_report(report)
                changed_at = changed_at if report.move == before else depth
                share = LAST_STARTS[min(depth - changed_at, len(LAST_STARTS) - 1)]
                spent = (time.monotonic() - started) / share if len(moves) > 1 else math.inf
                if self._is_stopped() or limits.are_met(report, spent):
                    break
        return report

    def _without_careless_draws(self, board: chess.Board, moves: Moves) -> Moves:
        """Every quiet move draws now. Keep the one that is best if the draw is not claimed."""
        if not (quiet := [move for move in moves if not board.is_zeroing(move)]):
            return moves
        (fresh := board.copy(stack=False)).halfmove_clock = 0
        best = self.think(fresh, EngineLimits(depth=CAREFUL_DEPTH, moves=quiet)).move
        return [move for move in moves if move == best or move not in quiet]

    def _begin(self, board: chess.Board, limits: EngineLimits) -> None:
        search = self._search
        load(board, search.frames[0].position)
        search.frames[0].position.clock = clock_in_force(board)
        search.keys.fill(0)
        earlier = board.copy(stack=min(max(board.halfmove_clock, 0), FIFTY_MOVES))
        for plies_ago in range(1, len(earlier.move_stack) + 1):
            earlier.pop()
            search.keys[FIFTY_MOVES - plies_ago] = key_of(earlier)
        np.asarray(search.frames)["killers"] = 0
        uses = self.techniques.without_guesses() if limits.mate else self.techniques
        search.uses = astuple(uses)  # type: ignore[assignment]
        search.age += 1
        search.nodes = search.deepest_ply = search.tablebase_hits = 0
        search.most_nodes = ENDLESS if limits.nodes is None else min(limits.nodes, ENDLESS)

    def _lines(
        self, last: DepthReport, depth: int, moves: Moves, count: int, legal: int
    ) -> DepthReport:
        """Search one depth again and again, each time without the moves that are placed (MultiPV).

        Several lines are given only if all are finished, so that they can be compared.
        """
        search, earlier, found = self._search, (last, *last.others), list[DepthReport]()
        for rank in range(min(count, len(moves))):
            left = [move for move in moves if all(move != each.move for each in found)]
            search.root_moves.length, search.is_partial = len(left), len(left) < legal
            search.root_moves.moves[: len(left)] = [packed(move) for move in left]
            found.append(self._deepen(earlier[min(rank, len(earlier) - 1)], depth))
            if self._is_stopped():
                return last if last.others else replace(found[0], others=())
        best, *others = sorted(found, key=lambda each: -each.score)
        return replace(best, others=tuple(replace(each, others=()) for each in others))

    def _deepen(self, report: DepthReport, depth: int) -> DepthReport:
        """Search one depth, widening the window until the score is inside it."""
        root, window = self._search.frames[0], ASPIRATION_WINDOW
        alpha, beta = -INFINITY, INFINITY
        if self.techniques.aspiration and self.techniques.alpha_beta and depth >= ASPIRATION_DEPTH:
            alpha, beta = report.score - window, report.score + window
        while True:
            score = search_root(self._search, self._tables, depth, alpha, beta)
            if root.line_length:
                report = replace(report, line=tuple(map(unpacked, root.line[: root.line_length])))
            if self._is_stopped():
                return report
            if alpha < score < beta:
                return replace(report, score=score, depth=depth)
            window *= ASPIRATION_GROWTH
            if score <= alpha:
                alpha = max(score - window, -INFINITY)
            else:
                beta = min(score + window, INFINITY)

    def _is_stopped(self) -> bool:
        return bool(self._search.nodes >= self._search.most_nodes)

    @contextlib.contextmanager
    def _watching(self, stop: threading.Event | None, deadline: float) -> Iterator[None]:
        """Compiled code can read neither a clock nor an event, so a thread does that for it."""
        if stop is None and deadline == math.inf:
            yield
            return
        finished = threading.Event()

        def watch() -> None:
            while not finished.wait(POLL_SECONDS):
                if time.monotonic() + POLL_SECONDS > deadline or (stop and stop.is_set()):
                    self._search.most_nodes = 0

        (watcher := threading.Thread(target=watch, daemon=True)).start()
        try:
            yield
        finally:
            finished.set()
            watcher.join()
