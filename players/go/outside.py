"""Another Go program as a player, over the Go Text Protocol."""

import contextlib
import os
import re
import select
import signal
import subprocess
import tempfile
import time
from dataclasses import replace

from board.go import notation
from board.go.goban import Goban
from board.go.rulesets import AREA
from infra.errors import UserError
from players.player import RESIGN, ForfeitError, Player
from players.programs import QUIT_SECONDS, cannot_start

LONGEST_REPLY_BYTES = 1 << 20
REPLY = re.compile(rb"^([=?])\d*(.*?)\n[ \t]*\n", re.DOTALL | re.MULTILINE)


class RefusedError(ForfeitError):
    """The engine answered with a question mark."""


class GtpEngine(Player[Goban]):
    """Another Go program. One that fails is stopped, and started afresh when next needed."""

    def __init__(self, name: str, command: list[str], timeout: float) -> None:
        """`timeout` is the seconds allowed for any one reply."""
        self.name, self._command, self._timeout = name, command, timeout
        self._process: subprocess.Popen[bytes] | None = None
        self._told: list[object] = []  # the game as it knows it: how it began, and each move
        self._knows: list[str] = []

    def begin(self, board: Goban) -> None:
        if self._process is None:
            self._start()
        self._told, first = [], board.line()[0]
        try:
            self._ask(f"boardsize {first.size}")
        except RefusedError as error:
            raise UserError(f"{self.name} {error}. Choose another size.") from None
        self._ask("clear_board")
        self._ask(f"komi {first.komi:g}")
        with contextlib.suppress(RefusedError):  # KGS has only four
            if "kata-set-rules" in self._knows:
                self._ask(f"kata-set-rules {first.rules.as_json()}")
            elif "kgs-rules" in self._knows and first.rules != AREA:
                self._ask(f"kgs-rules {first.rules.name.replace('-', '_')}")
        for player in (0, 1):
            for point in first.points_of(player):
                self._play(player, point, first.size)
        self._told = [(first.stones, first.komi, first.rules)]

    def move(self, board: Goban) -> int:
        self._catch_up(board)
        can_clean = board.stops() and "kgs-genmove_cleanup" in self._knows
        told, self._told = self._told, []
        command = "kgs-genmove_cleanup" if can_clean else "genmove"
        if (reply := self._ask(f"{command} {'bw'[board.to_play]}")).lower() == "resign":
            return RESIGN
        try:
            action = notation.action_at(reply, board.size)
        except ValueError:
            raise ForfeitError(f"gave {reply[:40]!r} as its move") from None
        self._told = [*told, (board.to_play, action)]
        return action

    def dead_stones(self, board: Goban) -> frozenset[int]:
        self._catch_up(board)
        if "final_status_list" in self._knows:
            with contextlib.suppress(RefusedError, ValueError):  # then it has no opinion
                words = self._ask("final_status_list dead").split()
                return frozenset(notation.action_at(word, board.size) for word in words)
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

    def _catch_up(self, board: Goban) -> None:
        board = _since_last_edit(board)
        moves, known = board.moves(), self._told
        game = [(board.line()[0].stones, board.komi, board.rules), *moves]
        if not (self._process and known and game[: len(known)] == known):
            self.begin(board)
        for move in moves[len(self._told) - 1 :]:
            self._play(*move, board.size)
            self._told.append(move)

    def _play(self, player: int, action: int, size: int) -> None:
        self._ask(f"play {'bw'[player]} {notation.vertex(action, size)}")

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


def _since_last_edit(board: Goban) -> Goban:
    """GTP cannot change a position during a game, so begin the game at the last such change."""
    line = board.line()
    if not (start := max(at for at, each in enumerate(line) if each.is_edited or not at)):
        return board
    goban = replace(line[start], last=None, before=None, is_edited=False)
    for each in line[start + 1 :]:
        goban = replace(each, before=goban)
    return goban
