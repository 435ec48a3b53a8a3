"""The bundled architectures are Flax modules. This puts one behind `Network`."""

from dataclasses import dataclass
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
from jaxtyping import Array, PRNGKeyArray

from nets.heads import Heads
from nets.layers import Layers
from nets.network import Features, Matrix, Network, Weights
from nets.prediction import Prediction

OUTPUTS = "policy", "value", "draw", "score", "ownership"  # how the names of such layers end


class Architecture(Layers):
    """The base of each architecture's module, which adds `__call__(planes, training)`."""

    heads: Heads

    @nn.nowrap
    def part(self, kind: type["Architecture"], name: str | None = None) -> "Architecture":
        """Build another module with the same settings."""
        fields = self.settings, self.shape, self.dtype, self.three_by_three, self.heads
        return kind(*fields, name=name)


@dataclass(frozen=True)
class FlaxNetwork(Network):
    """A Flax module as a `Network`."""

    module: Architecture

    def initial_weights(self, key: PRNGKeyArray) -> Weights:
        return dict(self.module.init(key, jnp.zeros((1, *self.module.shape[:3]))))

    def predict(self, weights: Weights, planes: Features) -> Prediction:
        prediction = self.module.apply(weights, planes)
        assert isinstance(prediction, Prediction)
        return prediction

    def predict_in_training(
        self, weights: Weights, planes: Features, key: PRNGKeyArray
    ) -> tuple[Prediction, Weights]:
        prediction, statistics = self.module.apply(
            weights, planes, training=True, rngs={"dropout": key}, mutable=["batch_stats"]
        )
        return prediction, dict(statistics)

    def as_matrix(self, array: Array) -> Matrix | None:
        is_wide_convolution = array.ndim == 4 and array.shape[0] > 1
        return Matrix((0, 1, 2), 3) if is_wide_convolution else None

    def blank(self, weights: Weights) -> Weights:
        """Zero the output layers, which leaves a network that prefers no move to another.

        However small a random network's preferences are, a match plays the largest every time.
        That is a consistent style, and it often beats candidates that learnt from random games.
        """

        def cleared(path: tuple[Any, ...], array: Array) -> Array:
            return 0 * array if path[-2].key.rpartition("_")[2] in OUTPUTS else array

        return jax.tree.map_with_path(cleared, weights)
