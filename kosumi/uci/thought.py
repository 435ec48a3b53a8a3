"""One `go`, from its arrival to its `bestmove`."""

import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import replace

import chess

from kosumi.uci.go import MILLISECONDS, Go
from kosumi.uci.thinker import Info, Limits, Thinker

NO_MOVE = "0000"


class Thought:
    """`run` is for the thinker's thread, and the rest for the one that reads commands."""

    def __init__(self, board: chess.Board | None, go: Go, say: Callable[[str], None]) -> None:
        self._board, self._go, self._say = board, go, say
        self._asked_at = time.monotonic()
        self._stop, self._may_answer = threading.Event(), threading.Event()
        self._is_answered = False
        limits = go.limits
        self._has_limit = any(
            each is not None for each in (limits.seconds, limits.depth, limits.nodes, limits.mate)
        )
        if not (go.is_infinite or go.is_pondering):
            self._may_answer.set()

    @property
    def is_active(self) -> bool:
        return not (self._is_answered or self._stop.is_set())

    @property
    def is_open_ended(self) -> bool:
        return not (self._has_limit and self._may_answer.is_set())

    def stop(self) -> None:
        self._stop.set()
        self._may_answer.set()

    def ponder_hit(self) -> None:
        """The expected move was played, so the clock starts now."""
        if not self._go.is_pondering or self._go.is_infinite or self._may_answer.is_set():
            return
        self._may_answer.set()
        if not self._has_limit:
            self.stop()
        elif self._go.limits.seconds is not None:
            timer = threading.Timer(self._go.limits.seconds, self.stop)
            timer.daemon = True
            timer.start()

    def run(self, thinker: Thinker) -> None:
        """Answer exactly once, even if the thinker fails."""
        line: Sequence[chess.Move] = []
        try:
            if self._board is None:
                self._say("info string error: the last position was refused, so give another")
            elif legal := self._go.limits.moves or list(self._board.legal_moves):
                line = legal[:1]
                line = thinker.think(self._board, self._limits(), self._stop, self._tell)
            else:
                self._say(f"info depth 0 score {'mate' if self._board.is_check() else 'cp'} 0")
        finally:
            self._may_answer.wait()
            self._is_answered = True
            reply = f" ponder {line[1]}" if len(line) > 1 else ""
            self._say(f"bestmove {line[0] if line else NO_MOVE}{reply}")

    def _limits(self) -> Limits:
        limits = self._go.limits
        if self._go.is_infinite or self._go.is_pondering:
            return replace(limits, seconds=None, most_seconds=None, until_stopped=True)
        if limits.seconds is None or limits.most_seconds is None:
            return limits
        waited = time.monotonic() - self._asked_at
        seconds, most = (max(each - waited, 0) for each in (limits.seconds, limits.most_seconds))
        return replace(limits, seconds=seconds, most_seconds=most)

    def _tell(self, info: Info) -> None:
        seconds = max(time.monotonic() - self._asked_at, 1 / MILLISECONDS)
        facts = {
            "depth": info.depth,
            "seldepth": info.selective_depth,
            "score": f"cp {info.centipawns}" if info.mate is None else f"mate {info.mate}",
            "nodes": info.nodes,
            "nps": round(info.nodes / seconds),
            "hashfull": info.table_permille,
            "tbhits": info.tablebase_hits,
            "time": round(seconds * MILLISECONDS),
            "pv": " ".join(map(str, info.line)),
        }
        told = (f"{name} {value}" for name, value in facts.items() if value is not None)
        self._say(f"info {' '.join(told)}")
