"""The layers that towers and heads are made of."""

from collections.abc import Callable

import flax.linen as nn
import jax.numpy as jnp
from jax.typing import DTypeLike
from jaxtyping import Array, Float

from board.game import Shape
from infra.recipe.network import NetworkSettings
from nets.network import Features

BATCH_NORM_MOMENTUM, BATCH_NORM_EPSILON = 0.99, 1e-5


class Layers(nn.Module):
    """A Flax module that makes its convolutions as a recipe says."""

    settings: NetworkSettings
    shape: Shape
    dtype: DTypeLike  # of the arithmetic; weights and predictions are float32
    three_by_three: Callable[[Features, Array], Features] | None  # in place of XLA's

    def convolve(
        self, x: Features, channels: int, width: int, name: str, training: bool, gain: float = 1.0
    ) -> Features:
        own = self.three_by_three if width == 3 else None

        def own_convolution(x: Features, kernel: Array, *_: object, **__: object) -> Features:
            assert own
            return own(x, kernel)

        x = nn.Conv(
            channels,
            (width, width),
            use_bias=not self.settings.batch_norm,
            kernel_init=nn.initializers.variance_scaling(2 * gain, "fan_in", "uniform"),
            conv_general_dilated=own_convolution if own else None,
            dtype=self.dtype,
            name=name,
        )(x)
        if not self.settings.batch_norm:
            return x
        norm = nn.BatchNorm(
            momentum=BATCH_NORM_MOMENTUM,
            epsilon=BATCH_NORM_EPSILON,
            dtype=self.dtype,
            name=f"{name}_norm",
        )
        return norm(x, use_running_average=not training)


def output(x: Array, units: int, name: str) -> Array:
    """A last layer. Its weights start small, so that a new network has no strong opinions."""
    small = nn.initializers.variance_scaling(0.01, "fan_in", "uniform")
    return nn.Dense(units, kernel_init=small, dtype=jnp.float32, name=name)(x)


def pool(x: Features) -> Float[Array, "batch pooled"]:
    return jnp.concatenate([x.mean(axis=(1, 2)), x.max(axis=(1, 2))], axis=1)


def by_point(x: Features) -> Float[Array, "batch points channels"]:
    return x.reshape(len(x), -1, x.shape[-1])


def flat(x: Array) -> Array:
    return x.reshape(len(x), -1)
