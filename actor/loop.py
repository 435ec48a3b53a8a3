"""The actor: play the champion against itself, and send each finished game to the learner."""

import logging
import math
import threading
import time

from prometheus_client import Counter, Gauge

from actor.actor import Actor
from actor.connection import Connection, OtherRunError
from actor.sources import LearnerSource, StoreSource
from actor.uplink import Uplink
from board.registry import check_rules
from infra.errors import SupersededError
from infra.run.ending import ending_of, has_ended
from infra.run.layout import Run
from infra.run.records import move_count
from infra.service.access import Access
from infra.service.compiling import free_memory_after_compiling, one_compiling_for_all
from infra.service.monitor import Monitor
from infra.service.process import yield_to_other_roles
from infra.service.rpc import Address
from infra.stubs.selfplay_pb2 import GameRecord

SMALLEST_BACKLOG_LIMIT = 512  # games; with more unacknowledged, the actor waits
FLUSH_SECONDS = 5
POLLS_BETWEEN_LOOKS = 12  # for the run's end, while the learner is away

logger = logging.getLogger(__name__)


def act(
    run: Run | None,
    learner: Address,
    stop: threading.Event,
    access: Access | None = None,
    monitor: Monitor | None = None,
    number: int | None = None,
    wait_seconds: float = math.inf,
) -> None:
    """With no `run`, everything comes from the learner, which has `wait_seconds` to answer."""
    monitor, connection = monitor or Monitor(stop), Connection(learner, access)
    free_memory_after_compiling()
    if run:
        if not _has_ended(ending_of(run)):
            if (number or 0) > 1:  # the first actor is playing already
                yield_to_other_roles()
            fallback = LearnerSource(connection, (revision := run.revision()).run_id)
            check_rules(revision.recipe.game)
            _play(Actor(StoreSource(run, fallback), number), run, learner, stop, access, monitor)
    elif (source := LearnerSource(connection)).wait_for_run(stop, wait_seconds):
        check_rules(source.outset().revision.recipe.game)
        with one_compiling_for_all():
            actor = Actor(source, number)
        try:
            _play(actor, None, learner, stop, access, monitor)
        except OtherRunError:
            raise SupersededError(
                f"The learner at {learner} has begun another run. Start again to play in that one."
            ) from None


def _play(
    actor: Actor,
    run: Run | None,
    learner: Address,
    stop: threading.Event,
    access: Access | None,
    monitor: Monitor,
) -> None:
    uplink = Uplink(learner, actor.revision.run_id, actor.id, access)
    metrics = ActorMetrics(monitor, actor, uplink)
    monitor.ready = True

    def may_play() -> bool:
        """Games played while the learner gives no credit would be stale when it took them."""
        limit = max(SMALLEST_BACKLOG_LIMIT, 2 * actor.rotation.width)
        return bool(uplink.news and uplink.news.credit) and uplink.backlog < limit

    look_due = 0.0
    try:
        while not stop.is_set():
            monitor.pulse()
            if run is None and uplink.news and _has_ended(uplink.news.ending):
                break
            if run and not uplink.is_connected and time.monotonic() > look_due:
                look_due = time.monotonic() + POLLS_BETWEEN_LOOKS * run.store.poll_seconds
                if _has_ended(ending_of(run)):
                    break
            if uplink.wait_until(may_play, seconds=0.2) and (news := uplink.news) is not None:
                for record in actor.play(news):
                    uplink.send(record)
                    metrics.count(record)
                    yield_to_other_roles()  # until there are games, nobody else has work
    finally:
        uplink.close(flush_seconds=FLUSH_SECONDS if stop.is_set() else 0)
        logger.info(
            "Stopped. Abandoned %d positions of unfinished games, and %d unacknowledged games. "
            "%d games were acknowledged.",
            *(actor.rotation.unfinished_positions, uplink.backlog),
            uplink.sent - uplink.backlog,
        )


def _has_ended(limit: str | None) -> bool:
    if limit:
        logger.info("%s", has_ended(limit))
    return bool(limit)


class ActorMetrics:
    """What an actor tells Prometheus."""

    def __init__(self, monitor: Monitor, actor: Actor, uplink: Uplink) -> None:
        self._games = monitor.metric(Counter, "actor_games", "Games finished.")
        self._positions = monitor.metric(Counter, "actor_positions", "Their positions.")
        uplink.on_refusal = monitor.metric(Counter, "actor_refused_games", "Games refused.").inc
        for name, meaning, read in (
            ("network", "The network in use.", lambda: actor.network),
            ("unacknowledged_games", "Games not yet known to be stored.", lambda: uplink.backlog),
            (
                "unfinished_positions",
                "Positions that a stop would abandon.",
                lambda: actor.rotation.unfinished_positions,
            ),
        ):
            monitor.metric(Gauge, f"actor_{name}", meaning).set_function(read)

    def count(self, record: GameRecord) -> None:
        self._games.inc()
        self._positions.inc(move_count(record))
