"""Group pooling, which lets a small tower see a large group of stones as one thing.

The board is cut into connected *sets* of points in two ways. In the first, a set is a chain or an
empty region. In the second it is a *group*: stones of one colour, with the empty points that have
more stones of that colour beside them than of the other. The points that belong to no group form
sets of their own. Each point is then given the sum of the activations over each of its two sets.

    X X . O      a a b c      a a b c
    . X . O      d a b c      a a a c
    X . X .      e f g h      a a a d
     stones       chains       groups

Without `majority_groups`, a point that both colours touch belongs to no group. That parts stones
which cannot be cut, as in a bamboo joint, and the network then often takes one part for dead.
"""

from typing import TypeAlias, TypeVar

import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Bool, Float, Int

from nets.layers import by_point
from nets.network import Features

PARTITIONS = 2  # chains and groups
LARGE_SET = 64  # points. Beyond about this many, a set's sum is scaled as a mean is.

Colourings: TypeAlias = Int[Array, "batch partitions height width"]
"""Two points that touch are in the same set if they have the same colour."""
SameSet: TypeAlias = Bool[Array, "batch partitions points points"]
Sizes = TypeVar("Sizes", np.ndarray, Array)


def colourings(planes: Features, by_majority: bool) -> Colourings:
    """Every kind of input begins with the mover's stones, and then the opponent's."""
    own, other = ((planes[..., each] > 0.5).astype(jnp.int32) for each in (0, 1))
    own_near, other_near = (_beside(each, axis=1) + _beside(each, axis=2) for each in (own, other))
    if not by_majority:
        own_near, other_near = jnp.minimum(own_near, 1), jnp.minimum(other_near, 1)
    stones = own + 2 * other
    claimed = jnp.where(own_near > other_near, 1, jnp.where(other_near > own_near, 2, 0))
    return jnp.stack([stones, jnp.where(stones > 0, stones, claimed)], axis=1)


def same_set(colours: Colourings) -> SameSet:
    """Spread each set's highest point number along whole rows and columns, until none changes."""
    in_row, in_column = _same_run(colours), _same_run(colours.swapaxes(2, 3))

    def along(same_run: Array, labels: Array) -> Array:
        return jnp.where(same_run, labels[..., None, :], 0).max(axis=-1).swapaxes(2, 3)

    def spread(carry: tuple[Array, Array]) -> tuple[Array, Array]:
        labels, _ = carry
        return along(in_column, along(in_row, labels)), labels

    height, width = colours.shape[2:]
    numbers = jnp.zeros_like(colours) + np.arange(height * width).reshape(height, width)
    labels, _ = lax.while_loop(lambda both: (both[0] != both[1]).any(), spread, (numbers, -numbers))
    labels = labels.reshape(len(labels), PARTITIONS, -1)
    return labels[..., :, None] == labels[..., None, :]


def pooled(x: Features, sets: SameSet) -> Float[Array, "batch height width pooled"]:
    """Give each point the scaled sums of its sets. A TPU is slow to scatter, so use a product."""
    scales = scale_of(sets.sum(axis=-1, dtype=jnp.float32, keepdims=True)).astype(x.dtype)
    sums = [sets[:, each].astype(x.dtype) @ by_point(x) for each in range(PARTITIONS)]
    scaled = [total * scales[:, each] for each, total in enumerate(sums)]
    return jnp.concatenate(scaled, axis=-1).reshape(*x.shape[:3], -1)


def scale_of(sizes: Sizes) -> Sizes:
    """A mean would hide one eye in a large group, and a plain sum would drown the other inputs."""
    return 0.5 * (sizes + sizes * sizes / LARGE_SET) ** -0.5


def _beside(stones: Array, axis: int) -> Array:
    """Count the stones on each point's two sides. The converter to ONNX cannot pad."""
    before = lax.slice_in_dim(stones, 0, -1, axis=axis)
    after = lax.slice_in_dim(stones, 1, None, axis=axis)
    edge = jnp.zeros_like(lax.slice_in_dim(stones, 0, 1, axis=axis))
    return jnp.concatenate([edge, before], axis) + jnp.concatenate([after, edge], axis)


def _same_run(colours: Colourings) -> Bool[Array, "batch partitions height width width"]:
    """Mark the pairs of points in each row that have only their own colour between them."""
    runs = (colours != jnp.roll(colours, 1, axis=-1)).astype(jnp.int32).cumsum(axis=-1)
    return runs[..., :, None] == runs[..., None, :]
