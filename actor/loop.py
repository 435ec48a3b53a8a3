"""The actor: play the champion against itself, and send each finished game to the learner."""

import logging
import random
import secrets
import threading
import time

import jax
from prometheus_client import Counter, Gauge

from actor.settings import ActorSettings
from actor.uplink import Uplink
from infra.errors import DamagedError
from infra.run.layout import Revision, Run
from infra.run.records import move_count
from infra.run.sections import Sections, differ, read_game, read_section
from infra.service.access import Access
from infra.service.monitor import Monitor
from infra.service.process import yield_to_other_roles
from infra.service.rpc import Address
from infra.stubs.selfplay_pb2 import ExchangeResponse, GameRecord
from nets.file import NetworkFile, first_intact
from nets.network import Weights
from nets.stages import at_step, sized_for
from players.model import Model
from players.selfplay.host import SelfPlay
from search.memory import check_trees

SMALLEST_BACKLOG_LIMIT = 512  # games; with more unacknowledged, the actor waits
FLUSH_SECONDS = 5
CALLS_BEFORE_SIZING = 5
FEWEST_LANES_PER_DEVICE = 8  # with fewer, a device gets no faster

logger = logging.getLogger(__name__)


def act(
    run: Run,
    learner: Address,
    stop: threading.Event,
    access: Access | None = None,
    monitor: Monitor | None = None,
) -> None:
    monitor = monitor or Monitor(stop)
    actor = Actor(run)
    yield_to_other_roles()  # only now: nobody has work until this has compiled
    uplink = Uplink(learner, actor.revision.run_id, actor.id, access)
    metrics = ActorMetrics(monitor, actor, uplink)
    monitor.ready = True

    def may_play() -> bool:
        limit = max(SMALLEST_BACKLOG_LIMIT, 2 * actor.selfplay.width)
        return uplink.news is not None and uplink.backlog < limit

    try:
        while not stop.is_set():
            monitor.pulse()
            if uplink.wait_until(may_play, seconds=0.2) and (news := uplink.news) is not None:
                for record in actor.play(news):
                    uplink.send(record)
                    metrics.count(record)
    finally:
        uplink.close(flush_seconds=FLUSH_SECONDS * stop.is_set())
        logger.info(
            "Stopped. Abandoned %d positions of unfinished games, and %d unacknowledged games.",
            *(actor.selfplay.unfinished_positions, uplink.backlog),
        )


class Actor:
    """Self-play under a run's newest recipe and champion, which it reads from the store."""

    def __init__(self, run: Run) -> None:
        self.id = secrets.randbits(64)
        self.revision = run.revision()
        self.network = 0  # the one in use
        self._run = run
        self._settings = read_section(self.revision.sections, "actor", ActorSettings)
        # Until the champion says which stage it is of, guess, so as to compile only once.
        self._sections = at_step(self.revision.sections, run.heartbeat("learner").get("steps", 0))
        self._model = self._model_for(self._sections)
        self.selfplay = SelfPlay(
            self._model, self._settings.lanes, self._settings.resigning_share, seed=self.id
        )
        self._file: NetworkFile | None = None
        self._weights: Weights = {}
        self._champion = -1  # the last that was fetched, or found damaged
        self._fetch_at: float | None = None
        self._sized = False
        logger.info(
            "Actor %016x plays %d games at once on %d of %d %s devices.",
            *(self.id, self.selfplay.width, self.selfplay.program.mesh.size),
            *(jax.local_device_count(), jax.default_backend()),
        )

    def play(self, news: ExchangeResponse) -> list[GameRecord]:
        """Take up the news, play for a moment, and return the games that ended."""
        if news.revision > self.revision.number:
            self._revise(self._run.revision(news.revision))
        if news.champion > self._champion:  # a learner that wakes from a pause may be behind
            if self._fetch_at is None:  # spread the actors' requests out, and play on meanwhile
                self._fetch_at = time.monotonic() + random.random() * self._run.store.poll_seconds
            if not self._weights or time.monotonic() >= self._fetch_at:
                self._fetch(news.champion)
        if not self._sized and self.selfplay.pace.calls >= CALLS_BEFORE_SIZING:
            self._size_lanes()
        resign_below = news.resign_below if news.HasField("resign_below") else None
        return self.selfplay.play(self._weights, self.network, resign_below)

    def _fetch(self, champion: int) -> None:
        try:
            self.network, file = champion, NetworkFile.of_run(self._run, champion)
        except DamagedError as error:
            logger.warning("Passing over the champion: %s", error)
            earlier = [n for n in self._run.standings().totals.champions if n != champion]
            self.network, file = first_intact(self._run, reversed(earlier))
        self._file, self._champion, self._fetch_at = file, champion, None
        self._take_up()
        self._weights = jax.device_put(file.weights, self.selfplay.program.everywhere)
        logger.info("Playing with network %d.", self.network)

    def _revise(self, revision: Revision) -> None:
        self.revision = revision
        if self._file:
            self._take_up()
        logger.info("Took up revision %d of the recipe.", revision.number)

    def _take_up(self) -> None:
        """Compile again if the revision or the champion's stage has changed how to play."""
        assert self._file
        new = sized_for(at_step(self.revision.sections, self._file.steps), self._file)
        old, self._sections = self._sections, new
        if differ(old, new, "game", "network", "search", "actor"):
            self._settings = read_section(new, "actor", ActorSettings)
            self._model, self._sized = self._model_for(new), False
            self._configure(self._settings.lanes)

    def _model_for(self, sections: Sections) -> Model:
        if jax.default_backend() == "cpu":
            check_trees(sections, self._settings.lanes)
        return Model(sections)

    def _size_lanes(self) -> None:
        """Games that outlast the Pod are never sent. With fewer lanes, each game goes faster."""
        self._sized, selfplay, model = True, self.selfplay, self._model
        rounds = model.search.settings.simulations * read_game(self._sections).sizes.usual_moves
        minutes = rounds * selfplay.pace.fastest_round / 60
        width = lanes_within(self._settings, minutes, selfplay.program.mesh.size)
        if width < selfplay.width:
            logger.warning(
                "A game would take about %.0f minutes, more than actor.game_minutes, so this "
                "actor narrows from %d lanes to %d.",
                *(minutes, selfplay.width, width),
            )
            self._configure(width)

    def _configure(self, width: int) -> None:
        self.selfplay.configure(self._model, width, self._settings.resigning_share)
        self._weights = jax.device_put(self._weights, self.selfplay.program.everywhere)


def lanes_within(settings: ActorSettings, minutes: float, devices: int) -> int:
    """Say how many lanes to keep if a game takes this long with all of them."""
    per_device = int(settings.lanes / devices * settings.game_minutes / minutes)
    return min(settings.lanes, devices * max(per_device, FEWEST_LANES_PER_DEVICE))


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
                lambda: actor.selfplay.unfinished_positions,
            ),
        ):
            monitor.metric(Gauge, f"actor_{name}", meaning).set_function(read)

    def count(self, record: GameRecord) -> None:
        self._games.inc()
        self._positions.inc(move_count(record))
