"""What the search, the learner and the players need of a network."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol, TypeAlias

import jax
from jaxtyping import Array, Float, PRNGKeyArray

from nets.prediction import Prediction

NARROWEST_MATRIX = 16

Features: TypeAlias = Float[Array, "batch height width channels"]
Weights: TypeAlias = dict[str, Any]
"""Trees of arrays: "params", which are trained, and "batch_stats" with batch normalisation."""


class Matrix(NamedTuple):
    """The axes by which Muon reads an array of weights as a matrix."""

    inputs: Sequence[int]
    outputs: int


class Network(Protocol):
    """An architecture: a pure function from weights and planes to a `Prediction`.

    The first two methods are all that one needs. The others have defaults.
    """

    def initial_weights(self, key: PRNGKeyArray) -> Weights: ...

    def predict(self, weights: Weights, planes: Features) -> Prediction: ...

    def predict_in_training(
        self, weights: Weights, planes: Features, key: PRNGKeyArray
    ) -> tuple[Prediction, Weights]:
        """Also return the new value of each group of weights other than "params"."""
        return self.predict(weights, planes), {}

    def as_matrix(self, array: Array) -> Matrix | None:
        """Say how Muon should train one of "params". None leaves it to Adam.

        By default it takes dense and convolutional kernels, but for the thin ones of the heads.
        """
        *inputs, outputs = array.shape or (1,)
        is_wide = min(math.prod(inputs), outputs) >= NARROWEST_MATRIX
        return Matrix(tuple(range(len(inputs))), len(inputs)) if is_wide else None

    def random_weights(self, seed: int) -> Weights:
        # This generator compiles several times faster than the default one.
        return jax.jit(self.initial_weights)(jax.random.key(seed, impl="rbg"))

    def prepared(self, weights: Weights) -> Weights:
        """Turn stored weights into those that `predict` takes, if the two differ."""
        return weights

    def weight_shapes(self) -> Any:
        """Stand in for prepared weights, to compile before there are any."""
        return jax.eval_shape(self.initial_weights, jax.random.key(0))

    def tied(self, changes: Any) -> Any | None:
        """Make a change to "params" treat the board's symmetries alike. None if it cannot."""
        return None

    def blank(self, weights: Weights) -> Weights:
        """Take away a random network's preferences, if it is known where they come from."""
        return weights

    def grown(self, old: Weights, fresh: Weights) -> Weights:
        """Write a smaller network of this kind into `fresh`. By default there is only one size."""
        return old
