"""Checking now and then that training in 8 bits still has the gradient that float32 has."""

import time
from typing import Any

import jax
import numpy as np
from jax.flatten_util import ravel_pytree

from infra.recipe.recipe import Recipe
from learner.training.trainer import Trainer, TrainingBoard, gradient_of, training_board
from learner.window.examples import Batch
from nets.cpu.byte_training import EightBitTraining
from nets.cpu.network import IN_TOWER
from nets.network import Weights

PERIOD_SECONDS = 120  # the first check of each stage compiles for a few seconds
LARGEST_ERROR = 0.7  # of the tower's gradient, over its size. A healthy run has 0.1 to 0.3.
FAILURES_IN_A_ROW = 3  # as one batch may be unlucky


class PrecisionCheck:
    """The comparison, for whichever trainer the learner has."""

    def __init__(self) -> None:
        self.has_failed, self.error = False, 0.0
        self._failures, self._due_at = 0, time.monotonic() + PERIOD_SECONDS
        self._compiled: tuple[TrainingBoard, Any] | None = None

    def is_due(self, trainer: Trainer) -> bool:
        return isinstance(trainer.network, EightBitTraining) and time.monotonic() >= self._due_at

    def check(self, trainer: Trainer, recipe: Recipe, weights: Weights, batch: Batch) -> None:
        """Compare on one batch. After a failure, the next check is due at once."""
        rough = trainer.board_of(batch)
        if not self._compiled or self._compiled[0] is not rough:
            boards = rough, training_board(recipe.on(rough.game.rules), in_bytes=False)

            def both(weights: Weights, batch: Batch) -> list[jax.Array]:
                found = (gradient_of(each, recipe.learner, weights, batch, 0) for each in boards)
                return [_of_the_tower(gradient) for gradient, _ in found]

            self._compiled = rough, jax.jit(both)
        found, exact = jax.device_get(self._compiled[1](weights, batch))
        self.error = float(np.linalg.norm(found - exact) / (np.linalg.norm(exact) or 1))
        if self.error <= LARGEST_ERROR:
            self._failures, self._due_at = 0, time.monotonic() + PERIOD_SECONDS
        else:
            self._failures += 1
            self.has_failed = self._failures >= FAILURES_IN_A_ROW


def _of_the_tower(gradient: dict[str, Any]) -> jax.Array:
    layers = {name: each for name, each in gradient.items() if name.startswith(IN_TOWER)}
    return ravel_pytree(layers)[0]
