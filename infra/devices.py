"""Sharing a batch out among devices."""

from collections.abc import Sequence
from typing import Any

import jax
import numpy as np
from jax.sharding import Mesh

BATCH = "batch"  # a mesh's only axis


def mesh_for(devices: Sequence[Any], batch: int) -> Mesh:
    """Use as many of the devices as can have equal shares, with each host's together."""
    devices = sorted(devices, key=lambda device: device.process_index)
    count = max(n for n in range(1, len(devices) + 1) if batch % n == 0)
    return Mesh(np.array(devices[:count]), (BATCH,))


def host_device() -> Any:
    """Return the CPU, for work that must not queue behind an accelerator's, if JAX may use it."""
    try:
        return jax.local_devices(backend="cpu")[0]
    except RuntimeError:  # JAX_PLATFORMS leaves it out
        return jax.local_devices()[0]
