"""The heads, which read a `Prediction` from a tower. A game may extend them with its own.

Global pooling, and the ownership and score heads, follow KataGo (Wu, "Accelerating self-play
learning in Go", 2019).
"""

import pkgutil
from dataclasses import dataclass

import flax.linen as nn
import jax.numpy as jnp
from jaxtyping import Array, Float

from board.game import Packed, Shape
from board.registry import GameSettings, entry_for
from infra.recipe.network import NetworkSettings
from nets.layers import Layers, flat, output, pool
from nets.network import Features
from nets.prediction import Prediction, score_scale

DENSE_VALUE_UNITS = 256
COUNT_TRUST = 0.65  # the weight of the count in a new network's value and score
LEAST_DOUBT, DOUBT_OF_OPEN_BOARD = 0.05, 4.0  # variances of the lead, in the units of the score

Sums = dict[str, Float[Array, "batch sums"]]
"""Sums over the board, which the value and the score read directly. Each names its own layers."""


@dataclass(frozen=True)
class Heads:
    """The heads that suit any game. Their weights belong to the Flax module that calls them."""

    shape: Shape

    def __call__(
        self,
        layers: Layers,
        x: Features,
        planes: Features,
        training: bool,
        pooled: Array | None = None,
    ) -> Prediction:
        """Read the tower's output `x`, which the tower may have `pooled` already."""
        settings = layers.settings
        ownership = flat(output(x, 1, "ownership")) if settings.ownership else None
        sums: Sums = {}
        if ownership is not None and settings.counting:
            sums["count"] = self._count(ownership, planes)
        if settings.totals:
            sums["totals"] = planes.sum(axis=(1, 2)) / self.shape.width
        if settings.global_pooling:
            sums |= self.own_sums(layers, x, planes)
            hidden = _pooled_hidden(layers, pool(x) if pooled is None else pooled, sums)
            logits = [self.point_logits(layers, x, planes)]
            if self.shape.extra_actions:
                logits.append(output(hidden, self.shape.extra_actions, "extra_policy"))
            policy = jnp.concatenate(logits, axis=1)
        else:
            policy, hidden = self._dense_heads(layers, x, training)
        score = _scalar("score", hidden, sums) if settings.score else None
        draw = output(hidden, 1, "draw")[:, 0] if settings.draws else None
        counted = sums["count"][:, 0] * score_scale(self.shape) if "count" in sums else None
        return Prediction(policy, _scalar("value", hidden, sums), score, ownership, draw, counted)

    # A game's own heads override some of the next five.

    def tower_planes(self, settings: NetworkSettings, planes: Features) -> Features:
        """Give the tower its input, without anything that only the heads may read."""
        return planes

    def point_logits(self, layers: Layers, x: Features, planes: Features) -> Array:
        """Give the logits of the actions that belong to points."""
        return flat(output(x, self.shape.actions_per_point, "policy"))

    def own_sums(self, layers: Layers, x: Features, planes: Features) -> Sums:
        return {}

    def lead(self, owned: Float[Array, "batch points"], planes: Features) -> Float[Array, " batch"]:
        """Add the mover's expected ownership up to a lead in points."""
        return owned.sum(axis=1)

    def trained_logits(self, logits: Array, packed: Packed) -> Float[Array, "batch actions"]:
        """Give the policy as training judges it, which may leave some moves out."""
        return logits

    def _count(self, ownership: Float[Array, "batch points"], planes: Features) -> Array:
        """Return the lead that the ownership adds up to, and that lead over the doubt in it.

        A game has one result, but a target for every point. So ownership is learnt first, and a
        value that starts as its count can tell good moves from bad long before one that does not.
        """
        owned = jnp.tanh(ownership)
        lead = self.lead(owned, planes) / score_scale(self.shape)
        doubt = jnp.sqrt(LEAST_DOUBT + DOUBT_OF_OPEN_BOARD * (1 - owned**2).mean(axis=1))
        return jnp.stack([lead, lead / doubt], axis=1)

    def _dense_heads(self, layers: Layers, x: Features, training: bool) -> tuple[Array, Array]:
        policy = flat(nn.relu(layers.convolve(x, 2, 1, "policy_planes", training)))
        value = flat(nn.relu(layers.convolve(x, 1, 1, "value_plane", training)))
        hidden = nn.relu(nn.Dense(DENSE_VALUE_UNITS, dtype=layers.dtype, name="hidden")(value))
        return output(policy, self.shape.actions, "policy"), hidden


def heads_for(game: GameSettings, shape: Shape) -> Heads:
    """Give the heads that the game's entry in the registry names."""
    return pkgutil.resolve_name(entry_for(game.name).heads)(shape)


def _pooled_hidden(layers: Layers, pooled: Array, sums: Sums) -> Array:
    units = 2 * layers.settings.channels
    hidden = nn.Dense(units, dtype=layers.dtype, name="hidden")(pooled)
    for source, each in sums.items():
        added = nn.Dense(units, dtype=layers.dtype, name=f"{source}_hidden")(each)
        hidden += added / 2 if source == "count" else added
    return nn.relu(hidden)


def _scalar(name: str, hidden: Array, sums: Sums) -> Float[Array, " batch"]:
    found = output(hidden, 1, name)[:, 0]
    for source, each in sums.items():
        trusted = COUNT_TRUST * each[:, 1] if source == "count" else 0
        found += output(each, 1, f"{source}_{name}")[:, 0] + trusted
    return found
