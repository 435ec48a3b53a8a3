"""An actor's state: which recipe and champion it plays with, and how it changes to the next."""

import logging
import random
import secrets
import time
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple

import jax

from actor.settings import ActorSettings
from infra.errors import DamagedError
from infra.run.layout import Revision, Run
from infra.run.sections import Sections, differ, read_game, read_section
from infra.service.compiling import one_compiling_for_all
from infra.stubs.selfplay_pb2 import ExchangeResponse, GameRecord
from nets.file import NetworkFile, first_intact
from nets.network import Weights
from nets.stages import at_step, sized_for
from players.model import Model
from players.selfplay.devices import LanesProgram
from players.selfplay.host import SelfPlay
from search.memory import check_trees

CALLS_BEFORE_SIZING = 5
FEWEST_LANES_PER_DEVICE = 8  # with fewer, a device gets no faster
PLAYING_SECTIONS = "game", "network", "search", "actor", "cpu"

logger = logging.getLogger(__name__)


class Ready(NamedTuple):
    """A network, with all that is needed to play it at once."""

    number: int
    file: NetworkFile
    sections: Sections
    program: LanesProgram
    weights: Weights


class Actor:
    """Self-play under a run's newest recipe and champion, which it reads from the store."""

    def __init__(self, run: Run, number: int | None = None) -> None:
        """Only an actor with a `number` takes the recipe's seed. Others would all play alike."""
        self.id = secrets.randbits(64)
        self.revision = run.revision()
        self._run = run
        # Until the champion says which stage it is of, guess, so as to compile only once.
        steps, chosen = run.heartbeat("learner").get("steps", 0), self.revision.chosen_seed
        self._sections: Sections = at_step(self.revision.sections, steps)
        champion = None if chosen is None or number is None else run.standings().totals.champion
        seed = [self.id] if champion is None else [chosen or 0, number or 0, champion]
        share = self._settings.resigning_share
        self.selfplay = SelfPlay(_program_for(self._sections), share, seed)
        self._in_use: Ready | None = None
        self._coming: Future[Ready] | None = None  # the first champion of a new stage
        self._compiler = ThreadPoolExecutor(1)
        self._champion = -1  # the last that was fetched, or found damaged
        self._fetch_at: float | None = None
        self._sized = False
        logger.info(
            "Actor %016x plays %d games at once on %d of %d %s devices.",
            *(self.id, self.selfplay.width, self.selfplay.program.mesh.size),
            *(jax.local_device_count(), jax.default_backend()),
        )

    @property
    def network(self) -> int:
        """Give the number of the one in use."""
        return self._in_use.number if self._in_use else 0

    def play(self, news: ExchangeResponse) -> list[GameRecord]:
        """Take up the news, play for a moment, and return the games that ended."""
        is_revised = news.revision > self.revision.number
        if self._coming and (self._coming.done() or is_revised):
            self._use(self._coming.result())
        if is_revised:
            self._revise(self._run.revision(news.revision))
        # A learner that wakes from a pause may be behind.
        if news.champion > self._champion and not self._coming:
            if self._fetch_at is None:  # spread the actors' requests out, and play on meanwhile
                self._fetch_at = time.monotonic() + random.random() * self._run.store.poll_seconds
            if not self._in_use or time.monotonic() >= self._fetch_at:
                self._fetch(news.champion)
        if not self._sized and self.selfplay.pace.calls >= CALLS_BEFORE_SIZING:
            self._size_lanes()
        assert self._in_use
        resign_below = news.resign_below if news.HasField("resign_below") else None
        return self.selfplay.play(self._in_use.weights, self.network, resign_below)

    @property
    def _settings(self) -> ActorSettings:
        return read_section(self._sections, "actor", ActorSettings)

    def _fetch(self, champion: int) -> None:
        """If its stage needs another program, the last champion plays on while that compiles."""
        try:
            number, file = champion, NetworkFile.of_run(self._run, champion)
        except DamagedError as error:
            logger.warning("Passing over the champion: %s", error)
            earlier = [n for n in self._run.standings().totals.champions if n != champion]
            number, file = first_intact(self._run, reversed(earlier))
        self._champion, self._fetch_at = champion, None
        if self._in_use and differ(self._sections, self._staged(file), *PLAYING_SECTIONS):
            logger.info("Network %d is of a new stage.", number)
            self._coming = self._compiler.submit(one_compiling_for_all()(self._ready), number, file)
        else:
            self._use(self._ready(number, file))

    def _revise(self, revision: Revision) -> None:
        self.revision = revision
        if self._in_use:
            self._use(self._ready(self._in_use.number, self._in_use.file))
        logger.info("Took up revision %d of the recipe.", revision.number)

    def _staged(self, file: NetworkFile) -> Sections:
        return sized_for(at_step(self.revision.sections, file.steps), file)

    def _ready(self, number: int, file: NetworkFile) -> Ready:
        sections, program = self._staged(file), self.selfplay.program
        if differ(self._sections, sections, *PLAYING_SECTIONS):
            program = _program_for(sections)
        return Ready(number, file, sections, program, program.loaded(file.weights))

    def _use(self, ready: Ready) -> None:
        self._in_use, self._sections, self._coming = ready, ready.sections, None
        if ready.program is not self.selfplay.program:
            self.selfplay.configure(ready.program, self._settings.resigning_share)
            self._sized = False
        logger.info("Playing with network %d.", ready.number)

    def _size_lanes(self) -> None:
        """Games that outlast the Pod are never sent. With fewer lanes, each game goes faster."""
        self._sized, selfplay, model = True, self.selfplay, self.selfplay.program.model
        rounds = model.search.settings.simulations * read_game(self._sections).sizes.usual_moves
        minutes = rounds * selfplay.pace.fastest_round / 60
        width = lanes_within(self._settings, minutes, selfplay.program.mesh.size)
        if width < selfplay.width and self._in_use:
            logger.warning(
                "A game would take about %.0f minutes, more than actor.game_minutes, so this "
                "actor narrows from %d lanes to %d.",
                *(minutes, selfplay.width, width),
            )
            selfplay.configure(LanesProgram(model, width), self._settings.resigning_share)
            self._in_use = self._ready(self._in_use.number, self._in_use.file)


def _program_for(sections: Sections) -> LanesProgram:
    lanes = read_section(sections, "actor", ActorSettings).lanes
    if jax.default_backend() == "cpu":
        check_trees(sections, lanes)
    logger.info("Compiling self-play.")
    program = LanesProgram(Model(sections), lanes)
    _ = program.compiled_play
    return program


def lanes_within(settings: ActorSettings, minutes: float, devices: int) -> int:
    """Say how many lanes to keep if a game takes this long with all of them."""
    per_device = int(settings.lanes / devices * settings.game_minutes / minutes)
    return min(settings.lanes, devices * max(per_device, FEWEST_LANES_PER_DEVICE))
