"""`kosumi train`: a whole cluster on this machine, until the time is up or the user stops it."""

import shlex
import shutil
import signal
import sys
import time
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from actor.settings import ActorSettings
from board import outside
from board.registry import entry_for
from evaluator.settings import EvaluatorSettings
from infra.errors import UserError
from infra.run.ending import ending_of, has_ended, refusal_to_train
from infra.run.layout import Run
from infra.run.sections import Sections, read_game, read_section
from infra.service.limits import count_cores
from infra.text import counted, printable
from kosumi.local import hardware
from kosumi.local.progress import Progress
from kosumi.local.supervisor import Supervisor, local_folder
from kosumi.recipes.reading import outside_code
from kosumi.runs import planning
from kosumi.runs.status import status_with_store
from kosumi.runs.summary import summary
from kosumi.runs.tensorboard import logging_to
from kosumi.web.dashboard.beside import Beside
from nets.stages import at_step
from players.ladder.file import ladder_for
from players.names import COMMANDS
from search.memory import check_trees

TICK_SECONDS = 0.5
PLACING_SECONDS = 45  # that the evaluator may go on for, when the time is up


def train(
    plan: planning.Plan,
    minutes: float | None,
    actors: int | None,
    allowed: Sequence[str] = (),
    dashboard: Beside | None = None,
    tensorboard: Path | None = None,
) -> None:
    """`allowed` are the yardsticks whose commands may run."""
    if plan.run.exists() and (reason := ending_of(plan.run, plan.revision)):
        raise refusal_to_train(reason)
    evaluator = read_section(plan.revision.sections, "evaluator", EvaluatorSettings)
    has_ladder = bool(ladder_for(read_game(plan.revision.sections), evaluator.ladder))
    seconds = None if minutes is None else 60 * minutes
    deadline = time.monotonic() + (seconds or float("inf"))
    with locked(plan.run.location):
        platform, trouble = hardware.find_platform()
        if trouble:
            print(f"Training on the CPU, as JAX cannot use its accelerator plugin: {trouble}")
        sharing = hardware.share(platform, count_cores(), actors)
        if platform == "cpu":
            _check_memory(at_step(plan.revision.sections, plan.steps), sharing.actors)
        plural = "s" * (sharing.actors > 1)
        print(plan.message, f"{sharing.actors} actor{plural} on {sharing.description}.", flush=True)
        planning.carry_out(plan)
        for yardstick in plan.revision.sections["evaluator"].get("yardsticks", []):
            if (player := yardstick["player"]).startswith(COMMANDS) and player not in allowed:
                remedy = printable(shlex.quote(player))
                print(f"To meet the yardstick {printable(yardstick['name'])}, add --allow {remedy}")
        plan.run.beat("start")
        looking = f"{_program()} dashboard {shlex.quote(plan.run.location)}"
        with dashboard.serving(looking) if dashboard else nullcontext():
            if dashboard:
                print(f"Watch it at {dashboard.url}", flush=True)
            supervisor = Supervisor(plan.run, sharing, allowed)
            try:
                with logging_to(tensorboard, [plan.run]), Progress(plan.run, seconds) as progress:
                    _supervise(supervisor, progress, deadline, places=has_ladder)
            finally:
                _note_the_stop(plan.run)
    supervisor.check_outcome()
    status = status_with_store(plan.run)
    status.update(learner={}, evaluator={})  # neither is running, whatever its last heartbeat
    if supervisor.ending:
        print(f"\n{has_ended(supervisor.ending)}")
    if not status["games"]:
        print(f"\nNo game was stored, so nothing was learnt. {_why_no_games(plan.run, supervisor)}")
        return
    print(f"\n{summary(status)}\n\n{what_next(plan.run.location, plan.revision.sections)}")


def _note_the_stop(run: Run) -> None:
    """This also tells whether the store works. On a full disk the roles' logs cannot say."""
    try:
        run.beat("start", stopped=True)
    except OSError as error:
        raise UserError(
            f"Cannot write to {run.location}: {error.strerror or error}. The last games and the "
            "steps since the last checkpoint may not be saved. Put that right, and train again."
        ) from None


def _check_memory(sections: Sections, actors: int) -> None:
    evaluator = read_section(sections, "evaluator", EvaluatorSettings)
    check_trees(sections, read_section(sections, "actor", ActorSettings).lanes, processes=actors)
    check_trees(sections, evaluator.lanes, evaluator.simulations)


def _why_no_games(run: Run, supervisor: Supervisor) -> str:
    logs = local_folder(run.location) / "logs"
    if refused := run.heartbeat("learner").get("refused"):
        return f"The learner refused {counted(refused, 'game')}; its log in {logs} says why."
    if supervisor.ending:
        return "It ended before the first was finished."
    if not supervisor.has_had_an_actor:
        return "The roles were still starting and compiling. Run it again, for longer."
    return "The first were under way. Train for longer, or lower search.simulations or actor.lanes."


def locked(location: str) -> AbstractContextManager[object]:
    """Only for a clear message: it is the store's numbered logs that keep a run consistent."""
    folder = local_folder(location)
    folder.mkdir(parents=True, exist_ok=True)
    try:
        return FileLock(folder / planning.LOCK_FILE, blocking=False).acquire()
    except Timeout:
        raise UserError(f"{location} is being trained already. Stop that first.") from None


def _supervise(supervisor: Supervisor, progress: Progress, deadline: float, places: bool) -> None:
    signals: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # nohup
            signal.signal(number, lambda number, _: signals.append(number))
    try:
        supervisor.start()
        while not (signals or supervisor.ending) and time.monotonic() < deadline:
            for event in supervisor.tend():
                progress.say(event)
            progress.update()
            time.sleep(TICK_SECONDS)
        progress.say("stopping: saving the last games and a checkpoint")
        if (places or supervisor.ending) and not signals and supervisor.has_had_an_actor:
            supervisor.stop(but_the_evaluator=True)
            progress.say("finishing the last matches (Ctrl-C skips this)")
            deadline = time.monotonic() + PLACING_SECONDS
            with suppress(OSError):
                while not signals and time.monotonic() < deadline and supervisor.is_evaluating:
                    progress.update()
                    time.sleep(TICK_SECONDS)
    finally:
        supervisor.stop()
    progress.tell_matches()


def _program() -> str:
    """Say how to type `kosumi` here."""
    script = Path(sys.executable).with_name("kosumi")
    if shutil.which("kosumi") == str(script):
        return "kosumi"
    if not script.exists():
        return shlex.join([sys.executable, "-m", "kosumi"])
    nearby = script.is_relative_to(Path.cwd())
    return shlex.quote(str(script.relative_to(Path.cwd()) if nearby else script))


def what_next(location: str, sections: Sections) -> str:
    program = _program()
    run = shlex.quote(location)
    own = (outside.allowed_as(each) or each for each in outside_code(sections).values())
    allow = "".join(f" --allow {printable(shlex.quote(each))}" for each in own)
    commands = {"Train on:": "train", "See its charts:": "dashboard", "Play it:": "play"}
    if protocol := entry_for(read_game(sections).name).protocol:
        commands[f"Play it, over {protocol.upper()}:"] = protocol
    commands = {label: f"{command} {run}{allow}" for label, command in commands.items()}
    commands["Read its games:"] = f"export {run} --to games"
    return "\n".join(f"{label:21}{program} {command}" for label, command in commands.items())
