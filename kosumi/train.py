"""`kosumi train`: a whole cluster on this machine, until the time is up or the user stops it."""

import shlex
import shutil
import signal
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from filelock import FileLock, Timeout

from infra.errors import UserError
from infra.text import printable
from kosumi import hardware, preparation
from kosumi.progress import Progress
from kosumi.status import read_status, summary
from kosumi.supervisor import Supervisor, local_folder
from players.names import OUTSIDE

TICK_SECONDS = 0.5


def train(
    plan: preparation.Plan,
    minutes: float | None,
    actors: int | None,
    allowed: Sequence[str] = (),
    dashboard: str | None = None,
) -> None:
    """`allowed` are the yardsticks whose commands may run, and `dashboard` is its address."""
    seconds = None if minutes is None else 60 * minutes
    deadline = time.monotonic() + (seconds or float("inf"))
    folder = local_folder(plan.run.location)
    folder.mkdir(parents=True, exist_ok=True)
    try:
        # Only for a clear message: it is the store's numbered logs that keep a run consistent.
        lock = FileLock(folder / preparation.LOCK_FILE, blocking=False).acquire()
    except Timeout:
        raise UserError(f"{plan.run.location} is being trained already. Stop that first.") from None
    with lock:
        sharing = hardware.share(hardware.find_platform(), hardware.count_cores(), actors)
        plural = "s" * (sharing.actors > 1)
        print(plan.message, f"{sharing.actors} actor{plural} on {sharing.description}.", flush=True)
        preparation.carry_out(plan)
        for yardstick in plan.revision.sections["evaluator"].get("yardsticks", []):
            if (player := yardstick["player"]).startswith(OUTSIDE) and player not in allowed:
                remedy = printable(shlex.quote(player))
                print(f"To meet the yardstick {printable(yardstick['name'])}, add --allow {remedy}")
        if dashboard:
            print(f"Watch it at {dashboard}", flush=True)
        with Progress(plan.run, seconds) as progress:
            _supervise(Supervisor(plan.run, sharing, allowed), progress, deadline)
    status = read_status(plan.run)
    status.update(learner={}, evaluator={})  # neither is running, whatever its last heartbeat
    print(f"\n{summary(status)}\n\n{_what_next(plan.run.location)}")


def _supervise(supervisor: Supervisor, progress: Progress, deadline: float) -> None:
    signals: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # nohup
            signal.signal(number, lambda number, _: signals.append(number))
    try:
        supervisor.start()
        while not signals and time.monotonic() < deadline:
            for event in supervisor.tend():
                progress.say(event)
            progress.update()
            time.sleep(TICK_SECONDS)
        progress.say("stopping: saving the last games and a checkpoint")
    finally:
        supervisor.stop()
    progress.tell_matches()


def _what_next(location: str) -> str:
    script = Path(sys.executable).with_name("kosumi")
    if shutil.which("kosumi") == str(script):
        program = "kosumi"
    elif script.exists():
        nearby = script.is_relative_to(Path.cwd())
        program = shlex.quote(str(script.relative_to(Path.cwd()) if nearby else script))
    else:
        program = shlex.join([sys.executable, "-m", "kosumi"])
    run = shlex.quote(location)
    return (
        f"Train on:            {program} train {run}\n"
        f"See its charts:      {program} dashboard {run}\n"
        f"Play it:             {program} play {run}\n"
        f"Play it, over GTP:   {program} gtp {run}\n"
        f"Read its games:      {program} export {run} --to games"
    )
