"""Another Go program as a player, over the Go Text Protocol."""

import contextlib
import os
import re
import select
import shlex
import signal
import subprocess
import tempfile
import time

from board.go import notation
from board.go.goban import Goban
from infra.errors import UserError
from players.player import RESIGN, ForfeitError, Player

LONGEST_REPLY_BYTES = 1 << 20
QUIT_SECONDS = 2
REPLY = re.compile(rb"^([=?])\d*(.*?)\n[ \t]*\n", re.DOTALL | re.MULTILINE)


class RefusedError(ForfeitError):
    """The engine answered with a question mark."""


def command_of(text: str, player: str) -> list[str]:
    try:
        program, *arguments = shlex.split(text)
    except ValueError:
        raise UserError(f"{player} is not a command. Check its quotes.") from None
    return [os.path.expanduser(program), *arguments]  # noqa: PTH111


def cannot_start(command: list[str], error: OSError) -> UserError:
    return UserError(f"Cannot start {command[0]}: {error.strerror}. Give its path.")


class OutsideEngine(Player):
    """An engine that fails is stopped, and started afresh for the next game."""

    def __init__(self, command: str, timeout: float) -> None:
        """`timeout` is the seconds allowed for any one reply."""
        self.name, self._timeout = f"gtp:{command}", timeout
        self._command = command_of(command, self.name)
        self._process: subprocess.Popen[bytes] | None = None
        self._told = 0  # moves of this game
        self._knows: list[str] = []

    def begin(self, goban: Goban) -> None:
        if self._process is None:
            self._start()
        try:
            self._ask(f"boardsize {goban.size}")
        except RefusedError as error:
            raise UserError(f"{self.name} {error}. Choose another size.") from None
        self._ask("clear_board")
        self._ask(f"komi {goban.komi:g}")
        self._told = 0

    def move(self, goban: Goban, cleanup: bool) -> int:
        self._catch_up(goban)
        can_clean = cleanup and "kgs-genmove_cleanup" in self._knows
        reply = self._ask(
            f"{'kgs-genmove_cleanup' if can_clean else 'genmove'} {'bw'[goban.to_play]}"
        )
        self._told += 1
        try:
            return RESIGN if reply.lower() == "resign" else notation.action_at(reply, goban.size)
        except ValueError:
            raise ForfeitError(f"gave {reply[:40]!r} as its move") from None

    def dead_stones(self, goban: Goban) -> frozenset[int]:
        self._catch_up(goban)
        if "final_status_list" in self._knows:
            with contextlib.suppress(RefusedError, ValueError):  # then it has no opinion
                words = self._ask("final_status_list dead").split()
                return frozenset(notation.action_at(word, goban.size) for word in words)
        return frozenset()

    def close(self) -> None:
        if self._process:
            with contextlib.suppress(OSError, subprocess.TimeoutExpired):
                self._send("quit")
                self._process.wait(QUIT_SECONDS)
            self._kill()

    def _start(self) -> None:
        self._complaints = tempfile.TemporaryFile()  # noqa: SIM115
        try:
            self._process = subprocess.Popen(
                self._command,
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._complaints,
                start_new_session=True,  # so that a wrapper script's children can be stopped too
            )
        except OSError as error:
            self._complaints.close()
            raise cannot_start(self._command, error) from None
        self._knows = []
        with contextlib.suppress(RefusedError):
            self._knows = self._ask("list_commands").split()

    def _catch_up(self, goban: Goban) -> None:
        for player, action in goban.moves()[self._told :]:
            self._ask(f"play {'bw'[player]} {notation.vertex(action, goban.size)}")
            self._told += 1

    def _send(self, command: str) -> None:
        assert self._process and self._process.stdin
        self._process.stdin.write(f"{command}\n".encode())

    def _ask(self, command: str) -> str:
        assert self._process and self._process.stdout
        with contextlib.suppress(BrokenPipeError):  # reading will find that it has died
            self._send(command)
        output, heard, deadline = self._process.stdout, b"", time.monotonic() + self._timeout
        while not (reply := REPLY.search(heard)):
            if not select.select([output], [], [], max(0, deadline - time.monotonic()))[0]:
                raise self._failed(f"did not answer {command} within {self._timeout:g} s")
            if not (more := os.read(output.fileno(), 1 << 16)):
                raise self._failed(f"died at {command}{self._last_words()}")
            heard += more.replace(b"\r", b"")
            if len(heard) > LONGEST_REPLY_BYTES or time.monotonic() > deadline + 1:
                raise self._failed(f"would not end its answer to {command}")
        text = reply[2].decode(errors="replace").strip()
        if reply[1] == b"?":
            raise RefusedError(f"refused {command} ({text[:100]!r})")
        return text

    def _last_words(self) -> str:
        self._complaints.seek(max(0, self._complaints.seek(0, os.SEEK_END) - 1000))
        lines = self._complaints.read().decode(errors="replace").strip().splitlines()
        return f", saying {lines[-1][:200]!r}" if lines else ""

    def _failed(self, how: str) -> ForfeitError:
        self._kill()
        return ForfeitError(how)

    def _kill(self) -> None:
        assert self._process
        process, self._process = self._process, None
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
        with process, self._complaints:  # closes the pipes, and waits
            pass
