"""Before a role plays on anything but one CPU: do the rules and the network work there?"""

import logging
from collections.abc import Sequence
from functools import partial
from typing import Any

import jax
import numpy as np
from jax import lax
from jax.sharding import NamedSharding, PartitionSpec
from jaxtyping import Array, Float

from board.game import State
from infra.devices import BATCH, check_agreement, host_device, is_one_cpu, mesh_for
from nets.network import Weights
from players.model import Model
from search.batched.rule import best

LANES, MOST_MOVES = 16, 60
RULES_TOLERANCE = 1e-4
NETWORK_TOLERANCE, NEGLIGIBLE_OUTPUT = 0.2, 0.005  # an accelerator computes in bfloat16

logger = logging.getLogger(__name__)


def check_play(model: Model, devices: Sequence[Any]) -> None:
    """Play the same random games on these devices and on the CPU, and evaluate where they stop.

    Raises UserError if the two disagree. The weights are random, as a run's first may be all zero.
    """
    if is_one_cpu(devices):
        return
    game = model.game
    weights = jax.device_get(model.playing.prepared(model.network.random_weights(0)))
    state = jax.device_get(game.start([game.new_setup()] * LANES))
    moves = min(MOST_MOVES, game.longest_game // 2)
    lots = np.random.default_rng(0).random((moves, LANES, game.shape.actions), np.float32)
    program = jax.jit(partial(_played, model))
    shared_out = NamedSharding(mesh_for(devices, LANES), PartitionSpec(None, BATCH))
    rules, outputs = jax.device_get(program(weights, state, jax.device_put(lots, shared_out)))
    with jax.default_device(host_device()):
        cpu_rules, cpu_outputs = jax.device_get(program(weights, state, lots))
    for name, expected in cpu_rules.items():
        check_agreement(name, rules[name], expected, RULES_TOLERANCE)
    for name, expected in cpu_outputs.items():
        check_agreement(name, outputs[name], expected, NETWORK_TOLERANCE, NEGLIGIBLE_OUTPUT)
    logger.info("The rules and the network on the devices agree with the CPU's.")


def _played(
    model: Model, weights: Weights, state: State, lots: Float[Array, "moves batch actions"]
) -> tuple[dict[str, Array], dict[str, Array]]:
    """Each lane plays its legal move with the highest lot. A game that ends begins again."""
    game, fresh = model.game, state

    def move(state: State, lot: Array) -> tuple[State, tuple[Array, Array]]:
        state = game.play(state, best(lot, legal := game.legal(state)))
        outcome = game.result(state.position).outcome
        return game.restart(game.is_over(state.position), fresh, state), (legal, outcome)

    legal: Array
    outcomes: Array
    state, (legal, outcomes) = lax.scan(move, state, lots)
    planes = game.planes(game.pack(state.position))
    logits, values, *_ = model.evaluator(weights)(planes)
    rules = {"legal moves": legal, "results": outcomes, "planes": planes}
    return rules, {"network's policy": logits, "network's values": values}
