"""What each role's process sets up first: logging, stopping, and the compilation cache."""

import contextlib
import logging
import os
import signal
import threading
import time
from pathlib import Path

from infra.run import Run

SUPERVISED = "KOSUMI_SUPERVISED"
"""Set for a process whose standard input is a pipe that closes when its supervisor dies."""
ORPHAN_GRACE_SECONDS = 5
RUN_WAIT_SECONDS = 20
YIELDING_NICENESS = 10


def start_role(role: str) -> threading.Event:
    """Return an event that is set when the role should finish. Call this before JAX is imported."""
    logging.basicConfig(format=f"%(asctime)s {role} %(message)s", datefmt="%Y-%m-%d %H:%M:%S")
    for package in ("actor", "learner", "evaluator", "infra"):
        logging.getLogger(package).setLevel(logging.INFO)
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    use_compilation_cache(role)

    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        # From a thread, because the handler may interrupt code that holds the event's lock.
        signal.signal(number, lambda *_: threading.Thread(target=stop.set).start())
    if os.environ.get(SUPERVISED):
        threading.Thread(target=_follow_supervisor, args=(stop,), daemon=True).start()
    return stop


def wait_for_run(location: str, stop: threading.Event) -> Run | None:
    """Give a learner that started at the same moment time to create the run. None if stopped."""
    run, deadline = Run(location), time.monotonic() + RUN_WAIT_SECONDS
    while not run.exists() and time.monotonic() < deadline:
        if stop.wait(0.2):
            return None
    return Run.existing(location)


def yield_to_other_roles() -> None:
    """Beside a learner and an evaluator on one machine, take only the time that they leave."""
    if os.environ.get(SUPERVISED):
        niceness = os.getpriority(os.PRIO_PROCESS, 0) + YIELDING_NICENESS
        # Linux keeps a priority for each thread. Elsewhere 0 stands for the whole process.
        for thread in [int(task.name) for task in Path("/proc/self/task").glob("*")] or [0]:
            with contextlib.suppress(ProcessLookupError):
                os.setpriority(os.PRIO_PROCESS, thread, niceness)


def _follow_supervisor(stop: threading.Event) -> None:
    while os.read(0, 1):
        pass
    stop.set()
    time.sleep(ORPHAN_GRACE_SECONDS)  # the main thread may be deep in a compilation
    os._exit(1)


def use_compilation_cache(role: str) -> None:
    """Give each role its own: whoever can write a cache can run code in those who read it."""
    try:
        folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "kosumi" / role
        folder.mkdir(parents=True, exist_ok=True)
    except (OSError, RuntimeError):
        return  # without a home that can be written, compile each time
    os.environ.setdefault("JAX_COMPILATION_CACHE_DIR", str(folder))
