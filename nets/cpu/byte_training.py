"""A residual network that trains with the 8-bit tower. Its weights stay in float32."""

import math
import os
from dataclasses import dataclass
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
from jaxtyping import Array, PRNGKeyArray

from infra.service.limits import count_cores
from nets.cpu import backward
from nets.cpu.calls import Kernel, call
from nets.cpu.network import forward_kernel, read_heads, sets_for, tower_of
from nets.cpu.processors import Processor
from nets.cpu.quantise import Stacked, backward_weights, stacked, tower_weights
from nets.cpu.tower import Tower
from nets.network import Features, Weights
from nets.prediction import Prediction
from nets.resnet import ResidualNetwork


@dataclass(frozen=True)
class EightBitTraining(ResidualNetwork):
    """It takes the stored weights, and rounds them in each call. It has no batch normalisation."""

    processor: Processor

    def predict(self, weights: Weights, planes: Features) -> Prediction:
        tower = tower_of(self.module, self.processor)._replace(trains=True)
        planes = jnp.asarray(planes, jnp.float32)
        shown = self.module.heads.tower_planes(self.module.settings, planes)
        x, pooled = _tower(tower, stacked(tower, weights), shown)
        return read_heads(self.module, weights, planes, x, pooled)

    def predict_in_training(
        self, weights: Weights, planes: Features, key: PRNGKeyArray
    ) -> tuple[Prediction, Weights]:
        return self.predict(weights, planes), {}


@partial(jax.custom_vjp, nondiff_argnums=(0,))
def _tower(tower: Tower, arrays: Stacked, planes: Features) -> tuple[Features, Array]:
    return _forward(tower, arrays, planes)[0]


def _forward(tower: Tower, arrays: Stacked, planes: Features) -> tuple[tuple[Features, Array], Any]:
    kinds = jnp.float32, jnp.float32, jnp.uint8, jnp.float32, jnp.float32
    results = list(map(jax.ShapeDtypeStruct, tower.results(len(planes)), kinds))
    sets = sets_for(tower, planes)
    x, *kept = call(forward_kernel(tower), results, planes, sets, *tower_weights(tower, arrays))
    return (x, kept[0][:, -1, :2]), (arrays, planes, sets, *kept)


def _backward(tower: Tower, kept: Any, slopes: tuple[Features, Array]) -> tuple[Stacked, None]:
    arrays, planes, sets, pooled, *others = kept
    batch = len(planes)
    parts = min(batch, int(os.environ.get("PJRT_NPROC") or count_cores()))  # one for each thread
    shapes = backward.buffer_shapes(tower, batch, parts)
    kernel = Kernel(
        f"{forward_kernel(tower).name}_gradient_{batch}_{parts}",
        partial(backward.gradient, tower=tower, batch=batch, parts=parts),
        tower.processor.features,
        backward.scratch_sizes(tower),
        products=2 * forward_kernel(tower).products * math.ceil(batch / parts),
    )
    results = [jax.ShapeDtypeStruct(shape, jnp.float32) for shape in shapes[-4:]]
    weights = backward_weights(tower, arrays)
    inputs = *weights, planes, sets, pooled, *others, *slopes
    kernels, stem, groups, biases = call(kernel, results, *inputs)

    pooling = jnp.zeros_like(arrays[3])
    for slot, block in enumerate(tower.pooling_blocks):  # which adds to its first layer's bias
        product = jnp.einsum("bki,bo->kio", pooled[:, slot, :2], biases[:, 1 + 2 * block])
        pooling = pooling.at[slot].set(product)
    stem, kernels, biases, groups = (each.sum(axis=0) for each in (stem, kernels, biases, groups))
    return (stem, kernels, biases, pooling, groups), None


_tower.defvjp(_forward, _backward)
