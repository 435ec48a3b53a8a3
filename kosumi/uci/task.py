"""One `go`, from its arrival to its `bestmove`."""

import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import replace

import chess

from board.chess.actions import move_of, played
from kosumi.uci.go import GoCommand
from kosumi.uci.info import Info
from kosumi.uci.preferences import Preferences
from players.analyst import Analysis, Analyst, Limits
from players.chess.stopgap import stopgap_move

NO_MOVE = "0000"


def after(seconds: float, work: Callable[[], object]) -> None:
    timer = threading.Timer(seconds, work)
    timer.daemon = True
    timer.start()


class SearchTask:
    """One search. `run` is for the analyst's thread, and the rest for the one that reads."""

    def __init__(
        self,
        board: chess.Board | None,
        go: GoCommand,
        preferences: Preferences,
        say: Callable[[str], None],
    ) -> None:
        self._board, self._go, self._preferences, self._say = board, go, preferences, say
        self._asked_at = time.monotonic()
        self._stop, self._may_answer = threading.Event(), threading.Event()
        self._taken = threading.Lock()  # by whichever thread is to answer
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
            after(self._go.limits.seconds, self.stop)

    def answer_in_time(self) -> None:
        """The analyst is compiling. If the time is up before it is ready, move without it."""

        def stand_in() -> None:
            self._stop.wait(None if self._go.is_pondering else self._go.limits.most_seconds)
            self._answer(self._stopgap)

        threading.Thread(target=stand_in, daemon=True).start()

    def run(self, analyst: Callable[[], Analyst[chess.Board]]) -> None:
        self._answer(lambda board: self._search(board, analyst()))

    def _answer(self, find: Callable[[chess.Board], Sequence[chess.Move]]) -> None:
        """Answer exactly once, even if the analyst fails, or could not be loaded."""
        if not self._taken.acquire(blocking=False):
            return
        line: Sequence[chess.Move] = []
        try:
            if self._board is None:
                self._say("info string error: the last position was refused, so give another")
            elif line := self._allowed(self._board)[:1]:
                line = find(self._board)
            else:
                self._say(f"info depth 0 score {'mate' if self._board.is_check() else 'cp'} 0")
        finally:
            self._may_answer.wait()
            self._is_answered = True
            reply = f" ponder {line[1]}" if len(line) > 1 else ""
            self._say(f"bestmove {line[0] if line else NO_MOVE}{reply}")

    def _search(self, board: chess.Board, analyst: Analyst[chess.Board]) -> list[chess.Move]:
        info = Info(board, self._preferences, self._asked_at)

        def tell(found: Analysis) -> None:
            for line in info.lines(found):
                self._say(line)

        found = analyst.analyse(board, self._preferences.limited(self._limits()), self._stop, tell)
        chosen = self._preferences.choice(found.lines)
        return played(board.copy(stack=False), chosen.variation).move_stack

    def _stopgap(self, board: chess.Board) -> list[chess.Move]:
        self._say("info string still compiling, so this move is not searched")
        return [stopgap_move(board, self._allowed(board))]

    def _allowed(self, board: chess.Board) -> list[chess.Move]:
        return [move_of(each, board) for each in self._go.limits.actions] or list(board.legal_moves)

    def _limits(self) -> Limits:
        limits = self._go.limits
        if self._go.is_infinite or self._go.is_pondering:
            return replace(limits, seconds=None, most_seconds=None, until_stopped=True)
        if limits.seconds is None or limits.most_seconds is None:
            return limits
        waited = time.monotonic() - self._asked_at
        seconds, most = (max(each - waited, 0) for each in (limits.seconds, limits.most_seconds))
        return replace(limits, seconds=seconds, most_seconds=most)
