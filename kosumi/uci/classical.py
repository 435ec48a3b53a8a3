"""The classical engine, its book and its tablebases, behind the UCI server."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import chess

from infra.errors import UserError
from kosumi.uci.thinker import Info, Limits, Option, Thinker
from search.alphabeta.book import Book
from search.alphabeta.tablebases.syzygy import Syzygy
from search.alphabeta.techniques import Techniques

if TYPE_CHECKING:
    from search.alphabeta.engine import Report
    from search.alphabeta.tablebases.folder import Tablebases

HASH = Option("Hash", "spin", 16, 1, 32_768)  # megabytes
SWITCHES = {f"Use {name.replace('_', ' ').title()}": name for name in Techniques.names()}


class ClassicalThinker(Thinker):
    name = "Kosumi alphabeta"

    def __init__(
        self, depth: int | None = None, book: str = "", tablebases: str = "", syzygy: str = ""
    ) -> None:
        """Raise UserError for a path that is no use. `depth` is the most for any move."""
        self._depth, self._uses_book = depth, True
        self._book = Book(Path(book)) if book else None
        self._syzygy = Syzygy(syzygy) if syzygy else None
        self._tablebases = _tablebases_in(tablebases) if tablebases else None
        self.options = [
            HASH,
            Option("Clear Hash", "button"),
            Option("OwnBook", "check", True),
            Option("BookFile", "string", book),
            Option("TablebasePath", "string", tablebases),
            Option("SyzygyPath", "string", syzygy),
            *(Option(name, "check", True) for name in SWITCHES),
        ]

    def prepare(self) -> None:
        from search.alphabeta import engine

        self._engine = engine.AlphaBeta(megabytes=int(HASH.default))
        self._engine.think(chess.Board(), engine.Limits(depth=1))
        self._engine.use_tablebases(self._tablebases)

    def forget(self) -> None:
        self._engine.forget()

    def set_option(self, name: str, value: bool | int | str) -> None:
        match name:
            case "Hash":
                try:
                    self._engine.resize(int(value))
                except MemoryError:
                    raise UserError(f"There is no room for a Hash of {value} MB.") from None
            case "OwnBook":
                self._uses_book = bool(value)
            case "BookFile":
                self._book = Book(Path(str(value))) if value else None
            case "SyzygyPath":
                self._syzygy = Syzygy(str(value)) if value else None
            case "TablebasePath":
                self._tablebases = _tablebases_in(str(value)) if value else None
                self._engine.use_tablebases(self._tablebases)
            case _ if name in SWITCHES:
                switch = {SWITCHES[name]: bool(value)}
                self._engine.techniques = replace(self._engine.techniques, **switch)
        self.forget()

    def think(
        self,
        board: chess.Board,
        limits: Limits,
        stop: threading.Event,
        on_info: Callable[[Info], None],
    ) -> Sequence[chess.Move]:
        from search.alphabeta import engine

        moves: Sequence[chess.Move] = limits.moves or list(board.legal_moves)
        is_playing = not (limits.until_stopped or limits.mate)
        book = self._book if self._uses_book and is_playing else None
        if book and (move := book.choose(board, moves)):
            return [move]
        if self._syzygy and not (self._tablebases and self._tablebases.score(board) is not None):
            moves = self._syzygy.best_moves(board, moves)
        depth = min(filter(None, (limits.depth, self._depth)), default=None)
        own = engine.Limits(
            depth, limits.nodes, limits.seconds, limits.most_seconds, limits.mate, moves
        )
        return self._engine.think(board, own, stop, lambda report: on_info(_info(report))).line


def _tablebases_in(folder: str) -> "Tablebases":
    from search.alphabeta.tablebases.folder import Tablebases

    tablebases = Tablebases.read(Path(folder))
    tablebases.score(chess.Board())  # so that this is not compiled on the clock
    return tablebases


def _info(report: "Report") -> Info:
    return Info(
        report.line,
        report.depth,
        report.nodes,
        report.score,
        report.mate,
        report.selective_depth,
        report.table_permille,
        report.tablebase_hits,
    )
