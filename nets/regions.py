"""Go's chains and eye spaces, found from a network's input, for `network.regions`.

Life depends on a whole chain and on the size of the spaces that it encloses. Convolutions see one
point further with each layer, so a small tower takes very long to learn either. Here they are found
by flooding. The first two planes must be the stones of the player to move, and of the other.
"""

from functools import reduce
from typing import NamedTuple

import jax.numpy as jnp
from jax import lax
from jax.typing import DTypeLike
from jaxtyping import Array, Float, Int

from board.fusion import materialise
from board.go.rules import neighbours, point_actions

LARGEST_EYE, LARGEST_TERRITORY = 8, 19  # in points
NO_COLOUR = -1


class Regions(NamedTuple):
    # For each player: five planes for the size of a space that its stones enclose, and three for
    # each of its chains: the eyes that it touches, its contacts with empty points, and its size.
    planes: Float[Array, "batch size size 16"]
    # Between two points of one chain or one empty area, 1 over the root of its size. Else 0.
    links: Float[Array, "batch points points"]

    def pool(self, x: Float[Array, "batch size size channels"]) -> Array:
        """Give each point the sum over its chain or area, scaled so that its size still shows."""
        return (self.links @ x.reshape(*self.links.shape[:2], -1)).reshape(x.shape)


def regions_of(planes: Float[Array, "batch size size planes"], dtype: DTypeLike) -> Regions:
    own, theirs = materialise([jnp.moveaxis(planes[..., side], 0, -1) for side in (0, 1)])
    # A space is a connected set of points without one player's stones. It may hold the other's.
    labels = _flooded(jnp.concatenate([own + 2 * theirs, own, theirs], axis=-1).astype(jnp.int16))
    area_size, *space_sizes = jnp.split(_totals(labels, jnp.ones(labels.shape)), 3, axis=-1)
    area, sides = labels[..., : len(planes)], list(zip((own, theirs), space_sizes, strict=True))

    def touching(amounts: Array) -> Array:
        return _totals(area, reduce(jnp.add, neighbours(amounts, 0)))

    contacts, marks = jnp.log1p(touching(1 - own - theirs)) / 2, []
    for stones, size in sides:
        eye = (1 - stones) * (size <= LARGEST_EYE)
        territory = (1 - stones - eye) * (size <= LARGEST_TERRITORY)
        marks += [eye * (size == points) for points in (1, 2, 3)]
        marks += [eye * (size > 3) * size / LARGEST_EYE, territory]
        of_chain = jnp.tanh(touching(eye / size) / 3), contacts, jnp.log(area_size) / 2
        marks += [stones * each for each in of_chain]

    flat, scale = materialise([a.reshape(-1, len(planes)).T for a in (area, lax.rsqrt(area_size))])
    links = jnp.where(flat[:, :, None] == flat[:, None], scale[:, None], 0).astype(dtype)
    return Regions(materialise(jnp.stack(marks)).transpose(3, 1, 2, 0), links)


def _flooded(colours: Int[Array, "size size batch"]) -> Int[Array, "size size batch"]:
    """Label each point with the first of those that it reaches through its own colour."""
    size = len(colours)
    walls = [(each != colours) * jnp.int16(size * size) for each in neighbours(colours, NO_COLOUR)]

    def spread(labels: Array) -> Array:
        offered = (each + wall for each, wall in zip(neighbours(labels, 0), walls, strict=True))
        return reduce(jnp.minimum, offered, labels)

    def go_on(carry: tuple[Array, Array]) -> tuple[Array, Array]:
        before = spread(spread(spread(carry[0])))  # testing for the end costs more than a step
        return (after := spread(before)), (after != before).any()

    start = jnp.broadcast_to(point_actions(size), colours.shape)
    return lax.while_loop(lambda carry: carry[1], go_on, (start, jnp.bool_(True)))[0]


def _totals(
    labels: Int[Array, "size size batch"], amounts: Float[Array, "size size batch"]
) -> Float[Array, "size size batch"]:
    """Give each point the sum of the amounts at all points with its label."""
    batch = labels.shape[-1]
    cells = materialise(labels.astype(jnp.int32) * batch + jnp.arange(batch))
    return materialise(jnp.zeros(labels.size).at[cells].add(amounts)[cells])
