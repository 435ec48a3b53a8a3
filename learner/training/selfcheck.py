"""Before a learner trains on anything but one CPU: does a step there do what the CPU's does?"""

import logging
from typing import Any

import jax
import numpy as np

from infra.devices import check_agreement, host_device
from learner.training.trainer import Trainer, TrainingState, scheduled
from learner.window.buffer import Window

MOST_POSITIONS = 16
LOSS_TOLERANCE = 0.05
CHANGE_TOLERANCE = 0.8  # wide, as Adam and Muon give rounding errors the size of real gradients

logger = logging.getLogger(__name__)


def check_a_step(trainer: Trainer, state: TrainingState, window: Window, done: int) -> None:
    """Take one step both ways, from a state on the host. Raises UserError if they disagree.

    The devices' batch repeats a few real positions, so that the CPU need take only those few.
    Neighbouring rows hold the same one, so each device still has different work.
    """
    size = trainer.settings.batch_size
    count = max(n for n in range(1, MOST_POSITIONS + 1) if size % n == 0)
    few = window.draw(count, np.random.default_rng(done), with_sequel=trainer.needs_sequels)
    copies = size // count * trainer.block_steps
    block = trainer.load_block(jax.tree.map(lambda rows: rows.repeat(copies, axis=0), few))
    found, rows = jax.device_get(trainer.steps(state, block, done, 1))

    schedule, step = scheduled(trainer.settings, done), jax.jit(trainer.pure_step)
    with jax.default_device(host_device()):
        expected, losses = jax.device_get(step(state, few, schedule))
        _, reseeded = jax.device_get(step(state, few, schedule._replace(seed=~schedule.seed)))
    if not np.isfinite(losses["total"]):  # the next real step says that training has diverged
        return
    if reseeded["total"] != losses["total"]:
        logger.info("The devices' step cannot be compared with the CPU's, as it is random.")
        return

    def change(after: TrainingState) -> np.ndarray:
        moved: Any = jax.tree.map(np.subtract, after.weights["params"], state.weights["params"])
        return np.concatenate([np.ravel(each) for each in jax.tree.leaves(moved)])

    for name, loss in losses.items():
        check_agreement(f"{name} loss", rows[name][0], loss, LOSS_TOLERANCE, negligible=0.02)
    check_agreement("change of the weights", change(found), change(expected), CHANGE_TOLERANCE)
    logger.info("A training step on the devices agrees with the CPU's.")
