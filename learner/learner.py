"""The learner's state, and each thing that its loop does to it."""

import logging
import math
import threading
import time
from dataclasses import replace
from functools import partial

import jax
import numpy as np

from board.registry import GameSettings, game_for
from infra.errors import DivergedError
from infra.recipe.recipe import Recipe
from infra.run.ending import DIVERGED, ending, ending_of, has_ended, note_ending
from infra.run.history import Moment
from infra.run.layout import Run
from infra.text import counted
from learner.clock import TrainingClock
from learner.history import HistoryWriter, moment_of
from learner.intake.games import Intake
from learner.intake.server import CREDIT_GAMES, News
from learner.publisher import Publisher
from learner.training import checkpoints
from learner.training.checkpoints import Progress
from learner.training.hosts import Team
from learner.training.precision import PrecisionCheck
from learner.training.selfcheck import check_a_step
from learner.training.trainer import Trainer, TrainingState
from learner.window.examples import Batch
from learner.window.memory import expected_positions, positions_to_wait_for
from nets.architectures import check_weights, network_for
from nets.file import NetworkFile, PlayableChampions, first_intact
from nets.network import Weights

SWEEP_SECONDS = 10
CALL_SECONDS = 0.5
FEWEST_HELD_OUT_BATCHES, MOST_HELD_OUT_BATCHES = 4, 32
STEPS_PER_HELD_OUT_BATCH = 200  # so that measuring takes a small share of the time
LOSS_SMOOTHING = 0.02
LEAD_CANDIDATES, LEAD_SHARE = 4, 0.5  # how far training may run past the last verdict
EVALUATOR_SILENCE_SECONDS = 60  # after which it is not waited for. It is silent as it compiles.

logger = logging.getLogger(__name__)


class Learner:
    """A run's training: its window, weights and counters, and the candidates that it publishes."""

    def __init__(
        self,
        run: Run,
        team: Team | None = None,
        threaded: bool = False,
        clock: TrainingClock | None = None,
    ) -> None:
        """If `threaded`, `maintain_window` fills the window, and `train` never waits for a read."""
        self.run, self._team, self._threaded = run, team, threaded
        self.history = HistoryWriter(run, clock or TrainingClock(run))
        self.revision = run.revision()
        self.game = game_for(self.revision.recipe.game)
        self.standings, self._playable = run.standings(), PlayableChampions(run)
        if run.newest_network() < 0:  # first, so that the others need not wait for more compiling
            first = self._first_network()
            run.store.create(run.network_name(0), first.to_bytes())
            self.history.begin_at(first.steps)
        self.publisher = Publisher(run, lambda moment: self.history.note(moment, self.intake))
        _, self._published = first_intact(run, range(self.newest, -1, -1))
        check_weights(self._published)
        self.recipe = self._staged()  # the recipe in force
        self.network = network_for(self.recipe, self.game)
        self.settings = self.recipe.learner
        self._precision, self._in_bytes = PrecisionCheck(), True
        self.trainer, self._leading = self._new_trainer(), self.recipe.leading_board
        self.intake = Intake(run, self._boards(), self.settings, self._published.steps)
        if not threaded:
            self.intake.reload()
        self.reloaded = not threaded
        self._newest_revision = self.revision
        beat = run.heartbeat("learner")
        self.losses: dict[str, float] = beat.get("losses", {})
        self.held_out_losses: dict[str, float] = beat.get("held_out_losses", {})
        self.waiting_for: str | None = None
        self._block: Batch | None = None  # the next, already on the devices
        self._step_seconds = math.inf  # in the last call

        # With no checkpoint, go on from the newest network. Games that were there first, as with
        # --games-from, pay for training only as far as they are in the window.
        published = self._published
        blank, ledger = self.trainer.begin(published.weights), self.intake.ledger
        outside_window = ledger.positions - expected_positions(self.settings, ledger)
        self._waited_for = positions_to_wait_for(self.intake.earlier_positions)  # these pay nothing
        credited = max(outside_window, self._waited_for)
        fresh = Progress(published.steps, published_at=published.steps, credited=credited)
        resumed = checkpoints.load(run, blank, self.settings.optimiser)
        self.state, self.progress = resumed or (blank, fresh)
        self.rng = np.random.default_rng([self.revision.seed, self.progress.steps])
        self.poll()
        logger.info(
            "Starting at step %d, with %d games stored, on %d of %d %s devices.",
            *(self.progress.steps, ledger.games, self.trainer.mesh.size),
            *(jax.device_count(), jax.default_backend()),
        )

    @property
    def newest(self) -> int:
        return self.publisher.newest

    @property
    def is_starved(self) -> bool:
        return self.waiting_for is not None and not self.awaits_verdict

    @property
    def ending(self) -> str | None:
        """Name the limit that the run has reached, if it has."""
        seconds, games = self.history.clock.seconds, self.intake.ledger.games
        return ending(self.settings, Moment(0, seconds, games, steps=self.progress.steps))

    def maintain_window(self, stop: threading.Event) -> None:
        """On a thread of its own: reload the window, and then apply retention until the stop."""
        self.intake.reload(stop)
        self.reloaded = True
        logger.info("The window holds %d games.", self.intake.window.games)
        while not stop.wait(SWEEP_SECONDS):
            if retained := self.settings.retained_games:
                kept = max(retained, self.intake.window.games)
                self.intake.retention.sweep(kept, self.standings.totals)

    def poll(self) -> None:
        """Read what `news` needs from the store. Any one thread may do this."""
        self._champions = list(self._playable.of(self.standings.catch_up()).champions)
        if self.run.newest_revision() > self._newest_revision.number:
            self._newest_revision = self.run.revision()
        self.awaits_verdict = self._is_far_ahead() and self._has_an_evaluator()

    def _is_far_ahead(self) -> bool:
        """Steps on the games of a much weaker champion teach its faults, at the highest rate.

        The lead counts from the last verdict, so a gate that rejects candidates stops nothing.
        """
        judged = self.standings.totals.last_candidate
        steps = self.history.steps_of(judged)
        lead = max(LEAD_CANDIDATES * self.settings.publish_steps, LEAD_SHARE * steps)
        return self.newest > judged and self.progress.steps >= steps + lead

    def _has_an_evaluator(self) -> bool:
        beat = self.run.heartbeat("evaluator")
        silence = time.time() - beat.get("time", 0)
        return not beat.get("stopped") and silence < EVALUATOR_SILENCE_SECONDS

    def news(self) -> News:
        if not self._threaded:
            self.poll()
        if self._newest_revision is not self.revision:
            self._revise()
        champions = self._champions
        self.intake.oldest_network = champions[-1 - self.settings.stale_promotions :][0]
        self._credit_new_positions()
        behind = self.progress.owed > self.settings.backlog_steps * self.settings.batch_size
        return News(
            credit=0 if behind and not self.is_starved else CREDIT_GAMES,
            champion=champions[-1],
            revision=self.revision.number,
            resign_below=self.intake.resign_below,
        )

    def compile(self) -> None:
        """Compile the step on one CPU before there are games, while the actors compile too."""
        if self.trainer.is_one_cpu:
            game = next(b.game for b in self.trainer.boards if b.game.rules == self._leading)
            block = self.trainer.load_block(self.trainer.blank_block(game))
            self.trainer.steps(self.state, block, self.progress.steps, 1)  # on a copy of the state

    def train(self) -> bool:
        """Take some steps in one call, or else note what is lacking and return False."""
        settings, progress = self.settings, self.progress
        self._credit_new_positions()
        if self.awaits_verdict:
            self.waiting_for = "the evaluator's verdict"
            return False
        unpaid = (settings.batch_size - progress.owed) / settings.samples_per_position
        needed = max(progress.credited + unpaid, settings.first_positions)
        lacking = math.ceil(needed - self.intake.ledger.positions)
        block = None if lacking > 0 or not self.reloaded else self._block or self.next_block()
        if block is None:
            positions = counted(max(lacking, 1), "more position")
            self.waiting_for = positions if self.reloaded else "its window to reload"
            return False
        self.waiting_for = None

        if self._step_seconds == math.inf:
            logger.info("Compiling the training step.")
            if not self.trainer.is_one_cpu:
                self.state = jax.device_get(self.state)
                check_a_step(self.trainer, self.state, self.intake.window, progress.steps)
        count, started = self._steps_in_a_call(), time.monotonic()
        self.state, measured = self.trainer.steps(self.state, block, progress.steps, count)
        self._block = self.next_block()  # while the devices are busy with those steps
        rows = {name: row[:count].tolist() for name, row in jax.device_get(measured).items()}
        self._note_losses(rows, self.trainer.board_of(block).game.rules)
        self._step_seconds = (time.monotonic() - started) / count
        progress.steps += count
        progress.samples += count * settings.batch_size
        progress.owed -= count * settings.batch_size
        if self._precision.is_due(self.trainer):
            self._check_precision()
        if not self.publisher.is_busy and self._steps_to_a_candidate() <= 0:
            self._grow()
            self._publish_candidate()
        return True

    def train_in_floats(self) -> None:
        """Give up 8 bits, for as long as this learner runs."""
        self._in_bytes = False
        self._replace_trainer()

    def finish(self) -> None:
        """At the run's end, publish a last candidate. Its moment tells everyone of the end."""
        self.publisher.wait()
        if self.ending and not ending_of(self.run):
            self._publish_candidate()
            self.publisher.wait()
        self.save()

    def save(self) -> None:
        """Write a checkpoint, unless the state is not finite."""
        if _is_finite(state := jax.device_get(self.state)):
            self._save(state, self.progress, self.settings.optimiser)

    def _save(self, state: TrainingState, progress: Progress, optimiser: str) -> None:
        if progress.steps:
            checkpoints.save(self.run, state, progress, optimiser)

    def _check_precision(self) -> None:
        batch = self.intake.window.draw(self.settings.batch_size, self.rng, False, self._leading)
        if batch is None:
            return
        self._precision.check(self.trainer, self.recipe, self.state.weights, batch)
        error = f"{self._precision.error:.0%}"
        if self._precision.has_failed:
            logger.warning("The 8-bit gradient is %s off, so training goes on in float32.", error)
            self.train_in_floats()
        else:
            logger.info("The 8-bit gradient is within %s of float32's.", error)

    def _replace_trainer(self) -> None:
        self.trainer, self._block, self._step_seconds = self._new_trainer(), None, math.inf
        self.state = jax.device_get(self.state)

    def _steps_in_a_call(self) -> int:
        """Take those that are paid for, but stop for a candidate or the end, and keep it short."""
        settings, progress = self.settings, self.progress
        limits = [progress.owed / settings.batch_size, CALL_SECONDS / self._step_seconds]
        dues = self._steps_to_a_candidate(), settings.end_steps - progress.steps
        return max(1, int(min(self.trainer.block_steps, *limits, *(n for n in dues if n > 0))))

    def _steps_to_a_candidate(self) -> int:
        period = max(
            self.settings.publish_steps, self.settings.publish_growth * self.progress.steps
        )
        return math.ceil(period) - (self.progress.steps - self.progress.published_at)

    def _note_losses(self, rows: dict[str, list[float]], board: str) -> None:
        """Report only the leading board's, as losses on different boards do not compare."""
        losses = dict(self.losses)  # which other threads read
        for name, row in rows.items():
            for loss in row:
                if not math.isfinite(loss):
                    raise self._diverged(f"the {name} loss is {loss}")
                smooth = losses.get(name, loss)
                losses[name] = smooth + LOSS_SMOOTHING * (loss - smooth)
        if board == self._leading:
            self.losses = losses

    def next_block(self) -> Batch | None:
        """Draw the samples for one call of the trainer, and put them on its devices."""
        size = self.settings.batch_size * self.trainer.block_steps
        samples = self.intake.window.draw(size, self.rng, with_sequel=self.trainer.needs_sequels)
        return samples and self.trainer.load_block(samples)

    def _credit_new_positions(self) -> None:
        played, progress = self.intake.ledger.positions, self.progress
        progress.owed += self.settings.samples_per_position * max(0, played - progress.credited)
        progress.credited = max(played, self._waited_for)

    def _new_trainer(self) -> Trainer:
        recipe = replace(self.recipe, game=self.revision.recipe.game)  # with the first mix
        if self._published.steps >= recipe.learner.tied_steps:  # which then need not be compiled
            recipe = replace(recipe, network=replace(recipe.network, symmetric=False))
        if self._team:
            return self._team.trainer(recipe)
        return Trainer(recipe, self._in_bytes)

    def _boards(self) -> list[GameSettings]:
        """Actors may be a stage behind, so take the boards of every stage."""
        recipe = self.revision.recipe
        return [recipe.on(board).game for board in recipe.boards]

    def _revise(self) -> None:
        self.revision = self._newest_revision
        self._take_up(self._staged())
        logger.info("Took up revision %d of the recipe.", self.revision.number)

    def _staged(self) -> Recipe:
        published = self._published
        return self.revision.recipe.at(published.steps).sized_for(published.recipe.network)

    def _grow(self) -> None:
        """Begin any stage that is due. A candidate must follow: it tells a restart the new size."""
        if (staged := self.recipe.at(self.progress.steps)) != self.recipe:
            self._take_up(staged)
            size = staged.network
            logger.info(
                "A new stage begins: a %dx%d network, and %d simulations. It plays %s.",
                *(size.blocks, size.channels, staged.search.simulations),
                staged.game.title,
            )

    def _take_up(self, recipe: Recipe) -> None:
        old, grows = self.settings, recipe.network != self.recipe.network
        self.recipe, self.network = recipe, network_for(recipe, self.game)
        self.settings = self.intake.settings = recipe.learner
        boards, self._leading = list(self.intake.window.layouts), recipe.leading_board
        self.intake.admit_only(self._boards())
        is_stale = grows or boards != list(self.intake.window.layouts)
        if is_stale or not self.trainer.adopts(self.settings):
            self._replace_trainer()
        if grows:
            fresh = self.network.random_weights(seed=int(self.rng.integers(2**28)))
            weights, average = (self.network.grown(each, fresh) for each in self.state[:2])
            self.state = self.state._replace(weights=weights, average=average)
        if grows or self.settings.optimiser != old.optimiser:
            self.state = self.state._replace(
                optimiser=self.trainer.begin(self.state.weights).optimiser
            )

    def _first_network(self) -> NetworkFile:
        recipe = self.revision.recipe
        if self.revision.origin is not None:  # with its steps, so that its schedules go on
            origin = NetworkFile.origin_of(self.run, self.revision)
            return NetworkFile(origin.weights, recipe, origin.steps).having_learnt(origin.learnt)
        network = network_for(recipe, self.game)
        weights = network.random_weights(seed=self.revision.seed)
        if recipe.learner.blank_start:
            weights = network.blank(jax.device_get(weights))
        return NetworkFile(weights, recipe, steps=0).having_learnt(recipe.mix)

    def _held_out_losses(self, weights: Weights) -> dict[str, float]:
        """Measure on more batches as candidates become rarer, since later gains are smaller."""
        steps = self.progress.steps - self.progress.published_at
        batches = min(steps // STEPS_PER_HELD_OUT_BATCH, MOST_HELD_OUT_BATCHES)
        measured = []
        for _ in range(max(batches, FEWEST_HELD_OUT_BATCHES)):
            batch = self.intake.window.draw(self.settings.batch_size, self.rng, True, self._leading)
            if batch is None:
                return {}
            measured.append(jax.device_get(self.trainer.measure(weights, batch)))
        return {name: float(np.mean([each[name] for each in measured])) for name in measured[0]}

    def _publish_candidate(self) -> None:
        progress, window = self.progress, self.intake.window
        state = jax.tree.map(np.array, self.state)  # a copy, as the next step writes over it
        means = self._held_out_losses(state.average)
        if not all(map(math.isfinite, means.values())) or not _is_finite(state):
            raise self._diverged("the weights or their held-out losses are not finite")
        self.held_out_losses, progress.published_at = means, progress.steps
        learnt = *self._published.learnt, *+window.boards.copy()
        self._published = NetworkFile(state.average, self.recipe, progress.steps)
        self._published = self._published.having_learnt(learnt)
        losses, held_out = ({k: round(v, 4) for k, v in d.items()} for d in (self.losses, means))
        moment = moment_of(self._published, self.revision.number)
        self.publisher.publish(
            partial(self._save, state, replace(progress), self.settings.optimiser),
            self._published,
            replace(moment, losses=losses, held_out_losses=held_out),
        )
        if not self._threaded:
            self.publisher.wait()

    def _diverged(self, what: str) -> DivergedError:
        """End the run, or a cluster would restart its learner for ever."""
        reason = f"{DIVERGED} at step {self.progress.steps + 1:,}, where {what}"
        note_ending(self.run, self.revision.number, reason)
        return DivergedError(has_ended(reason))


def _is_finite(state: TrainingState) -> bool:
    return all(np.isfinite(leaf).all() for leaf in jax.tree.leaves(state))
