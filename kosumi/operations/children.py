"""Roles as child processes, which end with their parent."""

import signal
import subprocess
import sys
import time
from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import IO

from infra.service.process import SUPERVISED

STOP_SECONDS = {"actor": 5.0, "evaluator": 5.0, "learner": 15.0}
CRASH_LIMIT, CRASH_WINDOW_SECONDS = 5, 300
KILL_WINDOW_SECONDS = 3600  # as it may take minutes to fill the memory


@dataclass
class Child:
    """A role's process, and when it last crashed."""

    role: str
    name: str
    process: subprocess.Popen[bytes]
    crashes: deque[float] = field(default_factory=lambda: deque(maxlen=CRASH_LIMIT))
    failure: str | None = None  # how it last crashed
    work_at_failure: int = 0  # its role's, as the supervisor counts it

    def count_crash(self, status: int) -> bool:
        """Say whether it has now crashed too often to be worth another start."""
        self.crashes.append(now := time.monotonic())
        window = KILL_WINDOW_SECONDS if status == -signal.SIGKILL else CRASH_WINDOW_SECONDS
        return len(self.crashes) == CRASH_LIMIT and self.crashes[0] > now - window


def spawn(
    arguments: Sequence[str], environment: Mapping[str, str], output: IO[bytes] | int
) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "kosumi", *arguments],  # -P keeps the folder off the path
        stdin=subprocess.PIPE,  # it closes when this process ends, however that happens
        stdout=output,
        stderr=subprocess.STDOUT,
        env={**environment, SUPERVISED: "1"},
        # Its own group keeps Ctrl-C for the parent. Not its own session: Linux may share the
        # cores evenly among sessions, whatever their niceness.
        process_group=0,
    )


def cause_of_death(status: int) -> str:
    return f"signal {-status}" if status < 0 else f"exit status {status}"


def stop_all(children: Iterable[Child]) -> None:
    started, children = time.monotonic(), list(children)
    for child in children:
        child.process.terminate()
    for child in children:
        try:
            child.process.wait(max(0, started + STOP_SECONDS[child.role] - time.monotonic()))
        except subprocess.TimeoutExpired:
            child.process.kill()
        reap(child.process)


def reap(process: subprocess.Popen[bytes]) -> None:
    process.wait()
    if process.stdin:
        process.stdin.close()
