"""Tying weights so that a network treats the eight symmetries of a square board alike.

Turning the board turns each 3x3 kernel. If the channels simply stayed as they are, only kernels
that look the same from all sides would be allowed. So half of the channels come in
fours, one for each direction, and turning the board passes each four round. Weights that one
symmetry carries into one another form an *orbit*. A network whose orbits are each of one value
gives exactly the turned answer for a turned board, and so learns from one sample what an untied
network learns from eight. It is an ordinary network all the same: only training knows of the ties.

The eight symmetries are products of three flips, so three steps reach a whole orbit. Each is made
of reversals and transpositions, as an accelerator moves single weights very slowly.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array

from infra.recipe.network import NetworkSettings

READ_THE_TOWER = ("block", "policy", "ownership", "hidden")
WRITE_THE_TOWER = ("stem", "block")

Params = dict[str, dict[str, Any]]
Move = Callable[[Any], Any]


class Flip(NamedTuple):
    """What a symmetry that undoes itself does to a kernel, and to a four."""

    kernel: Move  # on its first two axes
    four: Move  # on the last two, which hold [[up, left], [right, down]]


FLIPS = (
    Flip(lambda x: x[::-1, ::-1], lambda x: x[..., ::-1, ::-1]),  # a half turn
    Flip(lambda x: x[:, ::-1], lambda x: x.swapaxes(-1, -2)),  # left for right
    Flip(lambda x: x.swapaxes(0, 1), lambda x: x[..., ::-1]),  # about the diagonal
)


def tied(settings: NetworkSettings, params: Params) -> Params:
    """Give each orbit the value of its first weight, which keeps the spread of random ones."""

    def firsts(name: str, array: np.ndarray) -> np.ndarray:
        index = np.arange(array.size).reshape(array.shape)
        for flip in FLIPS:
            index = np.minimum(index, _flipped(settings, name, index, flip, np))
        return array.ravel()[index]

    return _each(firsts, params)


def averaged(settings: NetworkSettings, gradient: Params) -> Params:
    """Give each orbit its mean: the gradient of a batch together with all its symmetric copies."""

    def mean(name: str, array: Array) -> Array:
        for flip in FLIPS:
            array = (array + _flipped(settings, name, array, flip, jnp)) / 2
        return array

    return _each(mean, gradient)


def _each(change: Callable[[str, Any], Any], params: Params) -> Params:
    return {
        name: {kind: change(name, array) for kind, array in layer.items()}
        for name, layer in params.items()
    }


def _flipped(settings: NetworkSettings, layer: str, array: Any, flip: Flip, numpy: Any) -> Any:
    """Move each weight of a layer's kernel or bias to where the symmetry takes it."""
    fours = settings.channels // 8
    unturned = settings.channels - 4 * fours

    def channels(x: Any) -> Any:
        # Pooling puts several copies of the tower's channels side by side.
        towers = x.reshape(*x.shape[:-1], -1, settings.channels)
        plain, turning = towers[..., :unturned], towers[..., unturned:]
        turned = flip.four(turning.reshape(*turning.shape[:-1], fours, 2, 2))
        return numpy.concatenate([plain, turned.reshape(turning.shape)], -1).reshape(x.shape)

    if layer.startswith(WRITE_THE_TOWER):
        array = channels(array)
    if layer.startswith(READ_THE_TOWER) and array.ndim > 1:
        array = channels(array.swapaxes(-1, -2)).swapaxes(-1, -2)
    return flip.kernel(array) if array.ndim == 4 else array
