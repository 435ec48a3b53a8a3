"""The engine as Python sees it: deepening the compiled search until a limit is reached."""

import contextlib
import math
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import astuple, dataclass, replace

import chess
import numpy as np

from board.chess.bitboards.boards import key_of, load, packed, unpacked
from board.chess.bitboards.structs import Array
from search.alphabeta.negamax import search_root
from search.alphabeta.state import (
    DECISIVE,
    DEEPEST,
    DRAW,
    FIFTY_MOVES,
    INFINITY,
    MATE,
    Search,
    Tables,
)
from search.alphabeta.tablebases import Tablebases
from search.alphabeta.techniques import Techniques
from search.alphabeta.terms import fitted_weights
from search.alphabeta.transpositions import empty_table, permille_used

DEFAULT_MEGABYTES = 16
ENDLESS = 1 << 62
ASPIRATION_DEPTH, ASPIRATION_WINDOW, ASPIRATION_GROWTH = 5, 25, 3
LAST_START = 0.6  # of the time allotted: a depth that is begun later would overrun it
PLIES_TO_CONFIRM_MATE = 4
POLL_SECONDS = 0.005


@dataclass(frozen=True)
class Limits:
    """Thinking ends at the first of these that is reached."""

    depth: int | None = None
    nodes: int | None = None
    seconds: float | None = None  # what it aims for, between depths
    most_seconds: float | None = None  # when it breaks off; by default `seconds`
    mate: int | None = None  # a mate in at most this many moves has been found
    moves: Sequence[chess.Move] = ()  # choose among these, if any is legal


@dataclass(frozen=True)
class Report:
    line: tuple[chess.Move, ...]  # empty only if there is no legal move
    score: int = DRAW  # for the player to move
    depth: int = 0
    selective_depth: int = 0
    nodes: int = 0
    tablebase_hits: int = 0
    table_permille: int = 0

    @property
    def move(self) -> chess.Move | None:
        return self.line[0] if self.line else None

    @property
    def mate(self) -> int | None:
        """In moves, and negative when being mated."""
        moves = (MATE - abs(self.score) + 1) // 2
        return None if abs(self.score) < DECISIVE else moves if self.score > 0 else -moves


class AlphaBeta:
    """One thought at a time. The first one compiles the search, or loads it from the cache."""

    def __init__(
        self,
        techniques: Techniques | None = None,
        megabytes: int = DEFAULT_MEGABYTES,
        weights: Array | None = None,
    ) -> None:
        self.techniques = techniques or Techniques()
        self._search = Search.zeros()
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
        self._search.history.fill(0)

    def think(
        self,
        board: chess.Board,
        limits: Limits,
        stop: threading.Event | None = None,
        on_report: Callable[[Report], None] = lambda _: None,
    ) -> Report:
        """Raise ValueError for an impossible position. `on_report` hears of each depth."""
        started, search = time.monotonic(), self._search
        moves = self._begin(board, limits)
        if not moves:
            return Report((), -MATE if board.is_check() else DRAW)
        deepest = DEEPEST if limits.depth is None else min(max(limits.depth, 1), DEEPEST)
        deepens = self.techniques.iterative_deepening or limits.depth is None
        most_seconds = limits.seconds if limits.most_seconds is None else limits.most_seconds
        report = Report((moves[0],))
        with self._watching(stop, started + (math.inf if most_seconds is None else most_seconds)):
            for depth in range(1 if deepens else deepest, deepest + 1):
                report = replace(
                    self._deepen(report, depth),
                    selective_depth=int(search.deepest_ply),
                    nodes=int(search.nodes),
                    tablebase_hits=int(search.tablebase_hits),
                    table_permille=permille_used(self._tables.transpositions, search.age),
                )
                on_report(report)
                elapsed = time.monotonic() - started
                if self._is_stopped() or _is_enough(report, limits, len(moves), elapsed):
                    break
        return report

    def _begin(self, board: chess.Board, limits: Limits) -> list[chess.Move]:
        search = self._search
        load(board, search.frames[0].position)
        legal = list(board.legal_moves)
        moves = [move for move in legal if move in limits.moves] or legal
        search.root_moves.length = len(moves)
        search.root_moves.moves[: len(moves)] = [packed(move) for move in moves]
        search.keys.fill(0)
        earlier = board.copy(stack=min(max(board.halfmove_clock, 0), FIFTY_MOVES))
        for plies_ago in range(1, len(earlier.move_stack) + 1):
            earlier.pop()
            search.keys[FIFTY_MOVES - plies_ago] = key_of(earlier)
        np.asarray(search.frames)["killers"] = 0
        search.uses = astuple(self.techniques)  # type: ignore[assignment]
        search.age += 1
        search.nodes = search.deepest_ply = search.tablebase_hits = 0
        search.most_nodes = ENDLESS if limits.nodes is None else min(limits.nodes, ENDLESS)
        return moves

    def _deepen(self, report: Report, depth: int) -> Report:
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


def _is_enough(report: Report, limits: Limits, choices: int, elapsed: float) -> bool:
    if limits.mate is not None and 0 < (report.mate or 0) <= limits.mate:
        return True
    if limits.seconds is None or limits.most_seconds in (None, limits.seconds):
        return False  # time that is not used now cannot be used later
    is_settled = report.depth >= MATE - abs(report.score) + PLIES_TO_CONFIRM_MATE
    return choices == 1 or is_settled or elapsed > LAST_START * limits.seconds
