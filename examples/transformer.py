"""A small transformer over the board's points, as a network from outside Kosumi.

kosumi train runs/transformer --recipe examples/transformer.toml
"""

from typing import Any

import flax.linen as nn
import jax.numpy as jnp
import numpy as np
from jax import Array

import kosumi


class Block(nn.Module):
    """Attention and a perceptron. Each head learns a bias for each offset between two points."""

    heads: int
    offsets: np.ndarray  # [points, points]

    @nn.compact
    def __call__(self, tokens: Array) -> Array:
        batch, points, width = tokens.shape
        # Plain matrices, with the heads split off afterwards, are what Muon is made for.
        mixed = nn.Dense(3 * width, use_bias=False)(nn.LayerNorm()(tokens))
        query, key, value = jnp.moveaxis(mixed.reshape(batch, points, 3, self.heads, -1), 2, 0)
        bias = self.param(
            "offsets", nn.initializers.normal(1), (self.heads, self.offsets.max() + 1)
        )
        seen = nn.dot_product_attention(query, key, value, bias[:, self.offsets])
        tokens += nn.Dense(width)(seen.reshape(tokens.shape))
        return tokens + nn.Dense(width)(nn.relu(nn.Dense(2 * width)(nn.LayerNorm()(tokens))))


class Layers(nn.Module):
    """A token for each point, the blocks, and the heads."""

    shape: kosumi.Shape
    blocks: int
    width: int
    heads: int

    @nn.compact
    def __call__(self, planes: Array) -> kosumi.Prediction:
        height, across, _, actions_per_point, extra_actions = self.shape
        rows, columns = (
            abs(each[:, None] - each) for each in np.indices((height, across)).reshape(2, -1)
        )
        tokens = nn.Conv(self.width, (3, 3))(planes).reshape(len(planes), -1, self.width)
        for _ in range(self.blocks):
            tokens = Block(self.heads, rows * across + columns)(tokens)
        tokens = nn.LayerNorm()(tokens)
        local = nn.Dense(actions_per_point + 1, kernel_init=nn.initializers.zeros)(tokens)
        pooled = nn.relu(nn.Dense(self.width)(tokens.mean(axis=1)))
        whole = nn.Dense(2 + extra_actions, kernel_init=nn.initializers.zeros)(pooled)
        logits = jnp.concatenate([local[..., 1:].reshape(len(planes), -1), whole[:, 2:]], axis=1)
        return kosumi.Prediction(
            logits, value=whole[:, 0], score=whole[:, 1], ownership=local[..., 0]
        )


class Transformer(kosumi.Network):
    """What the recipe names. It is made with the game's shape, and `network.options`."""

    def __init__(
        self, shape: kosumi.Shape, blocks: int = 2, width: int = 32, heads: int = 2
    ) -> None:
        self.layers = Layers(shape, blocks, width, heads)

    def initial_weights(self, key: Array) -> dict[str, Any]:
        return dict(self.layers.init(key, jnp.zeros((1, *self.layers.shape[:3]))))

    def predict(self, weights: dict[str, Any], planes: Array) -> kosumi.Prediction:
        return kosumi.Prediction(*self.layers.apply(weights, planes))
