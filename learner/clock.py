"""How long a run's learners have run in all, which `learner.end_hours` caps.

The history has that time only at each candidate. A learner that is preempted or crashes again and
again may never publish one, so each also keeps a heartbeat of the time from its first moment.
"""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from infra.errors import KosumiError
from infra.run.layout import Run

SHORTEST_BEAT_SECONDS = 0.5


class TrainingClock:
    """The time of this learner and of all those before it."""

    def __init__(self, run: Run) -> None:
        self._run, self._started = run, time.monotonic()
        self._before = run.training_seconds(run.history().totals.moments)

    @property
    def seconds(self) -> float:
        return round(self._before + time.monotonic() - self._started, 1)

    @contextmanager
    def kept(self) -> Iterator[None]:
        """Write the time to the store on a thread, until the block ends."""
        ended = threading.Event()
        (thread := threading.Thread(target=self._keep, args=(ended,), daemon=True)).start()
        try:
            yield
        finally:
            ended.set()
            thread.join()

    def _keep(self, ended: threading.Event) -> None:
        pause = max(SHORTEST_BEAT_SECONDS, self._run.store.poll_seconds)
        with suppress(KosumiError, OSError):  # the learner's own writes fail too, and it says why
            while not ended.is_set():
                ended.wait(pause)
                self._run.beat("clock", seconds=self.seconds)
