"""The learner's state, and each thing that its loop does to it."""

import logging
import math
import threading
from typing import Any

import jax
import numpy as np

from board.registry import game_for
from infra.errors import DivergedError
from infra.run.history import Moment
from infra.run.layout import Run
from infra.run.sections import Sections, read_game, read_section
from learner.history import HistoryWriter
from learner.intake.games import Intake
from learner.intake.server import CREDIT_GAMES, News
from learner.settings import LearnerSettings
from learner.training import checkpoints
from learner.training.checkpoints import Progress
from learner.training.hosts import Team
from learner.training.trainer import Trainer
from learner.window.buffer import Batch
from learner.window.memory import expected_positions
from nets.architectures import network_for
from nets.cpu.choice import for_training
from nets.file import NetworkFile, Succession, first_intact
from nets.settings import NetworkSettings
from nets.stages import at_step, sized_for

SWEEP_SECONDS = 10
HELD_OUT_BATCHES = 4
LOSS_SMOOTHING = 0.02

logger = logging.getLogger(__name__)


class Learner:
    """A run's training: its window, weights and counters, and the candidates that it publishes."""

    def __init__(self, run: Run, team: Team | None = None, reloaded: bool = True) -> None:
        """Unless `reloaded`, the window is left for `keep_house` to fill."""
        self.run, self._team = run, team
        self.history = HistoryWriter(run)
        self.revision = run.revision()
        self.game = game_for(read_game(self.revision.sections))
        self.standings, self._succession = run.standings(), Succession(run)
        if run.newest_network() < 0:  # first, so that the others need not wait for more compiling
            first = self._first_network()
            run.store.create(run.network_name(0), first.to_bytes())
            self.history.begin_at(first.steps)
        self.newest = run.newest_network()
        _, self._published = first_intact(run, range(self.newest, -1, -1))
        self.sections = self._staged()  # the recipe in force
        self.network = network_for(self.sections, self.game)
        self.settings = read_section(self.sections, "learner", LearnerSettings)
        self.trainer = self._new_trainer()
        self.intake = Intake(run, self.game, self.settings)
        if reloaded:
            self.intake.reload()
        self.reloaded = reloaded
        beat = run.heartbeat("learner")
        self.losses: dict[str, float] = beat.get("losses", {})
        self.held_out_losses: dict[str, float] = beat.get("held_out_losses", {})
        self.waiting_for: str | None = None
        self.rng = np.random.default_rng()
        self._batch: Batch | None = None  # the next, already on the devices

        # With no checkpoint, go on from the newest network. Games that were there first, as with
        # --games-from, pay for training only as far as they are in the window.
        published = self._published
        blank, ledger = self.trainer.begin(published.weights), self.intake.ledger
        outside_window = ledger.positions - expected_positions(self.settings, ledger)
        fresh = Progress(published.steps, published_at=published.steps, credited=outside_window)
        resumed = checkpoints.load(run, blank, self.settings.optimiser)
        self.state, self.progress = resumed or (blank, fresh)
        logger.info(
            "Starting at step %d, with %d games stored, on %d of %d %s devices.",
            *(self.progress.steps, ledger.games, self.trainer.mesh.size),
            *(jax.device_count(), jax.default_backend()),
        )

    def keep_house(self, stop: threading.Event) -> None:
        """On a thread of its own: reload the window, and then apply retention until the stop."""
        self.intake.reload(stop)
        self.reloaded = True
        logger.info("The window holds %d games.", self.intake.window.games)
        while not stop.wait(SWEEP_SECONDS):
            if retained := self.settings.retained_games:
                kept = max(retained, self.intake.window.games)
                self.intake.retention.sweep(kept, self.standings.totals)

    def news(self, poll: bool = True) -> News:
        if poll:
            self.standings.catch_up()
            if self.run.newest_revision() > self.revision.number:
                self._revise()
        champions = self._succession.of(self.standings.totals).champions
        self.intake.oldest_network = champions[-1 - self.settings.stale_promotions :][0]
        self._credit_new_positions()
        behind = self.progress.owed > self.settings.backlog_steps * self.settings.batch_size
        return News(
            credit=0 if behind and self.waiting_for is None else CREDIT_GAMES,
            champion=champions[-1],
            revision=self.revision.number,
            resign_below=self.intake.resign_below,
        )

    def train(self) -> bool:
        """Take one step, or else note what is lacking and return False."""
        settings, progress = self.settings, self.progress
        self._credit_new_positions()
        unpaid = (settings.batch_size - progress.owed) / settings.samples_per_position
        lacking = math.ceil(max(unpaid, settings.first_positions - progress.credited))
        batch = None if lacking > 0 or not self.reloaded else self._batch or self._next_batch()
        if batch is None:
            positions = f"{max(lacking, 1):,} more positions"
            self.waiting_for = positions if self.reloaded else "its window to reload"
            return False
        self.waiting_for = None

        self.state, measured = self.trainer.step(self.state, batch, progress.steps)
        self._batch = self._next_batch()  # while the devices are busy with that step
        for name, loss in jax.device_get(measured).items():
            if not math.isfinite(loss):
                raise self._diverged(f"The {name} loss is {loss}")
            smooth = self.losses.get(name, float(loss))
            self.losses[name] = smooth + LOSS_SMOOTHING * (float(loss) - smooth)
        progress.steps += 1
        progress.samples += settings.batch_size
        progress.owed -= settings.batch_size
        period = max(settings.publish_steps, settings.publish_growth * progress.steps)
        if progress.steps - progress.published_at >= period:
            self._grow()
            self._publish_candidate()
        return True

    def save(self) -> bool:
        """Write a checkpoint, unless the state is not finite."""
        state = jax.device_get(self.state)
        finite = all(np.isfinite(leaf).all() for leaf in jax.tree.leaves(state))
        if finite and self.progress.steps:
            checkpoints.save(self.run, state, self.progress, self.settings.optimiser)
        return finite

    def _next_batch(self) -> Batch | None:
        batch = self.intake.window.draw(self.settings.batch_size, self.rng)
        return batch and self.trainer.load(batch)

    def _credit_new_positions(self) -> None:
        played, progress = self.intake.ledger.positions, self.progress
        progress.owed += self.settings.samples_per_position * max(0, played - progress.credited)
        progress.credited = played

    def _new_trainer(self) -> Trainer:
        if self._team:
            return self._team.trainer(self.sections)
        return Trainer(self.game, for_training(self.network, self.sections), self.settings)

    def _revise(self) -> None:
        self.revision = self.run.revision()
        self._take_up(self._staged())
        logger.info("Took up revision %d of the recipe.", self.revision.number)

    def _staged(self) -> dict[str, dict[str, Any]]:
        return sized_for(at_step(self.revision.sections, self._published.steps), self._published)

    def _grow(self) -> None:
        """Begin any stage that is due. A candidate must follow: it tells a restart the new size."""
        if (staged := at_step(self.sections, self.progress.steps)) != self.sections:
            self._take_up(staged)
            size = _architecture(staged)
            logger.info(
                "A new stage begins: a %dx%d network, and %d simulations.",
                *(size.blocks, size.channels, staged["search"]["simulations"]),
            )

    def _take_up(self, sections: dict[str, dict[str, Any]]) -> None:
        old, grows = self.settings, _architecture(sections) != _architecture(self.sections)
        self.sections, self.network = sections, network_for(sections, self.game)
        self.settings = self.intake.settings = read_section(sections, "learner", LearnerSettings)
        if grows or self.settings != old:
            self.trainer, self._batch = self._new_trainer(), None
            self.state = jax.device_get(self.state)
        if grows:
            fresh = self.network.random_weights(seed=int(self.rng.integers(2**28)))
            weights, average = (self.network.grown(each, fresh) for each in self.state[:2])
            self.state = self.state._replace(weights=weights, average=average)
        if grows or self.settings.optimiser != old.optimiser:
            self.state = self.state._replace(
                optimiser=self.trainer.begin(self.state.weights).optimiser
            )

    def _first_network(self) -> NetworkFile:
        sections = self.revision.sections
        if self.revision.origin is not None:  # with its steps, so that its schedules go on
            origin = NetworkFile.origin_of(self.run, self.revision)
            return NetworkFile(origin.weights, sections, origin.steps)
        network = network_for(sections, self.game)
        weights = network.random_weights(seed=int(self.revision.run_id[:7], 16))
        if read_section(sections, "learner", LearnerSettings).blank_start:
            weights = network.blank(jax.device_get(weights))
        return NetworkFile(weights, sections, steps=0)

    def _publish_candidate(self) -> None:
        size, average = self.settings.batch_size, jax.device_get(self.state.average)
        batches = [self.intake.window.draw(size, self.rng, True) for _ in range(HELD_OUT_BATCHES)]
        measured = jax.device_get([self.trainer.measure(average, b) for b in batches if b])
        means = {
            name: float(np.mean([m[name] for m in measured])) for m in measured[:1] for name in m
        }
        self.progress.published_at = self.progress.steps
        if not all(map(math.isfinite, means.values())) or not self.save():
            raise self._diverged("The weights or their held-out losses are not finite")
        self.held_out_losses = means
        self._published = NetworkFile(average, self.sections, self.progress.steps)
        data = self._published.to_bytes()
        # A number is taken if it was the last act of the learner before this one.
        while not self.run.store.create(self.run.network_name(self.newest + 1), data):
            self.newest += 1
        self.newest += 1
        losses, held_out = ({k: round(v, 4) for k, v in d.items()} for d in (self.losses, means))
        moment = Moment(
            self.newest, steps=self.progress.steps, losses=losses, held_out_losses=held_out
        )
        self.history.note(moment, self.intake)
        logger.info(
            "Published network %d at step %d. Losses: %s. Held out: %s.",
            *(self.newest, self.progress.steps, _listed(self.losses), _listed(means) or "no games"),
        )

    def _diverged(self, what: str) -> DivergedError:
        return DivergedError(
            f"{what} at step {self.progress.steps + 1}, so nothing more was published. "
            "Go on from the last checkpoint with a lower --set learner.learning_rate."
        )


def _architecture(sections: Sections) -> NetworkSettings:
    return read_section(sections, "network", NetworkSettings)


def _listed(losses: dict[str, float]) -> str:
    return ", ".join(f"{name} {loss:.3f}" for name, loss in losses.items())
