"""The learner: take games in, train on them as fast as they allow, and publish candidates."""

import logging
import math
import threading
import time

import jax
import numpy as np

from board.games import GameSettings, game_for
from infra.errors import DamagedError, DivergedError, SupersededError
from infra.run import Run
from infra.sections import read_section
from learner import checkpoints
from learner.checkpoints import Progress
from learner.intake import Intake
from learner.server import CREDIT_GAMES, News, Server
from learner.settings import LearnerSettings
from learner.training import Trainer
from nets.file import NetworkFile
from nets.resnet import network_for, random_weights
from nets.settings import NetworkSettings

NEWS_SECONDS = 0.5
IDLE_SECONDS = 0.1
HELD_OUT_BATCHES = 4
LOSS_SMOOTHING = 0.02

logger = logging.getLogger(__name__)


def learn(run: Run, server: Server, stop: threading.Event) -> None:
    learner = Learner(run)
    server.open(learner.intake.take)
    news_due = 0.0
    while not stop.is_set():
        if time.monotonic() >= news_due:
            news_due = time.monotonic() + NEWS_SECONDS
            server.announce(learner.news())
            learner.beat(server.actors)
        if not learner.train():
            stop.wait(IDLE_SECONDS)
    learner.save()
    learner.beat(actors=0, stopped=True)


class Learner:
    def __init__(self, run: Run) -> None:
        self.run = run
        self.revision = run.revision()
        sections = self.revision.sections
        self.game = game_for(read_section(sections, "game", GameSettings))
        self.network = network_for(
            read_section(sections, "network", NetworkSettings), self.game.shape
        )
        self.settings = read_section(sections, "learner", LearnerSettings)
        self.trainer = Trainer(self.game, self.network, self.settings)
        self.standings = run.standings()
        self.intake = Intake(run, self.game, self.settings)
        self.intake.reload()
        self.losses: dict[str, float] = run.heartbeat("learner").get("losses", {})
        self.held_out_losses: dict[str, float] = run.heartbeat("learner").get("held_out_losses", {})
        self.waiting_for: str | None = None
        self.rng = np.random.default_rng()

        if run.newest_network() < 0:
            self._publish(0, self._first_network())
        self.newest = run.newest_network()
        # With no checkpoint, go on from the newest network. Games that were there first, as with
        # --games-from, pay for training only as far as they are in the window.
        published = self._newest_sound_network()
        blank = self.trainer.begin(published.weights)
        outside_window = self.intake.ledger.positions - self.intake.window.positions
        fresh = Progress(published.steps, published_at=published.steps, credited=outside_window)
        resumed = checkpoints.load(run, blank, self.settings.optimiser)
        self.state, self.progress = resumed or (blank, fresh)
        logger.info(
            "Starting at step %d, with %d games in the window, on %s.",
            *(self.progress.steps, self.intake.window.games, jax.default_backend()),
        )

    def news(self) -> News:
        if self.run.newest_revision() > self.revision.number:
            self._revise()
        self._credit_new_positions()
        behind = self.progress.owed > self.settings.backlog_steps * self.settings.batch_size
        return News(
            credit=0 if behind and self.waiting_for is None else CREDIT_GAMES,
            champion=self.standings.catch_up().champion,
            revision=self.revision.number,
            resign_below=self.intake.resign_below,
        )

    def train(self) -> bool:
        """Take one step, or else note what is lacking and return False."""
        settings, progress = self.settings, self.progress
        self._credit_new_positions()
        unpaid = (settings.batch_size - progress.owed) / settings.samples_per_position
        lacking = math.ceil(max(unpaid, settings.first_positions - progress.credited))
        batch = None if lacking > 0 else self.intake.window.draw(settings.batch_size, self.rng)
        if batch is None:
            self.waiting_for = f"{max(lacking, 1):,} more positions"
            return False
        self.waiting_for = None

        self.state, measured = self.trainer.step(self.state, batch, progress.steps)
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
            self._publish_candidate()
        return True

    def save(self) -> None:
        if self.progress.steps and self._is_finite():
            checkpoints.save(self.run, self.state, self.progress, self.settings.optimiser)

    def beat(self, actors: int, stopped: bool = False) -> None:
        self.run.beat(
            "learner",
            steps=self.progress.steps,
            samples=self.progress.samples,
            losses=self.losses,
            held_out_losses=self.held_out_losses,
            waiting_for=self.waiting_for,
            actors=actors,
            stopped=stopped,
            window_games=self.intake.window.games,
            window_positions=self.intake.window.positions,
            refused=self.intake.refused,
            resign_below=self.intake.resign_below,
            revision=self.revision.number,
        )

    def _credit_new_positions(self) -> None:
        played, progress = self.intake.ledger.positions, self.progress
        progress.owed += self.settings.samples_per_position * max(0, played - progress.credited)
        progress.credited = played

    def _revise(self) -> None:
        self.revision = self.run.revision()
        settings = read_section(self.revision.sections, "learner", LearnerSettings)
        if settings != self.settings:
            self.trainer = Trainer(self.game, self.network, settings)
        if settings.optimiser != self.settings.optimiser:
            self.state = self.state._replace(
                optimiser=self.trainer.begin(self.state.weights).optimiser
            )
        self.settings = self.intake.settings = settings
        logger.info("Took up revision %d of the recipe.", self.revision.number)

    def _first_network(self) -> NetworkFile:
        if self.revision.origin is None:
            weights = random_weights(self.network, seed=int(self.revision.run_id[:7], 16))
        else:
            name = self.run.origin_name(self.revision.run_id)
            weights = NetworkFile.from_bytes(self.run.store.read(name) or b"", name).weights
        return NetworkFile(weights, self.revision.sections, steps=0)

    def _newest_sound_network(self) -> NetworkFile:
        for number in range(self.newest, 0, -1):
            try:
                return NetworkFile.of_run(self.run, number)
            except DamagedError as error:
                logger.warning("Passing over a network: %s", error)
        return NetworkFile.of_run(self.run, 0)

    def _publish_candidate(self) -> None:
        size, average = self.settings.batch_size, self.state.average
        batches = [self.intake.window.draw(size, self.rng, True) for _ in range(HELD_OUT_BATCHES)]
        measured = jax.device_get([self.trainer.measure(average, b) for b in batches if b])
        means = {
            name: float(np.mean([m[name] for m in measured])) for m in measured[:1] for name in m
        }
        if not self._is_finite() or not all(map(math.isfinite, means.values())):
            raise self._diverged("The weights or their held-out losses are not finite")
        self.held_out_losses = means
        self._publish(
            self.newest + 1, NetworkFile(average, self.revision.sections, self.progress.steps)
        )
        self.newest += 1
        self.progress.published_at = self.progress.steps
        self.save()
        logger.info(
            "Published network %d at step %d. Losses: %s. Held out: %s.",
            *(self.newest, self.progress.steps, _listed(self.losses), _listed(means) or "no games"),
        )

    def _publish(self, number: int, network: NetworkFile) -> None:
        if not self.run.store.create(self.run.network_name(number), network.to_bytes()):
            raise SupersededError(f"Another learner published network {number}, so this one stops.")

    def _is_finite(self) -> bool:
        return all(np.isfinite(leaf).all() for leaf in jax.tree.leaves(jax.device_get(self.state)))

    def _diverged(self, what: str) -> DivergedError:
        return DivergedError(
            f"{what} at step {self.progress.steps + 1}, so nothing more was published. "
            "Go on from the last checkpoint with a lower --set learner.learning_rate."
        )


def _listed(losses: dict[str, float]) -> str:
    return ", ".join(f"{name} {loss:.3f}" for name, loss in losses.items())
