"""An actor's state: which recipe and champion it plays with, and how it changes to the next."""

import logging
import secrets
from concurrent.futures import Future, ThreadPoolExecutor

import jax

from actor.rotation import BoardPrograms, Rotation, plays_alike, programs_for
from actor.sources import Champion, Source, StoreSource
from infra.recipe.recipe import Recipe
from infra.run.layout import Run
from infra.run.revision import Revision
from infra.service.compiling import one_compiling_for_all
from infra.stubs.selfplay_pb2 import ExchangeResponse, GameRecord
from nets.architectures import check_weights
from nets.file import NetworkFile
from nets.network import Weights

logger = logging.getLogger(__name__)


class Actor:
    """Self-play under a run's newest recipe and champion."""

    def __init__(self, source: Source | Run, number: int | None = None) -> None:
        """Only an actor with a `number` takes the recipe's seed. Others would all play alike."""
        self.id = secrets.randbits(64)
        self._source = StoreSource(source) if isinstance(source, Run) else source
        self.revision, steps, champion = self._source.outset()
        # Until the champion says which stage it is of, guess, so as to compile only once.
        self._recipe = self.revision.recipe.at(steps)
        chosen = self.revision.recipe.learner.seed
        seed = [self.id] if chosen is None or number is None else [chosen, number, champion]
        self.rotation = Rotation(programs_for(self._recipe, {}), seed)
        self._in_use: Champion | None = None
        self._weights: dict[str, Weights] = {}  # those of that network, for each board
        self._newest: Champion | None = None  # which waits, if it is larger than the programs are
        self._coming: Future[BoardPrograms] | None = None  # the programs of a new stage
        self._compiler = ThreadPoolExecutor(1)
        self._champion = -1  # the last that was fetched, or that another stood in for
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
        if is_revised and (revision := self._source.revision(news.revision)):
            self._revise(revision)
        is_outdated = news.champion > self._champion  # a learner that wakes may be behind
        if is_outdated and (fetched := self._source.champion(news.champion, not self._in_use)):
            self._take_up(fetched)
        if not self._in_use:
            return []
        resign_below = news.resign_below if news.HasField("resign_below") else None
        return self.rotation.play(self._weights, self.network, resign_below)

    def _take_up(self, champion: Champion) -> None:
        """If its stage needs another program, play goes on with the old one while that compiles."""
        self._champion = max(self._champion, champion.stands_for)
        if self._newest and champion.number <= self._newest.number:
            return
        check_weights(champion.file)
        self._newest, staged = champion, self._staged(champion.file)
        if not self._in_use or (plays_alike(self._recipe, staged) and not self._coming):
            self._enter_stage(self.rotation.boards)
            return
        if not self._coming:
            logger.info("Network %d is of a new stage.", champion.number)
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
