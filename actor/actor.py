"""An actor's state: which recipe and champion it plays with, and how it changes to the next."""

import logging
import random
import secrets
import time
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple

import jax

from actor.rotation import BoardPrograms, Rotation, plays_alike, programs_for
from infra.errors import DamagedError
from infra.recipe.recipe import Recipe
from infra.run.layout import Run
from infra.run.revision import Revision
from infra.service.compiling import one_compiling_for_all
from infra.stubs.selfplay_pb2 import ExchangeResponse, GameRecord
from nets.architectures import check_weights
from nets.file import NetworkFile, first_intact
from nets.network import Weights

logger = logging.getLogger(__name__)


class Champion(NamedTuple):
    """A network that has been fetched."""

    number: int
    file: NetworkFile


class Actor:
    """Self-play under a run's newest recipe and champion, which it reads from the store."""

    def __init__(self, run: Run, number: int | None = None) -> None:
        """Only an actor with a `number` takes the recipe's seed. Others would all play alike."""
        self.id = secrets.randbits(64)
        self.revision = run.revision()
        self._run = run
        # Until the champion says which stage it is of, guess, so as to compile only once.
        steps, chosen = run.heartbeat("learner").get("steps", 0), self.revision.recipe.learner.seed
        self._recipe = self.revision.recipe.at(steps)
        champion = None if chosen is None or number is None else run.standings().totals.champion
        seed = [self.id] if champion is None else [chosen or 0, number or 0, champion]
        self.rotation = Rotation(programs_for(self._recipe, {}), seed)
        self._in_use: Champion | None = None
        self._weights: dict[str, Weights] = {}  # those of that network, for each board
        self._newest: Champion | None = None  # which waits, if it is larger than the programs are
        self._coming: Future[BoardPrograms] | None = None  # the programs of a new stage
        self._compiler = ThreadPoolExecutor(1)
        self._champion = -1  # the last that was fetched, or found damaged
        self._fetch_at: float | None = None
        devices = max(board.program.mesh.size for board in self.rotation.boards.values())
        logger.info(
            "Actor %016x plays %d games at once on %d of %d %s devices.",
            *(self.id, self.rotation.width, devices),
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
            self._enter_stage(self._coming.result())
        if is_revised:
            self._revise(self._run.revision(news.revision))
        # A learner that wakes from a pause may be behind.
        if news.champion > self._champion:
            if self._fetch_at is None:  # spread the actors' requests out, and play on meanwhile
                self._fetch_at = time.monotonic() + random.random() * self._run.store.poll_seconds
            if not self._in_use or time.monotonic() >= self._fetch_at:
                self._fetch(news.champion)
        assert self._in_use
        resign_below = news.resign_below if news.HasField("resign_below") else None
        return self.rotation.play(self._weights, self.network, resign_below)

    def _fetch(self, champion: int) -> None:
        """If its stage needs another program, play goes on with the old one while that compiles."""
        try:
            number, file = champion, NetworkFile.of_run(self._run, champion)
        except DamagedError as error:
            logger.warning("Passing over the champion: %s", error)
            earlier = [n for n in self._run.standings().totals.champions if n != champion]
            number, file = first_intact(self._run, reversed(earlier))
        self._champion, self._fetch_at = champion, None
        check_weights(file)
        self._newest, staged = Champion(number, file), self._staged(file)
        if not self._in_use or (plays_alike(self._recipe, staged) and not self._coming):
            self._enter_stage(self.rotation.boards)
            return
        if not self._coming:
            logger.info("Network %d is of a new stage.", number)
            compile_once = one_compiling_for_all()(programs_for)
            self._coming = self._compiler.submit(compile_once, staged, self.rotation.boards)
        if staged.network == self._recipe.network:
            self._use(self._newest)

    def _revise(self, revision: Revision) -> None:
        self.revision = revision
        if self._in_use:
            self._enter_stage(self.rotation.boards)
        logger.info("Took up revision %d of the recipe.", revision.number)

    def _staged(self, file: NetworkFile) -> Recipe:
        return self.revision.recipe.at(file.steps).sized_for(file.recipe.network)

    def _enter_stage(self, compiled: BoardPrograms) -> None:
        """Play as the newest champion's stage says. Any program that is lacking compiles now."""
        assert self._newest
        self._recipe, self._coming = self._staged(self._newest.file), None
        self.rotation.configure(programs_for(self._recipe, compiled))
        self._use(self._newest)

    def _use(self, champion: Champion) -> None:
        weights, boards = champion.file.weights, self.rotation.boards
        self._weights = {rules: board.program.loaded(weights) for rules, board in boards.items()}
        self._in_use = champion
        logger.info("Playing with network %d.", champion.number)
