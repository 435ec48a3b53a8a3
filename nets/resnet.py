"""The residual tower. With `batch_norm` and without `global_pooling` it is AlphaGo Zero's."""

from typing import Any

import flax.linen as nn
import jax

from nets import growth, symmetry
from nets.flax_network import Architecture, FlaxNetwork
from nets.go import groups
from nets.layers import pool
from nets.network import Features, Weights
from nets.prediction import Prediction

POOLING_PERIOD, GROUP_PERIOD = 3, 2


def global_pooling_blocks(blocks: int) -> range:
    return range(1, blocks, POOLING_PERIOD)


def group_pooling_blocks(blocks: int) -> range:
    return range(GROUP_PERIOD, blocks, GROUP_PERIOD)


class ResNet(Architecture):
    """A stem, residual blocks of two convolutions each, and the heads."""

    @nn.compact
    def __call__(self, planes: Features, training: bool = False) -> Prediction:
        shown = self.heads.tower_planes(self.settings, planes)
        x = self.convolve(shown, self.settings.channels, 3, "stem", training)
        sets = None
        if self.settings.group_pooling:
            sets = groups.same_set(groups.colourings(planes, self.settings.majority_groups))
        for block in range(self.settings.blocks):
            x = self._block(x, sets, block, training)
        return self.heads(self, nn.relu(x), planes, training)

    def _block(
        self, x: Features, sets: groups.SameSet | None, block: int, training: bool
    ) -> Features:
        channels, name = self.settings.channels, f"block{block}"
        active = nn.relu(x)
        y = self.convolve(active, channels, 3, f"{name}_first", training)
        if self.settings.global_pooling and block in global_pooling_blocks(self.settings.blocks):
            pooled = nn.Dense(channels, dtype=self.dtype, name=f"{name}_pool")(pool(active))
            y += pooled[:, None, None]
        if sets is not None and block in group_pooling_blocks(self.settings.blocks):
            y += nn.Dense(
                channels,
                use_bias=False,
                kernel_init=nn.initializers.zeros,
                dtype=self.dtype,
                name=f"{name}_group_pool",
            )(groups.pooled(active, sets))
        # Without normalisation, smaller branches keep a deep tower's first outputs in range.
        gain = 1.0 if self.settings.batch_norm else 0.25 / self.settings.blocks
        y = self.convolve(nn.relu(y), channels, 3, f"{name}_second", training, gain)
        return (active if self.settings.batch_norm else x) + y


class ResidualNetwork(FlaxNetwork):
    """One `ResNet` as a `Network`. It is the only one that can be tied, or grow."""

    def random_weights(self, seed: int) -> Weights:
        weights, settings = super().random_weights(seed), self.module.settings
        if settings.is_tied:
            weights["params"] = symmetry.tied(settings, jax.device_get(weights["params"]))
        return weights

    def tied(self, changes: Any) -> Any | None:
        settings = self.module.settings
        return symmetry.averaged(settings, changes) if settings.is_tied else None

    def grown(self, old: Weights, fresh: Weights) -> Weights:
        return growth.grown(old, fresh)
