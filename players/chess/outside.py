"""Another chess program as a player, over the Universal Chess Interface."""

import contextlib
import logging
import os
import signal
import subprocess

import chess
import chess.engine

from board.chess.actions import action_of
from players.player import ForfeitError, Player
from players.programs import QUIT_SECONDS, cannot_start


class UciEngine(Player[chess.Board]):
    """Another chess program. One that fails is stopped, and started afresh when next needed."""

    def __init__(self, name: str, command: list[str], seconds: float, timeout: float) -> None:
        """It is asked to think for `seconds`, and may be `timeout` late."""
        self.name, self._seconds, self._timeout = name, seconds, timeout
        self._command = command
        self._engine: chess.engine.SimpleEngine | None = None
        self._games = 0
        logging.getLogger("chess.engine").setLevel(logging.CRITICAL)  # a forfeit says it all

    def begin(self, board: chess.Board) -> None:
        self._games += 1
        if self._engine is None:
            try:
                self._engine = chess.engine.SimpleEngine.popen_uci(
                    self._command, timeout=self._timeout, setpgrp=True, stderr=subprocess.DEVNULL
                )
            except (TimeoutError, chess.engine.EngineError) as error:
                raise self._failed("uci", error) from None
            except OSError as error:
                raise cannot_start(self._command, error) from None

    def move(self, board: chess.Board) -> int:
        if self._engine is None:
            self.begin(board)
        assert self._engine
        try:
            limit = chess.engine.Limit(time=self._seconds)
            move = self._engine.play(board, limit, game=self._games).move
        except (TimeoutError, chess.engine.EngineError) as error:
            raise self._failed("go", error) from None
        if not move:
            raise ForfeitError("gave no move")
        return action_of(move, board.turn)

    def close(self) -> None:
        if self._engine:
            self._engine.timeout = QUIT_SECONDS
            with contextlib.suppress(TimeoutError, chess.engine.EngineError):
                self._engine.quit()
            self._kill()

    def _failed(self, command: str, error: Exception) -> ForfeitError:
        self._kill()
        if isinstance(error, TimeoutError):
            return ForfeitError(f"did not answer {command} within {self._timeout:g} s")
        if isinstance(error, chess.engine.EngineTerminatedError):
            return ForfeitError(f"died at {command}")
        return ForfeitError(f"answered {command} wrongly ({str(error)[:200]!r})")

    def _kill(self) -> None:
        if engine := self._engine:
            self._engine = None
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(engine.transport.get_pid(), signal.SIGKILL)
            engine.close()
