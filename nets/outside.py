"""A network from outside Kosumi: a class that `network.kind` names."""

from collections.abc import Mapping
from typing import Any

import jax
import jax.numpy as jnp

from board import outside
from board.game import Shape
from infra.recipe.network import NetworkSettings
from nets.network import Network
from nets.prediction import Prediction

BATCH = 3  # unlike any other axis


def load(settings: NetworkSettings, shape: Shape) -> Network:
    """Make it, and check the shapes of what it gives, which runs none of its arithmetic."""
    with outside.loading(settings.kind, "network") as kind:
        if not (isinstance(kind, type) and Network in kind.__mro__):
            raise TypeError("it is not a subclass of kosumi.Network")
        network: Network = kind(shape, **settings.options)
        if "params" not in (weights := network.weight_shapes()) or not _can_be_stored(weights):
            raise TypeError(
                'its weights must be dicts of arrays, under "params", with no / in a key'
            )
        planes = jax.ShapeDtypeStruct((BATCH, *shape[:3]), jnp.float32)
        if not isinstance(found := jax.eval_shape(network.predict, weights, planes), Prediction):
            raise TypeError("`predict` must return a kosumi.Prediction")
        heads = {"score": settings.score, "ownership": settings.ownership, "draw": settings.draws}
        widths = {"policy_logits": (shape.actions,), "ownership": (shape.points,)}
        for name, array in found._asdict().items():
            if name != "counted" and (array is not None) != heads.get(name, True):
                key = f"network.{name.replace('draw', 'draws')}"
                raise ValueError(f"it gives {'no' if array is None else 'a'} {name}, unlike {key}")
            if array is not None and array.shape != (BATCH, *widths.get(name, ())):
                raise ValueError(
                    f"its {name} must have the shape {('batch', *widths.get(name, ()))}"
                )
        return network


def _can_be_stored(tree: Any) -> bool:
    if not isinstance(tree, Mapping):
        return isinstance(tree, jax.ShapeDtypeStruct)
    return bool(tree) and all(
        isinstance(key, str) and "/" not in key and _can_be_stored(each)
        for key, each in tree.items()
    )
