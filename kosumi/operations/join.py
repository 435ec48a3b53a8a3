"""Lending a whole machine to a run on another: as many actors as suit it, kept running."""

import os
import signal
import subprocess
import threading
from collections.abc import Callable
from pathlib import Path

from actor.connection import Connection
from actor.sources import LearnerSource
from infra.errors import KosumiError, SupersededError, UserError
from infra.service.access import TOKEN_VARIABLE, Access
from infra.service.limits import count_cores
from infra.service.rpc import Address
from infra.text import counted, printable
from kosumi.operations import hardware
from kosumi.operations.children import Child, cause_of_death, reap, spawn, stop_all
from search.memory import check_trees

TICK_SECONDS = 0.5
FIRST_ACTOR = "actor-1"


def join(
    learner: Address,
    access: Access,
    tls_ca: Path | None,
    actors: int | None,
    stop: threading.Event,
    say: Callable[[str], None],
) -> None:
    """Play until the stop or the run's end. This writes nothing but the compilation cache."""
    source = LearnerSource(Connection(learner, access))
    if not source.wait_for_run(stop):
        return
    platform, (revision, steps, _) = hardware.find_platform(), source.outset()
    sharing = hardware.all_for_actors(platform.name, count_cores(), actors)
    recipe = revision.recipe.at(steps)
    if platform.name == "cpu":
        check_trees(recipe, recipe.actor.lanes, processes=sharing.actors)
    if platform.trouble:
        say(f"Playing on the CPU, as JAX cannot use its accelerator plugin: {platform.trouble}")
    count, game = counted(sharing.actors, "actor"), printable(recipe.game.title)
    say(f"Playing {game} for {learner}, with {count} on {sharing.description}. Ctrl-C stops.")
    fleet = Fleet(learner, access, tls_ca, sharing, say)
    try:
        fleet.start()
        while not stop.wait(TICK_SECONDS) and fleet.tend():
            pass
    finally:
        fleet.stop()


class Fleet:
    """One machine's actors. Only the first one's log is shown, as the others' are much the same."""

    def __init__(
        self,
        learner: Address,
        access: Access,
        tls_ca: Path | None,
        sharing: hardware.Sharing,
        say: Callable[[str], None],
    ) -> None:
        self._count, self._say = sharing.actors, say
        self._arguments = ["actor", f"--learner={learner}"]
        if access.insecure:
            self._arguments.append("--insecure")
        if tls_ca:
            self._arguments.append(f"--tls-ca={tls_ca}")
        self._environment = sharing.environments["actor"] | dict(os.environ)
        if access.token:
            self._environment[TOKEN_VARIABLE] = access.token
        self._children: list[Child] = []
        self._readers: dict[str, threading.Thread] = {}
        self._last_lines: dict[str, str] = {}

    def start(self) -> None:
        for number in range(1, self._count + 1):
            name = f"actor-{number}"
            self._children.append(Child("actor", name, self._spawn(name)))

    def tend(self) -> bool:
        """Restart what has died. False once the run has ended. Raises if a restart cannot help."""
        for child in self._children:
            if (status := child.process.poll()) is None:
                continue
            reap(child.process)
            self._readers[child.name].join()
            words = self._last_lines[child.name].removeprefix("kosumi: ")
            if status == 0:
                return False
            if status == UserError.exit_status:
                raise UserError(words)
            if status != SupersededError.exit_status:
                self._note_crash(child, status, words)
            elif child.name == FIRST_ACTOR:
                self._say("The learner has begun another run, so the actors start again.")
            child.process = self._spawn(child.name)
        return True

    def stop(self) -> None:
        stop_all(self._children)
        for reader in self._readers.values():
            reader.join()

    def _note_crash(self, child: Child, status: int, words: str) -> None:
        if status == -signal.SIGKILL:
            words = "If that is for lack of memory, lower --actors."
        if child.count_crash(status):
            raise KosumiError(f"{child.name} keeps dying ({cause_of_death(status)}). {words}")
        self._say(f"{child.name} died ({cause_of_death(status)}); restarting it. {words}")

    def _spawn(self, name: str) -> subprocess.Popen[bytes]:
        process = spawn(self._arguments, self._environment, subprocess.PIPE)
        self._last_lines[name] = ""
        self._readers[name] = threading.Thread(target=self._read, args=(name, process), daemon=True)
        self._readers[name].start()
        return process

    def _read(self, name: str, process: subprocess.Popen[bytes]) -> None:
        assert process.stdout
        with process.stdout as output:
            for data in output:
                line = self._last_lines[name] = data.decode(errors="replace").rstrip()
                if name == FIRST_ACTOR and not line.startswith("kosumi: "):  # `tend` reports that
                    self._say(printable(line))
