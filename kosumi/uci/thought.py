"""One `go`, from its arrival to its `bestmove`."""

import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import replace

import chess

from board.chess.actions import action_of, played
from kosumi.uci.go import MILLISECONDS, Go
from players.analyst import Analysis, Analyst, Limits
from players.chess.centipawns import centipawns_of

NO_MOVE = "0000"


class Thought:
    """One search. `run` is for the analyst's thread, and the rest for the one that reads."""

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

    def run(self, analyst: Callable[[], Analyst[chess.Board]]) -> None:
        """Answer exactly once, even if the analyst fails, or could not be loaded."""
        line: Sequence[chess.Move] = []
        try:
            if self._board is None:
                self._say("info string error: the last position was refused, so give another")
            elif legal := [action_of(move, self._board.turn) for move in self._board.legal_moves]:
                line = self._moves((self._go.limits.actions or legal)[:1])
                found = analyst().analyse(self._board, self._limits(), self._stop, self._tell)
                line = self._moves(found.lines[0].variation)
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

    def _moves(self, actions: Sequence[int]) -> list[chess.Move]:
        assert self._board
        return list(played(self._board.copy(stack=False), actions).move_stack)

    def _score(self, info: Analysis) -> str:
        assert self._board
        best = info.lines[0]
        if info.mate is not None:
            return f"mate {info.mate}"
        if info.centipawns is not None:
            return f"cp {info.centipawns}"
        mates = played(self._board.copy(stack=False), [best.action]).is_checkmate()
        return "mate 1" if mates else f"cp {centipawns_of(best.win_rate)}"

    def _tell(self, info: Analysis) -> None:
        seconds = max(time.monotonic() - self._asked_at, 1 / MILLISECONDS)
        fields = {
            "depth": info.depth,
            "seldepth": info.selective_depth,
            "score": self._score(info),
            "nodes": info.nodes,
            "nps": round(info.nodes / seconds),
            "hashfull": info.table_permille,
            "tbhits": info.tablebase_hits,
            "time": round(seconds * MILLISECONDS),
            "pv": " ".join(map(str, self._moves(info.lines[0].variation))),
        }
        told = (f"{name} {value}" for name, value in fields.items() if value is not None)
        self._say(f"info {' '.join(told)}")
