"""Ending with one clear line when another of a learner's hosts is lost.

JAX aborts a process whose peer has died, and gives Python no way to hear of it first. So each host
runs its command again as a child, and reads what that writes. Importing this does not import JAX.
"""

import os
import re
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from infra.errors import KosumiError
from infra.service.process import SUPERVISED

GUARDED = "KOSUMI_GUARDED"
LOST_STATUS = 75
RUNTIME_ERROR = re.compile(rb"[EF]\d{4} [\d:. ]+ (coordination_service\w*\.cc|client\.h):")
OTHER_ABORT = re.compile(rb"F\d{4} |terminate called")
BROKEN_COLLECTIVE = re.compile("Gloo|NCCL|UNAVAILABLE")


def is_guarded() -> bool:
    return GUARDED in os.environ


def guard(stop: threading.Event, index: int) -> int:
    """Run this command again, and return its exit status."""
    environment = os.environ | {GUARDED: "1", SUPERVISED: "1"}
    command, pipe = [sys.executable, *sys.orig_argv[1:]], subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stderr=pipe, env=environment) as child:
        assert child.stderr
        threading.Thread(target=_pass_on, args=(stop, child), daemon=True).start()
        has_other_cause = False
        for line in child.stderr:
            if is_lost := bool(RUNTIME_ERROR.match(line)):
                child.kill()
                break
            os.write(sys.stderr.fileno(), line)
            has_other_cause |= bool(OTHER_ABORT.match(line))
        else:  # when it is host 0 that has died, JAX may abort without a word
            status = child.wait()
            is_lost = status == LOST_STATUS or (status == -signal.SIGABRT and not has_other_cause)
    if is_lost:
        raise KosumiError(
            f"Another of the learner's hosts has died or cannot be reached, so host {index} stops. "
            "Start them all again. Nothing acknowledged is lost."
        )
    return child.returncode if child.returncode >= 0 else 128 - child.returncode


def _pass_on(stop: threading.Event, child: subprocess.Popen[bytes]) -> None:
    stop.wait()
    child.terminate()


@contextmanager
def leaving_if_alone() -> Iterator[None]:
    """After a broken collective call every later one would hang, and so would a tidy exit."""
    try:
        yield
    except (RuntimeError, ValueError) as error:
        if BROKEN_COLLECTIVE.search(str(error)):
            os._exit(LOST_STATUS)
        raise
