"""A linear policy over local patterns in Go, fast enough for playouts, as AlphaGo's was.

A move's logit is the sum of three weights: for the eight points around it, for the four beside it,
which stands in for the rare patterns of eight, and for its distance from the last move.
"""

import math
from typing import TypeAlias

import flax.linen as nn
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float

from board.go import planes as go_planes
from board.go import playouts, rules
from nets.flax_network import Architecture
from nets.network import Features
from nets.prediction import Prediction

Tables: TypeAlias = dict[str, Array]
Marks: TypeAlias = Bool[Array, "size size batch"]

EDGE = 3  # after empty, own and the opponent's. Beside the move, 4 and 5 are those two in atari.
STATES = (6,) * 4 + (4,) * 4
FAR = 4  # lines from the last move, or more
NEVER = -30.0


def new_tables(_: object = None) -> Tables:
    sizes = {"eight": math.prod(STATES), "four": math.prod(STATES[:4]), "near": (FAR + 1) ** 2}
    return {name: jnp.zeros(size) for name, size in (sizes | {"pass": 1}).items()}


def logits(tables: Tables, own: Marks, other: Marks, in_atari: Marks, last: Marks) -> Array:
    colours = (own + 2 * other).astype(jnp.int32)
    beside = playouts.around(colours + EDGE * in_atari, EDGE)[:4]
    corners = playouts.around(colours, EDGE)[4:]
    places = np.cumprod([1, *STATES]).tolist()
    four = sum(state * place for state, place in zip(beside, places, strict=False))
    eight = four + sum(state * place for state, place in zip(corners, places[4:], strict=False))

    lines = np.arange(len(own))[:, None]
    rows, columns = (
        jnp.where(seen.any(axis=0), abs(lines - seen.argmax(axis=0)).clip(max=FAR), FAR)
        for seen in (last.any(axis=1), last.any(axis=0))
    )
    near = rows[:, None] * (FAR + 1) + columns
    return tables["eight"][eight] + tables["four"][four] + tables["near"][near]


def playout_policy(tables: Tables) -> playouts.Policy:
    def policy(position: rules.GoPosition) -> Float[Array, "size size batch"]:
        stones = position.chains * rules.own_sign(position)
        last = rules.point_actions(len(stones)) == position.recent_moves[0]
        return logits(tables, stones > 0, stones < 0, position.liberties == 1, last)

    return policy


class Patterns(Architecture):
    """The same policy, read from Go's rich planes so that it can be trained. It has no value."""

    @nn.compact
    def __call__(self, planes: Features, training: bool = False) -> Prediction:
        tables, marks = self.param("rollouts", new_tables), jnp.moveaxis(planes > 0, (3, 0), (0, 3))
        own, other, own_atari, other_atari, last = (marks[each] for each in go_planes.RICH_LOCAL)
        points = jnp.where(
            own | other, NEVER, logits(tables, own, other, own_atari | other_atari, last)
        )
        batch = len(planes)
        policy = jnp.vstack([points.reshape(-1, batch), jnp.broadcast_to(tables["pass"], batch)])
        return Prediction(policy.T, jnp.zeros(batch), None, None)
