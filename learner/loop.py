"""The learner: take games in, train on them as fast as they allow, and publish candidates.

The thread that trains never waits for the store. Others take games in, publish, poll and sweep.
"""

import gc
import logging
import threading
import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing, suppress

from infra.errors import KosumiError, StoppedError, UserError
from infra.run.ending import announce_ending, ending, ending_of, has_ended, note_ending
from infra.run.history import Moment
from infra.run.layout import Run
from infra.service.compiling import free_memory_after_compiling
from infra.service.monitor import Monitor
from learner.clock import SHORTEST_BEAT_SECONDS, TrainingClock
from learner.intake.server import Server
from learner.learner import Learner
from learner.report import LearnerReport
from learner.training.hosts import Team

NEWS_SECONDS = 0.25
IDLE_SECONDS = 0.1

logger = logging.getLogger(__name__)


def learn(
    run: Run,
    server: Server,
    stop: threading.Event,
    monitor: Monitor | None = None,
    team: Team | None = None,
) -> None:
    free_memory_after_compiling()
    run = run.leased("learner")
    clock, revision = TrainingClock(run), run.revision()
    # Earlier learners may have used up the hours without once getting as far as a candidate.
    if limit := ending(revision.recipe.learner, Moment(seconds=clock.seconds)):
        note_ending(run, revision.number, limit)
        announce_ending(run, limit)
    else:
        try:
            with clock.kept():
                learner = Learner(run, team, threaded=True, clock=clock)
                _train(learner, server, stop, monitor or Monitor(stop))
        except StoppedError as error:
            raise UserError(f"{error} The steps since the last checkpoint are lost.") from None
        limit = learner.ending
    if limit:
        logger.info("%s", has_ended(limit))


def _train(learner: Learner, server: Server, stop: threading.Event, monitor: Monitor) -> None:
    report = LearnerReport(learner, server, monitor)
    server.open(learner.intake.take, learner.run)
    monitor.ready = True
    gc.freeze()  # or each full collection would stall the streams, to walk all that JAX imported
    with closing(learner.intake.validators), ThreadPoolExecutor(2) as background:
        chores = [
            background.submit(learner.maintain_window, stop),
            background.submit(_keep_in_touch, learner, report, stop),
        ]
        try:
            server.announce(learner.news())
            learner.compile()
            news_due = 0.0
            while not (stop.is_set() or learner.ending or any(chore.done() for chore in chores)):
                if (now := time.monotonic()) >= news_due:
                    news_due = now + NEWS_SECONDS
                    server.announce(news := learner.news())
                    report.update(news)
                    learner.publisher.check()
                if not learner.train():
                    stop.wait(IDLE_SECONDS)
            stop.set()
            server.announce_ending(learner.ending)
            server.close()
            learner.finish()
            server.check()
            for chore in chores:
                chore.result()
        except Exception as error:
            stop.set()
            wait(chores)
            with suppress(KosumiError, OSError):  # the store may be what has failed
                failure = str(error) if isinstance(error, KosumiError) else repr(error)
                server.announce_ending(ended := ending_of(learner.run))
                report.beat(stopped=True, ended=ended, failure=failure)
            raise
        report.beat(stopped=True, ended=learner.ending)


def _keep_in_touch(learner: Learner, report: LearnerReport, stop: threading.Event) -> None:
    pause, beat_due = 0.0, 0.0
    while not stop.wait(pause):
        learner.poll()
        if (now := time.monotonic()) >= beat_due:
            beat_due = now + SHORTEST_BEAT_SECONDS
            report.beat()
        pause = learner.run.store.poll_seconds
