"""The steps of training."""

import math
from dataclasses import asdict, replace
from typing import Any, NamedTuple, TypeAlias, TypeVar

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import lax
from jax.sharding import NamedSharding, PartitionSpec
from jaxtyping import Array

from board.game import Game
from board.registry import game_for
from infra.devices import BATCH, is_one_cpu, mesh_for
from infra.recipe.learner import LearnerSettings
from infra.recipe.recipe import Recipe
from learner.training.losses import Losses, losses, symmetric, with_later_ownership
from learner.training.optimisers import optimiser_for
from learner.window.examples import Batch, Layout
from nets.architectures import network_for
from nets.cpu.choice import for_training
from nets.heads import Heads, heads_for
from nets.network import Network, Weights

BLOCK_STEPS = 16  # whose batches go to an accelerator together
YOUNG_AVERAGE_SHARE = 0.1  # early in a run, the average spans at most this share of the steps
NOT_COMPILED = {
    "samples_per_position",
    "average_steps",
    "learning_rate",
    "drop_steps",
    "score_in_search",
    "window_start",
}

Arrays = TypeVar("Arrays")
Scalar: TypeAlias = Any  # NumPy's on the host, and JAX's inside the training step


class TrainingState(NamedTuple):
    """All the arrays that a step reads and writes."""

    weights: Weights
    average: Weights  # what is published
    optimiser: Any


class Schedule(NamedTuple):
    """What changes from step to step, without a new compilation."""

    rate: Scalar
    newest_share: Scalar  # of the average
    tied: Scalar
    score_in_search: Scalar
    seed: Scalar = 0  # for dropout


class TrainingBoard(NamedTuple):
    """One of a run's boards, with the run's architecture built for it."""

    game: Game
    network: Network
    heads: Heads


class Trainer:
    """The compiled training step. Each device has all the weights and a share of each batch."""

    def __init__(self, recipe: Recipe, in_bytes: bool = True) -> None:
        """It trains on each board of the recipe, and in 8 bits where it can if `in_bytes`."""
        self.settings = settings = recipe.learner
        self.needs_sequels = recipe.network.ownership and settings.later_ownership_share > 0
        self.boards = [training_board(recipe.on(board), in_bytes) for board in recipe.boards]
        self.network = network = self.boards[0].network
        self._optimiser = optimiser_for(network, settings)
        self.mesh = mesh_for(jax.devices(), settings.batch_size)
        self._whole = whole = NamedSharding(self.mesh, PartitionSpec())
        self._shared_out = NamedSharding(self.mesh, PartitionSpec(BATCH))
        self.update = jax.jit(
            self.pure_step,
            in_shardings=(whole, self._shared_out, whole),
            out_shardings=whole,
            donate_argnums=0,
        )
        self.update_many = jax.jit(
            self._update_many,
            in_shardings=(whole, self._shared_out, whole, whole),
            out_shardings=whole,
            donate_argnums=0,
        )
        self.is_one_cpu = is_one_cpu(list(self.mesh.devices))
        self.block_steps = block_steps(self.is_one_cpu)
        self._measure_all = jax.jit(self._measure)
        self._last: TrainingState | None = None  # that `update` gave, and so is in place

    def begin(self, weights: Weights) -> TrainingState:
        def state_of(weights: Weights) -> TrainingState:
            newest, average = jax.tree.map(jnp.copy, (weights, weights))
            return TrainingState(newest, average, self._optimiser.init(weights["params"]))

        return TrainingState(*jax.jit(state_of)(weights))

    def adopts(self, settings: LearnerSettings) -> bool:
        """Take these settings, if the compiled step would be the same with them."""
        changed = {
            key for key, each in asdict(settings).items() if each != getattr(self.settings, key)
        }
        if is_same := changed <= NOT_COMPILED:
            self.settings = settings
        return is_same

    def board_of(self, batch: Batch) -> TrainingBoard:
        """A batch's shapes tell its board, so each board is compiled for when it first comes."""
        actions = batch.policy.shape[-1]
        return next(board for board in self.boards if board.game.shape.actions == actions)

    def load(self, batch: Batch) -> Batch:
        """Start copying a batch to the devices."""
        return self._passed(batch, self._shared_out)

    def load_block(self, samples: Batch) -> Batch:
        """Deal `block_steps` batches' worth of samples out in turn, so that each has all ages.

        A *block* has the batch first, and then the step.
        """
        return self.load(as_block(samples, self.block_steps))

    def blank_block(self, game: Game) -> Batch:
        """Make samples with the shapes of a real block's, which is all that compiling needs."""
        size = self.settings.batch_size * self.block_steps
        return Layout(game).blank(size, self.needs_sequels)

    def measure(self, weights: Weights, batch: Batch) -> Losses:
        return self._measure_all(weights, batch, np.float32(self.settings.score_in_search))

    def schedules(self, done: int) -> Schedule:
        steps = (scheduled(self.settings, done + step) for step in range(self.block_steps))
        return Schedule._make(map(np.array, zip(*steps, strict=True)))

    def steps(
        self, state: TrainingState, block: Batch, done: int, count: int
    ) -> tuple[TrainingState, Losses]:
        """Take the first `count` steps of a block in one call. Each loss has a row of results."""
        plan = self.schedules(done), np.int32(count)
        self._last, measured = self.update_many(
            self._in_place(state), block, *self._passed(plan, self._whole)
        )
        return self._last, measured

    def step(self, state: TrainingState, batch: Batch, done: int) -> tuple[TrainingState, Losses]:
        """Take the step that follows `done` others. This uses `state` up."""
        return self.cooled_step(state, batch, done, 1.0)

    def cooled_step(
        self, state: TrainingState, batch: Batch, done: int, cooling: float
    ) -> tuple[TrainingState, Losses]:
        """The same on one host, with the learning rate times `cooling`."""
        schedule = scheduled(self.settings, done)
        schedule = schedule._replace(rate=np.float32(cooling * schedule.rate))
        inputs = self._passed(batch, self._shared_out), self._passed(schedule, self._whole)
        self._last, measured = self.update(self._in_place(state), *inputs)
        return self._last, measured

    def _in_place(self, state: TrainingState) -> TrainingState:
        """Any other is copied, as a step writes over what it is given."""
        return state if state is self._last else _placed(jax.tree.map(np.array, state), self._whole)

    def _passed(self, arrays: Arrays, sharding: NamedSharding) -> Arrays:
        """A lone CPU reads NumPy's arrays as they are. Placing them would only cost time."""
        return arrays if self.is_one_cpu else _placed(arrays, sharding)

    def _update_many(
        self, state: TrainingState, block: Batch, schedules: Schedule, count: Scalar
    ) -> tuple[TrainingState, Losses]:
        def step(number: Scalar, state: TrainingState) -> tuple[TrainingState, Losses]:
            batch = jax.tree.map(lambda array: array[:, number], block)
            return self.pure_step(state, batch, jax.tree.map(lambda row: row[number], schedules))

        def turn(number: Scalar, carry: tuple[TrainingState, Losses]) -> tuple[Any, Losses]:
            state, measured = step(number, carry[0])
            return state, {
                name: row.at[number].set(measured[name]) for name, row in carry[1].items()
            }

        if self.block_steps == 1:
            state, measured = step(0, state)
            return state, {name: loss[None] for name, loss in measured.items()}
        names = jax.eval_shape(step, 0, state)[1]
        rows = {name: jnp.zeros(self.block_steps) for name in names}
        return lax.fori_loop(0, count, turn, (state, rows))

    def pure_step(
        self, state: TrainingState, batch: Batch, schedule: Schedule
    ) -> tuple[TrainingState, Losses]:
        params, board = state.weights["params"], self.board_of(batch)
        settings = replace(self.settings, score_in_search=schedule.score_in_search)
        if batch.sequel is not None:
            later = board.network.predict(state.average, board.game.planes(batch.sequel.packed))
            batch = with_later_ownership(batch, settings.later_ownership_share, later)
        gradient, (measured, statistics) = gradient_of(
            board, settings, state.weights, batch, schedule.seed
        )
        gradient = self._tied(gradient, schedule.tied)
        updates, optimiser = self._optimiser.update(gradient, state.optimiser, params)
        updates = self._tied(updates, schedule.tied)  # again, as Muon magnifies rounding errors
        params = optax.apply_updates(params, optax.tree.scale(schedule.rate, updates))
        weights = {"params": params, **statistics}
        average: Any = optax.incremental_update(weights, state.average, schedule.newest_share)
        return TrainingState(weights, average, optimiser), measured

    def _tied(self, changes: Any, tied: Scalar) -> Any:
        """Once the weights are free, none of this work is done."""
        if not self.settings.tied_steps or jax.eval_shape(self.network.tied, changes) is None:
            return changes
        return lax.cond(tied, self.network.tied, lambda same: same, changes)

    def _measure(self, weights: Weights, batch: Batch, score_in_search: Scalar) -> Losses:
        board, settings = (
            self.board_of(batch),
            replace(self.settings, score_in_search=score_in_search),
        )
        planes, batch = symmetric(board.game, batch)
        return losses(board.heads, settings, board.network.predict(weights, planes), batch)


def gradient_of(
    board: TrainingBoard, settings: LearnerSettings, weights: Weights, batch: Batch, seed: Scalar
) -> tuple[Any, tuple[Losses, Weights]]:
    """Also give the losses, and the new value of the weights that are not trained."""
    planes, batch = symmetric(board.game, batch)

    def total_loss(params: Any) -> tuple[Array, tuple[Losses, Weights]]:
        own, key = weights | {"params": params}, jax.random.key(seed)
        prediction, statistics = board.network.predict_in_training(own, planes, key)
        measured = losses(board.heads, settings, prediction, batch)
        return measured["total"], (measured, statistics)

    return jax.grad(total_loss, has_aux=True)(weights["params"])


def training_board(recipe: Recipe, in_bytes: bool) -> TrainingBoard:
    game = game_for(recipe.game)
    network = for_training(network_for(recipe, game), recipe.cpu, in_bytes)
    return TrainingBoard(game, network, heads_for(recipe.game, game.shape))


def block_steps(on_one_cpu: bool) -> int:
    """A CPU gains nothing from a loop, as a step takes far longer than a call."""
    return 1 if on_one_cpu else BLOCK_STEPS


def as_block(samples: Batch, steps: int) -> Batch:
    return jax.tree.map(lambda array: array.reshape(-1, steps, *array.shape[1:]), samples)


def _placed(arrays: Arrays, sharding: NamedSharding) -> Arrays:
    """Every host has all of each array, and gives its own devices their parts."""

    def place(array: Any) -> jax.Array:
        if getattr(array, "sharding", None) == sharding:
            return array
        on_host = np.asarray(array)
        return jax.make_array_from_callback(on_host.shape, sharding, on_host.__getitem__)

    return jax.tree.map(place, arrays)


def scheduled(settings: LearnerSettings, done: int) -> Schedule:
    span = min(settings.average_steps, 1 + YOUNG_AVERAGE_SHARE * done)
    return Schedule(
        rate=np.float32(learning_rate(settings, done)),
        newest_share=np.float32(1 / span),
        tied=np.bool_(done < settings.tied_steps),
        score_in_search=np.float32(settings.score_in_search),
        seed=np.uint32(done % 2**32),
    )


def learning_rate(settings: LearnerSettings, done: int) -> float:
    warmth = min(1.0, (done + 1) / (settings.warmup_steps + 1))
    # Unlike a fall towards a last step, this suits a run that has no end or is extended.
    age = math.sqrt(1 + 3 * done / settings.halving_steps) if settings.halving_steps else 1
    drops = sum(done >= step for step in settings.drop_steps)
    return settings.learning_rate * warmth / age / 10.0**drops
