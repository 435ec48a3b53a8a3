"""Training with a whole cluster on this machine, until the time is up or the caller stops it."""

import math
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import NamedTuple

from filelock import FileLock, Timeout

from infra.errors import UserError
from infra.recipe.evaluator import Yardstick
from infra.run.ending import ending_of, refusal_to_train
from infra.service.limits import count_cores
from infra.text import counted
from kosumi.operations import hardware
from kosumi.operations.invitation import Listener
from kosumi.operations.supervisor import Supervisor, local_folder
from kosumi.runs import planning
from kosumi.runs.status import Status, status_with_store
from players.ladder.file import ladder_for
from players.names import COMMANDS
from search.memory import check_trees

TICK_SECONDS = 0.5
PLACING_SECONDS = 45  # that the evaluator may go on for, when the time is up


class Watcher:
    """Whoever follows the training. This one takes no notice."""

    def say(self, event: str) -> None:
        """Hear of something that the store does not show, such as a restart."""

    def update(self) -> None:
        """Look at the run. This is called twice a second."""


class Trained(NamedTuple):
    """How a spell of training has left its run."""

    status: Status
    ending: str | None  # the limit that the run has reached
    why_no_games: str | None  # if the run has none


class LocalCluster:
    """A run's three roles, as processes on this machine."""

    def __init__(
        self,
        plan: planning.Plan,
        actors: int | None = None,
        allowed: Sequence[str] = (),
        environment: Mapping[str, str] | None = None,
        listener: Listener | None = None,
    ) -> None:
        """Check that the plan can run here. `allowed` are yardsticks whose commands may run."""
        if plan.run.exists() and (reason := ending_of(plan.run, plan.revision)):
            raise refusal_to_train(reason)
        self.plan, self._allowed = plan, [*allowed, *plan.trusted_yardsticks]
        recipe = plan.revision.recipe.at(plan.steps)
        self._has_ladder = bool(ladder_for(recipe.game, recipe.evaluator.ladder))
        self.platform = hardware.find_platform()
        self.sharing = hardware.share(self.platform.name, count_cores(), actors)
        if self.platform.name == "cpu":
            check_trees(recipe, recipe.actor.lanes, processes=self.sharing.actors)
            check_trees(recipe, recipe.evaluator.lanes, recipe.evaluator.simulations)
        self._supervisor = Supervisor(plan.run, self.sharing, self._allowed, environment, listener)

    @property
    def barred_yardsticks(self) -> list[Yardstick]:
        """List those that the run names, and whose commands may not run here."""
        return [
            each
            for each in self.plan.revision.recipe.evaluator.yardsticks
            if each.player.startswith(COMMANDS) and each.player not in self._allowed
        ]

    @contextmanager
    def begun(self) -> Iterator[None]:
        """Take the run's lock, and write its new revision. `train` is for inside this block."""
        run = self.plan.run
        with locked(run.location):
            planning.carry_out(self.plan)
            run.beat("start")
            yield

    def train(
        self, watcher: Watcher, seconds: float | None, must_stop: Callable[[], bool]
    ) -> Trained:
        """The roles save and stop however this ends, even by an exception."""
        supervisor, run = self._supervisor, self.plan.run
        deadline = time.monotonic() + (seconds or math.inf)
        try:
            supervisor.start()
            while not (must_stop() or supervisor.ending) and time.monotonic() < deadline:
                for event in supervisor.tend():
                    watcher.say(event)
                watcher.update()
                time.sleep(TICK_SECONDS)
            watcher.say("stopping: saving the last games and a checkpoint")
            with suppress(OSError):  # `_note_the_stop` reports that
                run.beat("start", finishing=True)
            has_last_matches = self._has_ladder or supervisor.ending
            if has_last_matches and supervisor.has_had_an_actor and not must_stop():
                self._finish_matches(watcher, must_stop)
        finally:
            supervisor.stop()
            self._note_the_stop()
        supervisor.check_outcome()
        status = status_with_store(run)
        # No role is running, whatever its last heartbeat says.
        status.update(learner={}, evaluator={}, limit=None, hosts=[])
        return Trained(status, supervisor.ending, None if status["games"] else self._why_no_games())

    def _finish_matches(self, watcher: Watcher, must_stop: Callable[[], bool]) -> None:
        self._supervisor.stop(but_the_evaluator=True)
        watcher.say("finishing the last matches (Ctrl-C skips this)")
        deadline = time.monotonic() + PLACING_SECONDS
        with suppress(OSError):
            while self._supervisor.is_evaluating and time.monotonic() < deadline:
                if must_stop():
                    break
                watcher.update()
                time.sleep(TICK_SECONDS)

    def _note_the_stop(self) -> None:
        """This also tells whether the store works. On a full disk the roles' logs cannot say."""
        run = self.plan.run
        try:
            run.beat("start", stopped=True)
        except OSError as error:
            raise UserError(
                f"Cannot write to {run.location}: {error.strerror or error}. The last games and "
                "the steps since the last checkpoint may not be saved. Fix the cause, and train "
                "again."
            ) from None

    def _why_no_games(self) -> str:
        run = self.plan.run
        if refused := run.heartbeat("learner").get("refused"):
            logs = local_folder(run.location) / "logs"
            return f"The learner refused {counted(refused, 'game')}; its log in {logs} says why."
        if self._supervisor.ending:
            return "It ended before the first was finished."
        if not (self._supervisor.has_had_an_actor or self.sharing.actors):
            return "No other machine joined. Check that they can reach the --listen address."
        if not self._supervisor.has_had_an_actor:
            return "The roles were still starting and compiling. Run it again, for longer."
        return (
            "The first games had not finished. Train for longer, or lower search.simulations or "
            "actor.lanes."
        )


def locked(location: str) -> AbstractContextManager[object]:
    """Only for a clear message: it is the store's numbered logs that keep a run consistent."""
    folder = local_folder(location)
    folder.mkdir(parents=True, exist_ok=True)
    try:
        return FileLock(folder / planning.LOCK_FILE, blocking=False).acquire()
    except Timeout:
        raise UserError(f"{location} is being trained already. Stop that first.") from None
