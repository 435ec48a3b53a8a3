"""Putting a network inside a deeper or wider one that gives the same answers.

Old units keep their weights, and give no weight to new units. New units keep the weights that they
were drawn with, so they have something to say from the first step, and training learns to listen.
"""

from typing import Any

import jax
import numpy as np

from nets.network import Weights


def grown(old: Weights, fresh: Weights) -> Weights:
    """Return `fresh`, the weights of a tower that is no smaller, with `old` written into it."""
    if jax.tree.map(np.shape, old) == jax.tree.map(np.shape, fresh):
        return old
    was, now = (each["params"]["stem"]["kernel"].shape[-1] for each in (old, fresh))

    def layer(name: str, before: dict[str, Any], after: dict[str, Any]) -> dict[str, Any]:
        arrays = {kind: np.array(array) for kind, array in after.items()}
        if not before and name.endswith("_second"):  # a new block adds nothing to old channels
            arrays["kernel"][..., :was] = 0
        for kind, array in before.items():
            outputs = array.shape[-1]
            arrays[kind][..., :outputs] = 0
            if kind == "kernel":
                inputs = np.arange(array.shape[-2])
                if name.endswith("_pool") or (name == "hidden" and "value_plane" not in layers):
                    inputs += inputs // was * (now - was)  # two copies of the tower's channels
                arrays[kind][..., inputs, :outputs] = array
            else:
                arrays[kind][:outputs] = array
        return arrays

    layers = fresh["params"]
    return {
        group: {name: layer(name, old[group].get(name, {}), each) for name, each in members.items()}
        for group, members in fresh.items()
    }
