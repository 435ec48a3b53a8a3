"""What the bundled architectures share: convolutions, the heads, and Flax behind `Network`.

Global pooling, and the ownership and score heads, follow KataGo (Wu, "Accelerating self-play
learning in Go", 2019).
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from jax.typing import DTypeLike
from jaxtyping import Array, Float, PRNGKeyArray

from board.game import Dangers, KomiPlane, Shape
from nets.network import Features, Matrix, Network, Weights
from nets.prediction import Prediction, score_scale
from nets.settings import NetworkSettings

OUTPUTS = "policy", "value", "draw", "score", "ownership"  # how the names of such layers end
DENSE_VALUE_UNITS, LANDING_UNITS, WORTH_UNITS = 256, 16, 4
BATCH_NORM_MOMENTUM, BATCH_NORM_EPSILON = 0.99, 1e-5
COUNT_TRUST = 0.65  # the weight of the count in a new network's value and score
LEAST_DOUBT, DOUBT_OF_OPEN_BOARD = 0.05, 4.0  # variances of the lead, in the units of the score


class Layers(nn.Module):
    """The base of each architecture's Flax module, which adds `__call__(planes, training)`."""

    settings: NetworkSettings
    shape: Shape
    dtype: DTypeLike = jnp.float32  # of the arithmetic; weights and predictions are float32
    komi: KomiPlane | None = None
    landings: tuple[int, ...] | None = None  # as in `Game`
    dangers: Callable[[Features], Dangers] | None = None  # likewise
    three_by_three: Callable[[Features, Array], Features] | None = None  # in place of XLA's

    def heads(
        self, x: Features, planes: Features, training: bool, pooled: Array | None = None
    ) -> Prediction:
        """Read a prediction from a tower's output, which the tower may have `pooled` already."""
        settings = self.settings
        ownership = _flat(self.output(x, 1, "ownership")) if settings.ownership else None
        sums: dict[str, Array] = {}  # over the board, which the value and the score read directly
        if ownership is not None and settings.counting:
            sums["count"] = self._count(ownership, planes)
        if settings.totals:
            sums["totals"] = planes.sum(axis=(1, 2)) / self.shape.width
        facts: dict[str, Array] = {}  # on each point, which the policy reads directly
        if settings.dangers and settings.global_pooling and self.dangers:
            dangers = self.dangers(_points(planes))
            sums["tally"] = self._tally(x, dangers)
            facts = {"planes": _points(planes), "dangers": dangers.ways}
        if settings.global_pooling:
            pooled = pool(x) if pooled is None else pooled
            policy, hidden = self._pooled_heads(x, pooled, sums, facts)
        else:
            policy, hidden = self._dense_heads(x, training)

        def scalar(name: str) -> Float[Array, " batch"]:
            found = self.output(hidden, 1, name)[:, 0]
            for source, each in sums.items():
                trusted = COUNT_TRUST * each[:, 1] if source == "count" else 0
                found += self.output(each, 1, f"{source}_{name}")[:, 0] + trusted
            return found

        score = scalar("score") if settings.score else None
        draw = self.output(hidden, 1, "draw")[:, 0] if settings.draws else None
        return Prediction(policy, scalar("value"), score, ownership, draw)

    def _count(self, ownership: Float[Array, "batch points"], planes: Features) -> Array:
        """Return the lead that the ownership adds up to, and that lead over the doubt in it.

        A game has one result, but a target for every point. So ownership is learnt first, and a
        value that starts as its count can tell good moves from bad long before one that does not.
        """
        owned = jnp.tanh(ownership)
        lead = owned.sum(axis=1)
        if self.komi is not None:
            lead += planes[:, 0, 0, self.komi.plane] * self.komi.scale
        lead /= score_scale(self.shape)
        doubt = jnp.sqrt(LEAST_DOUBT + DOUBT_OF_OPEN_BOARD * (1 - owned**2).mean(axis=1))
        return jnp.stack([lead, lead / doubt], axis=1)

    def _tally(self, x: Features, dangers: Dangers) -> Array:
        """For each kind of piece, add up its dangers, and what the tower makes of its points."""
        worth = nn.Dense(WORTH_UNITS, name="worth")(_points(x)) / WORTH_UNITS
        marks = dangers.ways, worth
        return jnp.hstack([_flat(jnp.einsum("bpk,bpm->bkm", dangers.pieces, m)) for m in marks]) / 2

    def _pooled_heads(
        self, x: Features, pooled: Array, sums: dict[str, Array], facts: dict[str, Array]
    ) -> tuple[Array, Array]:
        units = 2 * self.settings.channels
        hidden = nn.Dense(units, dtype=self.dtype, name="hidden")(pooled)
        for source, each in sums.items():
            added = nn.Dense(units, dtype=self.dtype, name=f"{source}_hidden")(each)
            hidden += added / 2 if source == "count" else added
        hidden = nn.relu(hidden)
        logits = [_flat(self.output(x, self.shape.actions_per_point, "policy"))]
        if self.settings.landings:
            logits[0] += self._landing_logits(x, facts)
        if self.shape.extra_actions:
            logits.append(self.output(hidden, self.shape.extra_actions, "extra_policy"))
        return jnp.concatenate(logits, axis=1), hidden

    def _landing_logits(self, x: Features, facts: dict[str, Array]) -> Array:
        """Multiply a vector of each move's point by one of where it lands, as attention does.

        A point's own outputs would have to learn apart, for each direction and distance, to take
        a queen, and to see that far. Leela Chess Zero's policy is of this kind.
        """
        points = _points(x)
        queries = self.output(points, LANDING_UNITS, "landing_policy")
        keys = nn.Dense(LANDING_UNITS, name="landing_keys")(points)
        for source, each in facts.items():
            queries += 2 * self.output(each, LANDING_UNITS, f"{source}_policy")
            keys += nn.Dense(LANDING_UNITS, name=f"{source}_keys")(each)
        starts = np.arange(self.shape.points).repeat(self.shape.actions_per_point)
        pairs = _flat(jnp.einsum("bsu,blu->bsl", queries, keys)) / LANDING_UNITS**0.5
        return pairs[:, starts * self.shape.points + np.array(self.landings)]

    def _dense_heads(self, x: Features, training: bool) -> tuple[Array, Array]:
        policy = _flat(nn.relu(self.convolve(x, 2, 1, "policy_planes", training)))
        value = _flat(nn.relu(self.convolve(x, 1, 1, "value_plane", training)))
        hidden = nn.relu(nn.Dense(DENSE_VALUE_UNITS, dtype=self.dtype, name="hidden")(value))
        return self.output(policy, self.shape.actions, "policy"), hidden

    def convolve(
        self, x: Features, channels: int, width: int, name: str, training: bool, gain: float = 1.0
    ) -> Features:
        own = self.three_by_three if width == 3 else None
        x = nn.Conv(
            channels,
            (width, width),
            use_bias=not self.settings.batch_norm,
            kernel_init=nn.initializers.variance_scaling(2 * gain, "fan_in", "uniform"),
            conv_general_dilated=own and (lambda x, kernel, *_, **__: own(x, kernel)),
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

    def output(self, x: Array, units: int, name: str) -> Array:
        # Small, so that a new network has no strong opinions.
        small = nn.initializers.variance_scaling(0.01, "fan_in", "uniform")
        return nn.Dense(units, kernel_init=small, dtype=jnp.float32, name=name)(x)


def pool(x: Features) -> Float[Array, "batch pooled"]:
    return jnp.concatenate([x.mean(axis=(1, 2)), x.max(axis=(1, 2))], axis=1)


def _points(x: Features) -> Float[Array, "batch points channels"]:
    return x.reshape(len(x), -1, x.shape[-1])


def _flat(x: Array) -> Array:
    return x.reshape(len(x), -1)


@dataclass(frozen=True)
class FlaxNetwork(Network):
    """A Flax module as a `Network`."""

    module: Layers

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
