"""What each role's process sets up first: logging, stopping, and the compilation cache."""

import contextlib
import logging
import os
import resource
import signal
import threading
import time
from functools import cache
from pathlib import Path

from infra.run.layout import Run
from infra.service.cache import use_compilation_cache
from infra.service.logs import LogFormat, start_logging
from infra.service.rpc import MOST_STREAMS

SUPERVISED = "KOSUMI_SUPERVISED"
"""Set for a process whose standard input is a pipe that closes when its supervisor dies."""
ORPHAN_GRACE_SECONDS = 5
STOP_GRACE_SECONDS = 9  # a preempted Pod has about 15
YIELDING_NICENESS = 10

logger = logging.getLogger(__name__)


def start_role(role: str, log_format: LogFormat = LogFormat.TEXT) -> threading.Event:
    """Return an event that is set when the role should finish. Call this before JAX is imported."""
    use_compilation_cache(role)
    if (platforms := os.environ.get("JAX_PLATFORMS")) and "cpu" not in platforms.split(","):
        os.environ["JAX_PLATFORMS"] += ",cpu"  # against which the role checks its devices
    allow_many_connections()
    return start_parent(role, log_format)


def start_parent(name: str, log_format: LogFormat = LogFormat.TEXT) -> threading.Event:
    """As `start_role`, for a command that leaves the compiling to its children."""
    start_logging(name, log_format)
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    stop = threading.Event()
    # Python runs a handler only when the main thread is back from XLA, but writes to this at once.
    signals, wakeup = os.pipe()
    os.set_blocking(wakeup, False)
    signal.set_wakeup_fd(wakeup)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: None)
    threading.Thread(target=_follow_signals, args=(signals, stop), daemon=True).start()
    if os.environ.get(SUPERVISED):
        threading.Thread(target=_follow_supervisor, args=(stop,), daemon=True).start()
    return stop


def wait_for_run(run: Run | str, stop: threading.Event, seconds: float = 20) -> Run | None:
    """Give the learner time to create the run. None if stopped."""
    run, deadline = Run(run) if isinstance(run, str) else run, time.monotonic() + seconds
    if seconds and not run.exists():
        logger.info("There is no run at %s yet. Waiting for a learner to start it.", run.location)
    while not run.exists() and time.monotonic() < deadline:
        if stop.wait(run.store.poll_seconds):
            return None
    return run.checked()


def allow_many_connections() -> None:
    """Each actor takes one of the learner's open files, which are often limited to 1,024."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = 2 * MOST_STREAMS if hard == resource.RLIM_INFINITY else min(2 * MOST_STREAMS, hard)
    if 0 <= soft < wanted:
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


@cache  # so that only the first call counts
def yield_to_other_roles() -> None:
    """Beside a learner and an evaluator on one machine, take only the time that they leave."""
    if os.environ.get(SUPERVISED):
        niceness = os.getpriority(os.PRIO_PROCESS, 0) + YIELDING_NICENESS
        # Linux keeps a priority for each thread. Elsewhere 0 stands for the whole process.
        for thread in [int(task.name) for task in Path("/proc/self/task").glob("*")] or [0]:
            with contextlib.suppress(ProcessLookupError):
                os.setpriority(os.PRIO_PROCESS, thread, niceness)


def _follow_signals(signals: int, stop: threading.Event) -> None:
    while os.read(signals, 1)[0] not in (signal.SIGINT, signal.SIGTERM):
        pass
    stop.set()
    time.sleep(STOP_GRACE_SECONDS)
    logger.warning("Stopping in the middle of a long task. No acknowledged game is lost.")
    os._exit(0)


def _follow_supervisor(stop: threading.Event) -> None:
    while os.read(0, 1):
        pass
    stop.set()
    time.sleep(ORPHAN_GRACE_SECONDS)  # the main thread may be deep in a compilation
    os._exit(1)
