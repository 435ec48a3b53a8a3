"""Another chess program as a player, over the Universal Chess Interface."""

import contextlib
import logging
import os
import signal
import subprocess

import chess
import chess.engine

from players.chess.player import ChessPlayer
from players.go.outside import QUIT_SECONDS, cannot_start, command_of
from players.player import ForfeitError


class UciEngine(ChessPlayer):
    """An engine that fails is stopped, and started afresh for the next game."""

    def __init__(self, command: str, seconds: float, timeout: float) -> None:
        """It is asked to think for `seconds`, and may be `timeout` late."""
        self.name, self._seconds, self._timeout = f"uci:{command}", seconds, timeout
        self._command = command_of(command, self.name)
        self._engine: chess.engine.SimpleEngine | None = None
        self._games = 0
        logging.getLogger("chess.engine").setLevel(logging.CRITICAL)  # a forfeit says it all

    def begin(self) -> None:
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

    def move(self, board: chess.Board) -> chess.Move:
        assert self._engine
        try:
            limit = chess.engine.Limit(time=self._seconds)
            move = self._engine.play(board, limit, game=self._games).move
        except (TimeoutError, chess.engine.EngineError) as error:
            raise self._failed("go", error) from None
        if not move:
            raise ForfeitError("gave no move")
        return move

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
