"""A residual network that plays with the 8-bit tower."""

import logging
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, PRNGKeyArray

from nets.cpu.calls import Kernel, call
from nets.cpu.processors import Processor
from nets.cpu.quantise import stacked, tower_weights
from nets.cpu.sets import sets_of
from nets.cpu.tower import Tower, TowerWeights, position
from nets.flax_network import Architecture
from nets.network import Features, Network, Weights
from nets.prediction import Prediction
from nets.resnet import ResidualNetwork

MOST_POLICY_LOSS, MOST_VALUE_ERROR = 0.05, 0.06  # means: of the KL divergence, and of the error
IN_TOWER = "stem", "block"  # how the names of its layers begin

Probe = Callable[[], Features]
"""Gives the planes of a few positions, on which 8 bits are compared with float32."""

logger = logging.getLogger(__name__)


class AfterTheTower(Architecture):
    """What a `ResNet` does after its tower."""

    @nn.compact
    def __call__(self, planes: Features, x: Features, pooled: Array) -> Prediction:
        return self.heads(self, x, planes, training=False, pooled=pooled)


class EightBit(Network):
    """A `ResidualNetwork` whose tower is generated code, and whose heads are left to XLA.

    Its `predict` takes weights that have been `prepared`. They say whether to use bytes or floats,
    so that one compiled program also serves a network that 8 bits would spoil.
    """

    def __init__(self, network: ResidualNetwork, processor: Processor, probe: Probe) -> None:
        self._network, self._probe, self._compare = network, cache(probe), jax.jit(self._answers)
        self.tower = tower_of(network.module, processor)

    def initial_weights(self, key: PRNGKeyArray) -> Weights:
        return self._network.initial_weights(key)

    def weight_shapes(self) -> Any:
        stored = self._network.weight_shapes()
        return self._laid_out(jax.tree.map(lambda each: np.zeros(each.shape, each.dtype), stored))

    def prepared(self, weights: Weights) -> Weights:
        laid = self._laid_out(weights)
        policy, value = self.errors(laid)
        if policy <= MOST_POLICY_LOSS and value <= MOST_VALUE_ERROR:
            return laid
        logger.warning(
            "This network will run in float32, as 8 bits move its policy by %.2f nats and its "
            "value by %.2f.",
            *(policy, value),
        )
        return in_floats(laid)

    def errors(self, prepared: Weights) -> tuple[float, float]:
        """Say how far 8 bits move the policy and the value of the probe's positions."""
        (rough, rough_value), (exact, value) = jax.device_get(
            [self._compare(each, self._probe()) for each in (prepared, in_floats(prepared))]
        )
        divergence = (np.exp(exact) * (exact - rough)).sum(axis=1)
        return float(divergence.mean()), float(np.abs(rough_value - value).mean())

    def predict(self, weights: Weights, planes: Features) -> Prediction:
        shapes, planes = self.tower.results(len(planes)), jnp.asarray(planes, jnp.float32)
        results = [jax.ShapeDtypeStruct(shape, jnp.float32) for shape in shapes]
        module = self._network.module
        shown = module.heads.tower_planes(module.settings, planes)
        inputs = shown, sets_for(self.tower, planes), *weights["tower"]
        x, pooled = call(forward_kernel(self.tower), results, *inputs)
        heads = {group: each for group, each in weights.items() if group != "tower"}
        return read_heads(module, heads, planes, x, pooled[:, 0])

    def _laid_out(self, weights: Weights) -> Weights:
        heads = {
            group: {name: each for name, each in layers.items() if not name.startswith(IN_TOWER)}
            for group, layers in weights.items()
        }
        arrays = stacked(self.tower, jax.tree.map(np.asarray, weights))
        return heads | {"tower": tower_weights(self.tower, arrays)}

    def _answers(self, weights: Weights, planes: Features) -> tuple[Array, Array]:
        prediction = self.predict(weights, planes)
        return jax.nn.log_softmax(prediction.policy_logits), prediction.expected_outcome()


def tower_of(module: Architecture, processor: Processor) -> Tower:
    settings, board = module.settings, module.shape[:3]
    size = settings.blocks, settings.channels, settings.global_pooling, settings.batch_norm
    groups = settings.group_pooling, settings.majority_groups
    return Tower._make((processor, *board, *size, *groups, False))


def sets_for(tower: Tower, planes: Features) -> Array:
    if tower.group_blocks:
        return sets_of(planes, tower.majority_groups)
    return jnp.zeros((len(planes), *tower.sets_shape), jnp.int32)


def forward_kernel(tower: Tower) -> Kernel:
    return Kernel(
        "_".join(map(str, ["kosumi_tower", *tower.processor.features, *tower[1:]])),
        partial(position, tower=tower),
        tower.processor.features,
        tower.scratch,
        products=tower.height * tower.width * int(np.prod(tower.layout.floats)),
    )


def read_heads(
    module: Architecture, weights: Weights, planes: Features, x: Features, pooled: Array
) -> Prediction:
    """Take the tower's results, whose channels are padded to whole vectors."""
    x, pooled = (each[..., : module.settings.channels] for each in (x, pooled))
    prediction = module.part(AfterTheTower).apply(weights, planes, x, pooled.reshape(len(x), -1))
    assert isinstance(prediction, Prediction)
    return prediction


def in_floats(prepared: Weights) -> Weights:
    tower: TowerWeights[Any] = prepared["tower"]
    return prepared | {"tower": tower._replace(in_bytes=0 * tower.in_bytes)}
