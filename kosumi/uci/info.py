"""The `info` lines of one search."""

import time
from collections.abc import Iterator, Sequence

import chess

from board.chess.actions import played
from kosumi.uci.go import MILLISECONDS
from kosumi.uci.preferences import Preferences, score_of
from players.analyst import Analysis
from players.chess.centipawns import wins_draws_losses
from search.line import Line


class Info:
    """A writer of what an analyst has found. Its depth never falls, or GUIs would drop the line."""

    def __init__(self, board: chess.Board, preferences: Preferences, started: float) -> None:
        self._board, self._preferences, self._started, self._depth = board, preferences, started, 1

    def lines(self, found: Analysis) -> Iterator[str]:
        seconds = max(time.monotonic() - self._started, 1 / MILLISECONDS)
        self._depth = max(self._depth, found.depth)
        for rank, line in enumerate(found.lines[: self._preferences.lines], start=1):
            mate = line.mate or int(self._after([line.action]).is_checkmate())
            fields = {
                "depth": self._depth,
                "seldepth": found.selective_depth,
                "multipv": rank,
                "score": f"mate {mate}" if mate else f"cp {score_of(line)}",
                "wdl": self._wdl(line, mate),
                "nodes": found.nodes,
                "nps": round(found.nodes / seconds),
                "hashfull": found.table_permille,
                "tbhits": found.tablebase_hits,
                "time": round(seconds * MILLISECONDS),
                "pv": " ".join(map(str, self._after(line.variation).move_stack)),
            }
            told = (f"{name} {value}" for name, value in fields.items() if value is not None)
            yield f"info {' '.join(told)}"

    def _wdl(self, line: Line, mate: int) -> str | None:
        if not self._preferences.shows_wdl:
            return None
        return " ".join(map(str, wins_draws_losses(float(mate > 0) if mate else line.win_rate)))

    def _after(self, actions: Sequence[int]) -> chess.Board:
        return played(self._board.copy(stack=False), actions)
