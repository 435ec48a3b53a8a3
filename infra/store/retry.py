"""A role's view of the store: it waits out a full disk or an unreachable bucket, and counts."""

import logging
import time
from collections.abc import Callable
from typing import TypeVar

from prometheus_client import Counter
from tenacity import (
    RetryCallState,
    Retrying,
    retry_if_exception_type,
    retry_if_not_exception_type,
    wait_random_exponential,
)

from infra.errors import StoppedError
from infra.service.monitor import Monitor
from infra.store.folder import Store

FIRST_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS = 0.25, 8.0
REMINDER_SECONDS = 60
NO_USE_WAITING = (PermissionError, NotADirectoryError, IsADirectoryError, FileExistsError)

Answer = TypeVar("Answer")

logger = logging.getLogger(__name__)


class RetryingStore:
    """A store whose calls return when they have worked. Only a stop or a mistake raises."""

    def __init__(self, store: Store, monitor: Monitor) -> None:
        self.location, self.poll_seconds = store.location, store.poll_seconds
        self._store, self._monitor = store, monitor
        self._requests = monitor.metric(Counter, "store_requests", "Calls made.", "operation")
        self._failures = monitor.metric(Counter, "store_failures", "Calls that failed.")
        traffic = monitor.metric(Counter, "store_bytes", "Bytes of objects.", "direction")
        self._read, self._written = traffic.labels("read"), traffic.labels("written")
        self._replacing_fails = False

    def read(self, name: str) -> bytes | None:
        data = self._persist("read", lambda: self._store.read(name))
        self._read.inc(len(data or b""))
        return data

    def exists(self, name: str) -> bool:
        return self._persist("find", lambda: self._store.exists(name))

    def names(self, folder: str, start: str = "") -> list[str]:
        return self._persist("list", lambda: self._store.names(folder, start))

    def size(self) -> int:
        return self._persist("list", self._store.size)

    def create(self, name: str, data: bytes) -> bool:
        created = self._persist("create", lambda: self._store.create(name, data))
        self._written.inc(len(data))
        return created

    def replace(self, name: str, data: bytes) -> None:
        """Try once. What is replaced can be lost, and would be stale after a wait."""
        self._requests.labels("replace").inc()
        try:
            self._store.replace(name, data)
        except OSError as error:
            self._failures.inc()
            if not self._replacing_fails:
                logger.warning("Cannot write %s/%s: %s.", self.location, name, _cause(error))
            self._replacing_fails = True
        else:
            self._written.inc(len(data))
            self._replacing_fails = False

    def delete(self, name: str) -> None:
        self._persist("delete", lambda: self._store.delete(name))

    def _persist(self, operation: str, call: Callable[[], Answer]) -> Answer:
        began, reminder_due, trouble = time.monotonic(), 0.0, ""

        def note_failure(attempt: RetryCallState) -> None:
            nonlocal reminder_due, trouble
            assert attempt.outcome
            self._failures.inc()
            cause = _cause(attempt.outcome.exception())
            trouble = f"The store at {self.location} failed to {operation}: {cause}."
            if time.monotonic() >= reminder_due:
                reminder_due = time.monotonic() + REMINDER_SECONDS
                logger.warning("%s Waiting until the store works again.", trouble)

        def pause(seconds: float) -> None:
            self._monitor.pulse()
            if self._monitor.stop.wait(seconds):
                raise StoppedError(f"{trouble} Stopping without it.")

        answer = Retrying(
            retry=retry_if_exception_type(OSError) & retry_if_not_exception_type(NO_USE_WAITING),
            wait=wait_random_exponential(FIRST_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS),
            before=lambda _: self._requests.labels(operation).inc(),
            before_sleep=note_failure,
            sleep=pause,
        )(call)
        if trouble:
            logger.info("The store works again, after %.0f s.", time.monotonic() - began)
        return answer


def _cause(error: BaseException | None) -> str:
    return str(getattr(error, "strerror", None) or error).rstrip(".")
