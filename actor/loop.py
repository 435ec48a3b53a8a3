"""The actor: play the champion against itself, and send each finished game to the learner."""

import logging
import random
import secrets
import threading

import jax

from actor.settings import ActorSettings
from actor.uplink import Uplink
from infra.process import yield_to_other_roles
from infra.rpc import Address
from infra.run import Revision, Run
from infra.sections import read_section
from nets.file import NetworkFile
from players.engine import Engine
from players.selfplay import SelfPlay

SMALLEST_BACKLOG_LIMIT = 512  # games; with more unacknowledged, the actor waits
FETCH_JITTER_SECONDS = 0.1
FLUSH_SECONDS = 4

logger = logging.getLogger(__name__)


def act(run: Run, learner: Address, stop: threading.Event) -> None:
    actor = secrets.randbits(64)
    revision = run.revision()
    engine, width, resigning_share = _plan(revision)
    selfplay = SelfPlay(engine, width, resigning_share, seed=actor)
    yield_to_other_roles()  # only now: nobody has work until this has compiled
    uplink = Uplink(learner, revision.run_id, actor)
    logger.info("Actor %016x plays %d games at once on %s.", actor, width, jax.default_backend())

    def may_play() -> bool:
        return uplink.news is not None and uplink.backlog < max(SMALLEST_BACKLOG_LIMIT, 2 * width)

    champion, weights = None, {}
    try:
        while not stop.is_set():
            if not uplink.wait_until(may_play, seconds=0.2) or (news := uplink.news) is None:
                continue
            if news.revision > revision.number:
                revision = run.revision(news.revision)
                engine, width, resigning_share = _plan(revision)
                selfplay.configure(engine, width, resigning_share)
                logger.info("Took up revision %d of the recipe.", revision.number)
            if news.champion != champion:
                stop.wait(random.uniform(0, FETCH_JITTER_SECONDS))
                champion = news.champion
                weights = jax.device_put(NetworkFile.of_run(run, champion).weights)
                logger.info("Playing with network %d.", champion)
            resign_below = news.resign_below if news.HasField("resign_below") else None
            for record in selfplay.play(weights, champion, resign_below):
                uplink.send(record)
        uplink.wait_until(lambda: uplink.backlog == 0, FLUSH_SECONDS)
        logger.info("Stopped, with %d finished games unacknowledged.", uplink.backlog)
    finally:
        uplink.close()


def _plan(revision: Revision) -> tuple[Engine, int, float]:
    settings = read_section(revision.sections, "actor", ActorSettings)
    return Engine(revision.sections), settings.lanes, settings.resigning_share
