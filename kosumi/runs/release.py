"""`kosumi release`: giving a run's machines back when it has reached its end, or has diverged.

Kubernetes restarts a container that exits, and its Pod keeps its accelerator. So one small Pod
scales the roles to nothing. It acts only when a learner has just said that the run has ended, which
each does as it is restarted. A learner that brings a new revision says no such thing, so resuming
is safe. The learner goes last, so that it says it again if anything here fails.
"""

import logging
import time

from prometheus_client import Gauge

from infra.errors import UserError
from infra.run.ending import ending_of, has_ended
from infra.run.layout import Run
from infra.service.kubernetes import Workloads
from infra.service.monitor import Monitor

POLLS = 4  # of the store's, between two looks
LAST_MATCH_SECONDS = 600  # for which the evaluator is waited for

logger = logging.getLogger(__name__)


def wait_for_the_end(run: Run, monitor: Monitor) -> bool:
    """Return False if it was stopped first."""
    if not (ending_of(run) or run.revision().recipe.learner.has_an_end):
        raise UserError(f"{run.location} has no end. Give its learner --set learner.end_hours=H.")
    while not (limit := ending_of(run)):
        if _pause(run, monitor):
            return False
    logger.info("%s", has_ended(limit))
    return _wait_for_the_evaluator(run, monitor)


def scale_down_at_each_end(run: Run, workloads: Workloads, monitor: Monitor) -> None:
    ended = monitor.metric(Gauge, "run_ended", "1 if the run has reached its end.")
    monitor.ready, said_at = True, run.heartbeat("learner").get("time")
    while not _pause(run, monitor):
        beat = run.heartbeat("learner")
        ended.set(bool(beat.get("ended")))
        if not beat.get("ended") or beat["time"] == said_at:
            continue
        try:
            workloads.scale_to_nothing("actor")
            if _wait_for_the_evaluator(run, monitor) and ending_of(run):
                workloads.scale_to_nothing("evaluator")
                workloads.scale_to_nothing("learner")
                logger.info("%s Its roles are scaled to nothing.", has_ended(beat["ended"]))
            said_at = run.heartbeat("learner").get("time")
        except OSError as error:
            logger.warning("Cannot scale the roles down, and will try again: %s", error)


def _wait_for_the_evaluator(run: Run, monitor: Monitor) -> bool:
    """It has the last candidate to try, and the champion to place."""
    deadline = time.monotonic() + LAST_MATCH_SECONDS
    while run.heartbeat("evaluator").get("done_with") != run.newest_network():
        if time.monotonic() > deadline:
            logger.warning("The evaluator has matches left to play. Start it again to finish.")
            break
        if _pause(run, monitor):
            return False
    return True


def _pause(run: Run, monitor: Monitor) -> bool:
    monitor.pulse()
    return monitor.stop.wait(POLLS * run.store.poll_seconds)
