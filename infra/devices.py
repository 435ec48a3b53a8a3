"""Sharing a batch out among devices, and holding what they compute against the CPU's."""

from collections.abc import Sequence
from typing import Any

import jax
import numpy as np
from jax.sharding import Mesh

from infra.errors import UserError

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


def is_one_cpu(devices: Sequence[Any]) -> bool:
    return len(devices) == 1 and devices[0].platform == "cpu"


def check_agreement(
    what: str, found: Any, expected: Any, tolerance: float, negligible: float = 0
) -> None:
    """Compare root mean squares: the error may be a share of the CPU's, plus `negligible`."""
    found, expected = np.asarray(found, np.float64), np.asarray(expected, np.float64)
    error, size = np.sqrt(np.mean((found - expected) ** 2)), np.sqrt(np.mean(expected**2))
    if not error <= tolerance * size + negligible:  # so that NaN fails
        raise UserError(
            f"The {jax.default_backend().upper()} devices and this host's CPU disagree on the "
            f"{what} of one batch, by {error:.3g} in {size:.3g}, so the devices cannot be trusted. "
            "Try another version of JAX or of the driver, or set JAX_PLATFORMS=cpu on one host."
        )
