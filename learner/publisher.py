"""Storing candidates with their checkpoints, while the training goes on."""

import logging
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace

from infra.run.history import Moment
from infra.run.layout import Run
from nets.file import NetworkFile

logger = logging.getLogger(__name__)


class Publisher:
    """The writer of a run's candidates. It stores one at a time, on a thread of its own."""

    def __init__(self, run: Run, note: Callable[[Moment], None]) -> None:
        """`note` puts a candidate in the run's history."""
        self.newest = run.newest_network()
        self._run, self._note = run, note
        self._thread = ThreadPoolExecutor(1)
        self._job: Future[None] | None = None

    @property
    def is_busy(self) -> bool:
        return bool(self._job and not self._job.done())

    def check(self) -> None:
        """Raise whatever has stopped the last from being stored."""
        if not self.is_busy:
            self.wait()

    def wait(self) -> None:
        job, self._job = self._job, None
        if job:
            job.result()

    def publish(self, save: Callable[[], None], network: NetworkFile, moment: Moment) -> None:
        """`save` writes the checkpoint that goes with it."""
        self.wait()
        self._job = self._thread.submit(self._store, save, network, moment)

    def _store(self, save: Callable[[], None], network: NetworkFile, moment: Moment) -> None:
        save()
        data = network.to_bytes()
        # A number is taken if it was the last act of the learner before this one.
        while not self._run.store.create(self._run.network_name(self.newest + 1), data):
            self.newest += 1
        self.newest += 1
        self._note(replace(moment, network=self.newest))
        logger.info(
            "Published network %d at step %d. Losses: %s. Held out: %s.",
            *(self.newest, moment.steps, _listed(moment.losses)),
            _listed(moment.held_out_losses) or "no games",
        )


def _listed(losses: dict[str, float]) -> str:
    return ", ".join(f"{name} {loss:.3f}" for name, loss in losses.items())
