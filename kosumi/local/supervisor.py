"""The processes of a run on one machine: starting, restarting and stopping them."""

import os
import signal
import socket
import subprocess
import sys
import time
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote

from infra.errors import DivergedError, KosumiError, SupersededError, UserError
from infra.run.layout import Run
from infra.service.process import SUPERVISED, cache_folder
from infra.store.folder import is_bucket
from kosumi.local.hardware import Sharing

STOP_SECONDS = {"actor": 5.0, "evaluator": 5.0, "learner": 15.0}
CRASH_LIMIT, CRASH_WINDOW_SECONDS = 5, 300
STOPPED_FROM_OUTSIDE = (0, -signal.SIGTERM, -signal.SIGKILL)
HOPELESS = {kind.exit_status: kind for kind in (UserError, DivergedError, SupersededError)}


@dataclass
class Child:
    role: str
    name: str
    process: subprocess.Popen[bytes]
    crashes: deque[float] = field(default_factory=lambda: deque(maxlen=CRASH_LIMIT))


def local_folder(location: str) -> Path:
    """Return where the lock and the logs of a run go."""
    if is_bucket(location):
        return cache_folder() / "runs" / quote(location.rstrip("/"), safe="")
    return Path(location).expanduser()


class Supervisor:
    def __init__(self, run: Run, sharing: Sharing, allowed: Iterable[str] = ()) -> None:
        self._run, self._sharing = run, sharing
        self._allowing = [f"--allow={player}" for player in allowed]
        self._logs = local_folder(run.location) / "logs"
        self._logs.mkdir(exist_ok=True)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self._address = f"127.0.0.1:{probe.getsockname()[1]}"
        self._children: list[Child] = []
        self._started = time.time()

    def start(self) -> None:
        for role, name in (
            ("learner", "learner"),
            ("actor", "actor-1"),
            ("evaluator", "evaluator"),
        ):
            self._children.append(Child(role, name, self._spawn(role, name)))

    def tend(self) -> list[str]:
        """Restart what has died, and say so. Raises if a restart cannot help."""
        events = []
        for child in self._children:
            if (status := child.process.poll()) is None:
                continue
            if status in HOPELESS:
                raise HOPELESS[status](f"The {child.role} stopped. {self._last_words(child)}")
            if status not in STOPPED_FROM_OUTSIDE:
                child.crashes.append(time.monotonic())
                recent = [t for t in child.crashes if t > time.monotonic() - CRASH_WINDOW_SECONDS]
                if len(recent) == CRASH_LIMIT:
                    raise KosumiError(
                        f"The {child.role} keeps failing; see {self._log(child.name)}. "
                        f"{self._last_words(child)}"
                    )
            how = f"signal {-status}" if status < 0 else f"exit status {status}"
            events.append(f"{child.name} died ({how}); restarting it")
            _reap(child.process)
            child.process = self._spawn(child.role, child.name)

        # The other actors start when the first has connected, and so find its program cached.
        if (running := len(self._of("actor"))) < self._sharing.actors and self._has_an_actor():
            for name in (f"actor-{n + 1}" for n in range(running, self._sharing.actors)):
                self._children.append(Child("actor", name, self._spawn("actor", name)))
        return events

    def stop(self) -> None:
        """Stop the learner last, so that it can store what the actors flush."""
        for group in (self._of("actor") + self._of("evaluator"), self._of("learner")):
            _stop_all(group)

    def _has_an_actor(self) -> bool:
        try:
            beat = self._run.heartbeat("learner")
        except OSError:
            return False
        return bool(beat.get("actors")) and beat["time"] > self._started

    def _of(self, role: str) -> list[Child]:
        return [child for child in self._children if child.role == role]

    def _spawn(self, role: str, name: str) -> subprocess.Popen[bytes]:
        flags = {
            "learner": ["--listen", self._address],
            "actor": ["--learner", self._address],
            "evaluator": self._allowing,
        }
        # -P keeps the user's folder off the path, where a board.py would shadow ours.
        command = [sys.executable, "-P", "-m", "kosumi", role, *flags[role]]
        with self._log(name).open("ab") as log:
            return subprocess.Popen(
                [*command, "--", self._run.location],
                stdin=subprocess.PIPE,  # it closes when this process ends, however that happens
                stdout=log,
                stderr=log,
                env=self._sharing.environments[role] | dict(os.environ) | {SUPERVISED: "1"},
                # Its own group keeps Ctrl-C for the supervisor. Not its own session: Linux may
                # share the cores evenly among sessions, whatever their niceness.
                process_group=0,
            )

    def _log(self, name: str) -> Path:
        return self._logs / f"{name}.log"

    def _last_words(self, child: Child) -> str:
        lines = self._log(child.name).read_text(errors="replace").strip().splitlines()
        return lines[-1].removeprefix("kosumi: ") if lines else ""


def _stop_all(children: Iterable[Child]) -> None:
    started, children = time.monotonic(), list(children)
    for child in children:
        child.process.terminate()
    for child in children:
        try:
            child.process.wait(max(0, started + STOP_SECONDS[child.role] - time.monotonic()))
        except subprocess.TimeoutExpired:
            child.process.kill()
        _reap(child.process)


def _reap(process: subprocess.Popen[bytes]) -> None:
    process.wait()
    if process.stdin:
        process.stdin.close()
