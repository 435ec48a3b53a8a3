"""A residual tower with a policy head and a value head.

With `batch_norm` and without `global_pooling` this is AlphaGo Zero's network. Global pooling, and
the ownership and score heads, follow KataGo (Wu, "Accelerating self-play learning in Go", 2019).
"""

from typing import Any, TypeAlias

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax.typing import DTypeLike
from jaxtyping import Array, Float

from board.game import KomiPlane, Shape
from nets import symmetry
from nets.prediction import Prediction, score_scale
from nets.settings import NetworkSettings

Features: TypeAlias = Float[Array, "batch height width channels"]
Weights: TypeAlias = dict[str, Any]
"""Flax variables: "params", and "batch_stats" if there is batch normalisation."""

OUTPUTS = "policy", "extra_policy", "value", "draw", "score", "ownership"  # the names of layers
POOLING_PERIOD = 3
DENSE_VALUE_UNITS = 256
BATCH_NORM_MOMENTUM = 0.99
COUNT_TRUST = 0.65  # the weight of the count in a new network's value and score
LEAST_DOUBT, DOUBT_OF_OPEN_BOARD = 0.05, 4.0  # variances of the lead, in the units of the score


class ResNet(nn.Module):
    settings: NetworkSettings
    shape: Shape
    dtype: DTypeLike = jnp.float32  # of the arithmetic; weights and predictions are float32
    komi: KomiPlane | None = None

    @nn.compact
    def __call__(self, planes: Features, training: bool = False) -> Prediction:
        settings, x = self.settings, self.tower(planes, training)
        ownership = _flat(self._output(x, 1, "ownership")) if settings.ownership else None
        count = None
        if ownership is not None and settings.counting:
            count = self._count(ownership, planes)
        if settings.global_pooling:
            policy, hidden = self._pooled_heads(x, count)
        else:
            policy, hidden = self._dense_heads(x, training)

        def scalar(name: str) -> Float[Array, " batch"]:
            output = self._output(hidden, 1, name)[:, 0]
            if count is not None:
                output += self._output(count, 1, f"count_{name}")[:, 0] + COUNT_TRUST * count[:, 1]
            return output

        score = scalar("score") if settings.score else None
        draw = self._output(hidden, 1, "draw")[:, 0] if settings.draws else None
        return Prediction(policy, scalar("value"), score, ownership, draw)

    def tower(self, planes: Features, training: bool) -> Features:
        x = self._convolve(planes, self.settings.channels, 3, "stem", training)
        for block in range(self.settings.blocks):
            x = self._block(x, block, training)
        return nn.relu(x)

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

    def _block(self, x: Features, block: int, training: bool) -> Features:
        channels, name = self.settings.channels, f"block{block}"
        active = nn.relu(x)
        y = self._convolve(active, channels, 3, f"{name}_first", training)
        if self.settings.global_pooling and block % POOLING_PERIOD == 1:
            y += nn.Dense(channels, dtype=self.dtype, name=f"{name}_pool")(_pool(active))[
                :, None, None
            ]
        # Without normalisation, smaller branches keep a deep tower's first outputs in range.
        gain = 1.0 if self.settings.batch_norm else 0.25 / self.settings.blocks
        y = self._convolve(nn.relu(y), channels, 3, f"{name}_second", training, gain)
        return (active if self.settings.batch_norm else x) + y

    def _pooled_heads(self, x: Features, count: Array | None) -> tuple[Array, Array]:
        units = 2 * self.settings.channels
        hidden = nn.Dense(units, dtype=self.dtype, name="hidden")(_pool(x))
        if count is not None:
            hidden += nn.Dense(units, dtype=self.dtype, name="count_hidden")(count) / 2
        hidden = nn.relu(hidden)
        logits = [_flat(self._output(x, self.shape.actions_per_point, "policy"))]
        if self.shape.extra_actions:
            logits.append(self._output(hidden, self.shape.extra_actions, "extra_policy"))
        return jnp.concatenate(logits, axis=1), hidden

    def _dense_heads(self, x: Features, training: bool) -> tuple[Array, Array]:
        policy = _flat(nn.relu(self._convolve(x, 2, 1, "policy_planes", training)))
        value = _flat(nn.relu(self._convolve(x, 1, 1, "value_plane", training)))
        hidden = nn.relu(nn.Dense(DENSE_VALUE_UNITS, dtype=self.dtype, name="hidden")(value))
        return self._output(policy, self.shape.actions, "policy"), hidden

    def _convolve(
        self, x: Features, channels: int, width: int, name: str, training: bool, gain: float = 1.0
    ) -> Features:
        x = nn.Conv(
            channels,
            (width, width),
            use_bias=not self.settings.batch_norm,
            kernel_init=nn.initializers.variance_scaling(2 * gain, "fan_in", "uniform"),
            dtype=self.dtype,
            name=name,
        )(x)
        if not self.settings.batch_norm:
            return x
        norm = nn.BatchNorm(momentum=BATCH_NORM_MOMENTUM, dtype=self.dtype, name=f"{name}_norm")
        return norm(x, use_running_average=not training)

    def _output(self, x: Array, units: int, name: str) -> Array:
        # Small, so that a new network has no strong opinions.
        small = nn.initializers.variance_scaling(0.01, "fan_in", "uniform")
        return nn.Dense(units, kernel_init=small, dtype=jnp.float32, name=name)(x)


def _pool(x: Features) -> Float[Array, "batch pooled"]:
    return jnp.concatenate([x.mean(axis=(1, 2)), x.max(axis=(1, 2))], axis=1)


def _flat(x: Array) -> Array:
    return x.reshape(len(x), -1)


def network_for(settings: NetworkSettings, shape: Shape, komi: KomiPlane | None = None) -> ResNet:
    """Compute in bfloat16 on an accelerator. A CPU is faster in float32."""
    dtype = jnp.float32 if jax.default_backend() == "cpu" else jnp.bfloat16
    return ResNet(settings, shape, dtype, komi)


def random_weights(network: ResNet, seed: int) -> Weights:
    shape = network.shape
    planes = jnp.zeros((1, shape.height, shape.width, shape.planes))

    def draw(key: Array) -> Weights:
        weights = dict(network.init(key, planes))
        if network.settings.is_tied:
            weights["params"] = symmetry.tied(network.settings, weights["params"])
        return weights

    # This generator compiles several times faster than the default one.
    return jax.jit(draw)(jax.random.key(seed, impl="rbg"))


def blank(weights: Weights) -> Weights:
    """Zero the output layers, which leaves a network that prefers no move to another.

    However small a random network's preferences are, a match plays the largest every time. That is
    a consistent style, and often it beats candidates that have learnt only from random games.
    """

    def cleared(path: tuple[Any, ...], array: Array) -> Array:
        return 0 * array if path[-2].key.removeprefix("count_") in OUTPUTS else array

    return jax.tree.map_with_path(cleared, weights)


def predict(network: ResNet, weights: Weights, planes: Features) -> Prediction:
    prediction = network.apply(weights, planes)
    assert isinstance(prediction, Prediction)
    return prediction
