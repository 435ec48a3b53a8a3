"""Networks with no residual paths: AlphaGo's convolutions, and the perceptron before them."""

import flax.linen as nn

from infra.recipe.network import NetworkSettings
from nets.flax_network import Architecture
from nets.layers import output
from nets.network import Features
from nets.prediction import Prediction

POOLED_WIDTH = 2


class Plain(Architecture):
    """Convolutions with no path around them, as in AlphaGo."""

    @nn.compact
    def __call__(self, planes: Features, training: bool = False) -> Prediction:
        settings, x = self.settings, planes
        for layer in range(1 + settings.blocks):
            width = 3 if layer else settings.first_kernel
            x = self.convolve(x, settings.channels, width, f"layer{layer}", training)
            x = _activated(settings, x, training)
        if settings.max_pooling:
            window = (POOLED_WIDTH, POOLED_WIDTH)
            x = nn.max_pool(x, window, window, "SAME")  # type: ignore[no-untyped-call]
        return self.heads(self, x, planes, training)


class Perceptron(Architecture):
    """Dense layers, to which the board is a list of numbers with no neighbours."""

    @nn.compact
    def __call__(self, planes: Features, training: bool = False) -> Prediction:
        settings, x = self.settings, planes.reshape(len(planes), -1)
        for layer in range(settings.blocks):
            x = nn.Dense(settings.channels, dtype=self.dtype, name=f"layer{layer}")(x)
            x = _activated(settings, x, training)

        def scalar(name: str, is_wanted: bool) -> Features | None:
            return output(x, 1, name)[:, 0] if is_wanted else None

        policy, value = output(x, self.shape.actions, "policy"), output(x, 1, "value")
        score, draw = scalar("score", settings.score), scalar("draw", settings.draws)
        return Prediction(policy, value[:, 0], score, None, draw)


def _activated(settings: NetworkSettings, x: Features, training: bool) -> Features:
    x = getattr(nn, settings.activation)(x)
    return nn.Dropout(settings.dropout)(x, deterministic=not training)
