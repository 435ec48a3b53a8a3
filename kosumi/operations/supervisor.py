"""The processes of a run on one machine: starting, restarting and stopping them."""

import math
import os
import signal
import subprocess
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote

from board.machine.cache import cache_folder
from infra.errors import DivergedError, KosumiError, SupersededError, UserError
from infra.run.ending import ending_of
from infra.run.layout import Run
from infra.service.access import TOKEN_VARIABLE
from infra.store.folder import gone, is_bucket
from infra.text import user_path
from kosumi.operations.children import Child, cause_of_death, reap, spawn, stop_all
from kosumi.operations.hardware import Sharing
from kosumi.operations.invitation import Listener, private_listener

FIRST_GAME_SECONDS = 4  # for which the first actor is left the machine, once it has compiled
STOPPED_ON_REQUEST = (0, -signal.SIGTERM)
MEMORY_SETTINGS = {
    "actor": "search.simulations, actor.lanes or --actors",
    "learner": "learner.window_games or learner.batch_size",
    "evaluator": "evaluator.simulations or evaluator.lanes",
}
HOPELESS = {kind.exit_status: kind for kind in (UserError, DivergedError, SupersededError)}


def local_folder(location: str) -> Path:
    """Return where the lock and the logs of a run go."""
    if is_bucket(location):
        return cache_folder() / "runs" / quote(location.rstrip("/"), safe="")
    return user_path(location)


class Supervisor:
    """The parent of a run's roles, which restarts any that dies."""

    def __init__(
        self,
        run: Run,
        sharing: Sharing,
        allowed: Iterable[str] = (),
        environment: Mapping[str, str] | None = None,
        listener: Listener | None = None,
    ) -> None:
        """`environment` has variables for the roles, which replace this process's own."""
        self._run, self._sharing = run, sharing
        self._listener = listener or private_listener()
        # No proxy stands between this machine's actors and its learner.
        self._environment = {"no_grpc_proxy": self._listener.address.host, **(environment or {})}
        self._allowing = [f"--allow={player}" for player in allowed]
        self._logs = local_folder(run.location) / "logs"
        self._children: list[Child] = []
        self._started = time.time()
        self._connected_at = math.inf  # when the first actor did
        self.ending: str | None = None  # the limit at which the learner has stopped
        self._began = False
        self._games_before: int | None = None

    @property
    def has_had_an_actor(self) -> bool:
        return self._connected_at < math.inf

    def start(self) -> None:
        """Start those that the first promotion needs. `tend` starts the other actors."""
        self._add("learner", "learner")
        if self._sharing.actors:
            self._add("actor", "actor-1")
        self._add("evaluator", "evaluator")

    def tend(self) -> list[str]:
        """Restart what has died, and say so. Raises if a restart cannot help."""
        events = []
        if not self._logs.parent.is_dir():
            raise gone(str(self._logs.parent))
        for child in self._children:
            if (status := child.process.poll()) is None:
                continue
            if status == 0 and (limit := ending_of(self._run)):
                self.ending = limit if child.role == "learner" else self.ending
                continue
            if status in HOPELESS:
                raise self._hopeless(child, status)
            events.append(self._note_death(child, status))
            reap(child.process)
            child.process = self._spawn(child.role, child.name)

        if self._has_begun() and len(self._of("actor")) == 1:
            for number in range(1, self._sharing.actors):  # which find their program cached
                self._add("actor", f"actor-{number + 1}")
        return events

    def stop(self, but_the_evaluator: bool = False) -> None:
        """Stop the learner last, so that it can store what the actors flush."""
        evaluators = [] if but_the_evaluator else self._of("evaluator")
        for group in (self._of("actor") + evaluators, self._of("learner")):
            stop_all(group)

    def check_outcome(self) -> None:
        """After the stop, raise if the learner did not save, or a role never got over a crash."""
        for child in self._children:
            status = child.process.returncode
            if status in HOPELESS:
                raise self._hopeless(child, status)
            is_killed_learner = child.role == "learner" and status == -signal.SIGKILL
            if status > 0 or is_killed_learner:  # others are killed if they are slow to stop
                self._note_failure(child, status)
            if child.failure and self._work_of(child.role) <= child.work_at_failure:
                raise KosumiError(f"{child.failure} See {self._log(child.name)}.")

    @property
    def is_evaluating(self) -> bool:
        """Say whether the evaluator has yet to try the last candidate, or place the champion."""
        if not any(child.process.poll() is None for child in self._of("evaluator")):
            return False
        return self._run.heartbeat("evaluator").get("done_with") != self._run.newest_network()

    def _hopeless(self, child: Child, status: int) -> KosumiError:
        return HOPELESS[status](f"The {child.role} stopped. {self._last_words(child)}")

    def _note_failure(self, child: Child, status: int) -> None:
        failed = f"The {child.role} failed ({cause_of_death(status)})"
        words = self._last_words(child).rstrip(".") if status > 0 else ""
        child.failure = f"{failed}: {words}." if words else f"{failed}."
        with suppress(OSError):
            child.work_at_failure = self._work_of(child.role)

    def _work_of(self, role: str) -> int:
        """Count what shows that a role is working: stored games, steps or verdicts."""
        if role == "evaluator":
            return len(self._run.standings().totals.matches)
        return int(self._run.heartbeat("learner").get("steps" if role == "learner" else "games", 0))

    def _note_death(self, child: Child, status: int) -> str:
        """Say how it died, or raise if it has died too often."""
        was_killed = status == -signal.SIGKILL
        remedy = f"If that is for lack of memory, lower {MEMORY_SETTINGS[child.role]}."
        if status not in STOPPED_ON_REQUEST:
            self._note_failure(child, status)
            if child.count_crash(status):
                if was_killed:
                    raise KosumiError(f"The {child.role} keeps being killed. {remedy}")
                log, words = self._log(child.name), self._last_words(child)
                raise KosumiError(f"The {child.role} keeps failing; see {log}. {words}")
        news = f"{child.name} died ({cause_of_death(status)}); restarting it"
        if was_killed:
            return f"{news}. {remedy}"
        return f"{news}. {self._last_words(child)}" if status > 0 else news

    def _has_begun(self) -> bool:
        """Say whether the first games are stored, or will clearly be a while yet."""
        if self._began:
            return True
        beat, now = self._learners_beat(), time.monotonic()
        if beat and self._games_before is None:
            self._games_before = beat["games"]
        if beat.get("actors"):
            self._connected_at = min(self._connected_at, now)
        has_games = bool(beat) and beat["games"] != self._games_before
        self._began = has_games or now > self._connected_at + FIRST_GAME_SECONDS
        return self._began

    def _learners_beat(self) -> dict[str, Any]:
        """Give nothing until the learner that this started is ready."""
        try:
            beat = self._run.heartbeat("learner")
        except OSError:
            return {}
        return beat if "games" in beat and beat["time"] > self._started else {}

    def _add(self, role: str, name: str) -> None:
        self._children.append(Child(role, name, self._spawn(role, name)))

    def _of(self, role: str) -> list[Child]:
        return [child for child in self._children if child.role == role]

    def _spawn(self, role: str, name: str) -> subprocess.Popen[bytes]:
        number = name.rpartition("-")[2]
        flags = {
            "learner": ["--listen", str(self._listener.address)],
            "actor": ["--learner", str(self._listener.local_address), "--number", number],
            "evaluator": self._allowing,
        }
        environment = self._sharing.environments[role] | dict(os.environ) | self._environment
        if self._listener.token and role != "evaluator":
            environment[TOKEN_VARIABLE] = self._listener.token
        self._logs.mkdir(exist_ok=True)
        with self._log(name).open("ab") as log:
            return spawn([role, *flags[role], "--", self._run.location], environment, log)

    def _log(self, name: str) -> Path:
        return self._logs / f"{name}.log"

    def _last_words(self, child: Child) -> str:
        log = self._log(child.name)  # which someone may have tidied away
        lines = log.read_text(errors="replace").strip().splitlines() if log.exists() else []
        return lines[-1].removeprefix("kosumi: ") if lines else ""
