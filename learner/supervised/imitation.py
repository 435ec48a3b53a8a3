"""Training on a dataset of games, with the learner's own training step."""

import math
from collections.abc import Iterator
from dataclasses import replace

import jax
import numpy as np

from board.registry import game_for
from infra.errors import DivergedError, UserError
from infra.run.layout import Run
from infra.run.standings import Match
from learner.supervised.dataset import Dataset
from learner.supervised.evaluation import HeldOutTest
from learner.training import checkpoints
from learner.training.checkpoints import Progress
from learner.training.trainer import Trainer
from learner.window.buffer import Window
from learner.window.examples import Batch
from learner.window.memory import window_budget
from nets.architectures import network_for
from nets.file import NetworkFile, first_intact

CHECKPOINTS = "imitation"
MOST_WINDOW_BYTES = 1 << 30
COOLING_SHARE = 0.5  # of the training, over which the learning rate falls to nothing
LOSS_SMOOTHING = 0.02


class Imitation:
    """Supervised training of a run on its records."""

    def __init__(self, run: Run) -> None:
        self.run = run = run.leased("learner")
        self._revision = revision = run.revision()
        self.game = game_for(revision.recipe.game)
        network = network_for(revision.recipe, self.game)
        self.settings = revision.recipe.learner
        if run.newest_network() < 0:
            weights = network.random_weights(seed=revision.seed)
            run.store.create(
                run.network_name(0), NetworkFile(weights, revision.recipe, 0).to_bytes()
            )
        self.dataset = Dataset(run, self.game, self.settings.held_out_share)
        self._trainer = Trainer(revision.recipe.on(self.game.rules))
        self.evaluation = HeldOutTest(self._trainer.boards[0], self.dataset)
        _, newest = first_intact(run, range(run.newest_network(), -1, -1))
        blank = self._trainer.begin(newest.weights)
        resumed = checkpoints.load(run, blank, self.settings.optimiser, CHECKPOINTS)
        self.state, self.progress = resumed or (blank, Progress())
        self.loss = math.nan
        self._batches = self._draw(np.random.default_rng(self.progress.steps))
        self._batch: Batch | None = None

    @property
    def passes(self) -> float:
        return self.progress.samples / max(1, self.dataset.training.positions)

    def train(self, share_done: float) -> None:
        """Take one step. Unlike self-play this has an end, so the learning rate can fall to it."""
        cooling = min(1, (1 - share_done) / COOLING_SHARE)
        batch, progress = self._batch or next(self._batches), self.progress
        self.state, measured = self._trainer.cooled_step(self.state, batch, progress.steps, cooling)
        self._batch = next(self._batches)  # while the devices are busy with that step
        if not math.isfinite(loss := float(measured["total"])):
            raise DivergedError(
                f"The loss is {loss} at step {progress.steps + 1}. Go on from the last checkpoint "
                "with a lower --set learner.learning_rate."
            )
        self.loss = (
            loss if math.isnan(self.loss) else self.loss + LOSS_SMOOTHING * (loss - self.loss)
        )
        progress.steps += 1
        progress.samples += self.settings.batch_size

    def save(self) -> None:
        state = jax.device_get(self.state)
        checkpoints.save(self.run, state, self.progress, self.settings.optimiser, CHECKPOINTS)

    def publish(self) -> int:
        """Make the weights the champion, with no match, and return its number.

        The file says that it has had no steps, so self-play begins its schedules at their start.
        """
        run, weights = self.run, jax.device_get(self.state.average)
        standings = run.standings()
        number, newest = first_intact(run, range(run.newest_network(), -1, -1))
        if not jax.tree.all(jax.tree.map(np.array_equal, weights, newest.weights)):
            data = NetworkFile(weights, self._revision.recipe, steps=0).to_bytes()
            run.store.create(run.network_name(number := run.newest_network() + 1), data)
        if (champion := standings.totals.champion) != number:
            standings.take_over()
            promotion = Match(number, champion, "gate", self._revision.number, verdict="promoted")
            standings.append(promotion.payload())
        return number

    def _draw(self, rng: np.random.Generator) -> Iterator[Batch]:
        """From each windowful of shuffled shards, draw about as many positions as it has."""
        split, size = self.dataset.training, self.settings.batch_size
        unlimited = replace(self.settings, window_games=10**12, window_start=0, held_out_share=0)
        room = min(MOST_WINDOW_BYTES, window_budget() // 2)
        while True:
            shards = self.dataset.replayed(split, rng.permutation(split.shards).tolist())
            window, is_whole, has_any = Window(self.game), True, False
            while (games := next(shards, None)) is not None or window.positions:
                window.add(games or [], unlimited, 0)
                if games is not None and window.bytes < room:
                    continue
                has_any, is_whole = True, is_whole and games is None
                steps = math.inf if is_whole else window.positions / size
                while steps > 0 and (batch := window.draw(size, rng)):
                    yield self._trainer.load(batch)
                    steps -= 1
                window = Window(self.game)
            if not has_any:
                raise UserError(f"{self.run.location} has no whole game to learn from. Add some.")
