"""The learner: take games in, train on them as fast as they allow, and publish candidates.

The thread that trains never waits for the store. Others take games in, publish, poll and sweep.
"""

import gc
import logging
import threading
import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing

from infra.run.ending import has_ended
from infra.run.layout import Run
from infra.service.compiling import free_memory_after_compiling
from infra.service.monitor import Monitor
from learner.intake.server import Server
from learner.learner import Learner
from learner.report import Report
from learner.training.hosts import Team

NEWS_SECONDS = 0.25
IDLE_SECONDS = 0.1
SHORTEST_BEAT_SECONDS = 0.5

logger = logging.getLogger(__name__)


def learn(
    run: Run,
    server: Server,
    stop: threading.Event,
    monitor: Monitor | None = None,
    team: Team | None = None,
) -> None:
    monitor = monitor or Monitor(stop)
    free_memory_after_compiling()
    learner = Learner(run.leased("learner"), team, threaded=True)
    report = Report(learner, server, monitor)
    server.open(learner.intake.take)
    monitor.ready = True
    gc.freeze()  # or each full collection would stall the streams, to walk all that JAX imported
    with closing(learner.intake.judges), ThreadPoolExecutor(2) as background:
        chores = [
            background.submit(learner.keep_house, stop),
            background.submit(_keep_in_touch, learner, report, stop),
        ]
        try:
            news_due = 0.0
            while not (stop.is_set() or learner.ending or any(chore.done() for chore in chores)):
                if (now := time.monotonic()) >= news_due:
                    news_due = now + NEWS_SECONDS
                    server.announce(news := learner.news())
                    report.update(news)
                    learner.publisher.check()
                if not learner.train():
                    stop.wait(IDLE_SECONDS)
        finally:
            stop.set()
        server.close()
        learner.finish()
        wait(chores)
        report.beat(stopped=True)
        for chore in chores:
            chore.result()
    if limit := learner.ending:
        logger.info("%s", has_ended(limit))


def _keep_in_touch(learner: Learner, report: Report, stop: threading.Event) -> None:
    pause, beat_due = 0.0, 0.0
    while not stop.wait(pause):
        learner.poll()
        if (now := time.monotonic()) >= beat_due:
            beat_due = now + SHORTEST_BEAT_SECONDS
            report.beat()
        pause = learner.run.store.poll_seconds
