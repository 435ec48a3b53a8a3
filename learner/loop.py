"""The learner: take games in, train on them as fast as they allow, and publish candidates."""

import gc
import threading
import time
from concurrent.futures import ThreadPoolExecutor

from infra.run.layout import Run
from infra.service.compiling import free_memory_after_compiling
from infra.service.monitor import Monitor
from learner.intake.server import Server
from learner.learner import Learner
from learner.report import Report
from learner.training.hosts import Team

NEWS_SECONDS = 0.25
IDLE_SECONDS = 0.1


def learn(
    run: Run,
    server: Server,
    stop: threading.Event,
    monitor: Monitor | None = None,
    team: Team | None = None,
) -> None:
    monitor = monitor or Monitor(stop)
    free_memory_after_compiling()
    learner = Learner(run.leased("learner"), team, reloaded=False)
    report = Report(learner, server, monitor)
    server.open(learner.intake.take)
    monitor.ready = True
    gc.freeze()  # or each full collection would stall the streams, to walk all that JAX imported
    with ThreadPoolExecutor(1) as background:
        housekeeping = background.submit(learner.keep_house, stop)
        try:
            news_due = poll_due = 0.0
            while not stop.is_set() and not housekeeping.done():
                if (now := time.monotonic()) >= news_due:
                    news_due = now + NEWS_SECONDS
                    if polls := now >= poll_due:
                        poll_due = now + run.store.poll_seconds
                    server.announce(news := learner.news(polls))
                    report.update(news)
                if not learner.train():
                    stop.wait(IDLE_SECONDS)
        finally:
            stop.set()
        server.close()
        learner.save()
        report.beat(stopped=True)
        housekeeping.result()
