"""Choosing between generated code and XLA, and logging which it is."""

import logging
from dataclasses import replace
from functools import cache, partial

import jax

from infra.recipe.cpu import CpuSettings
from nets.cpu import calls, processors
from nets.cpu.byte_training import EightBitTraining
from nets.cpu.float_training import convolve
from nets.cpu.network import EightBit, Probe
from nets.flax_network import FlaxNetwork
from nets.network import Network
from nets.resnet import ResidualNetwork

logger = logging.getLogger(__name__)


def for_play(network: Network, settings: CpuSettings, probe: Probe) -> Network:
    """Return the fastest form of a network that only predicts. It takes `prepared` weights."""
    if (reason := _obstacle(settings)) or not isinstance(network, ResidualNetwork):
        _say_once(f"Playing under XLA, as {reason or 'the network is not one residual tower'}.")
        return network
    _say_once(f"Playing in 8 bits, with {(processor := processors.available()[0]).name}.")
    return EightBit(network, processor, probe)


def for_training(network: Network, settings: CpuSettings, in_bytes: bool = True) -> Network:
    """Return the fastest form of a network that has gradients. It takes the same weights.

    Batch normalisation ties a batch's positions together, so the 8-bit tower cannot train it.
    """
    reason = _obstacle(settings) or (jax.device_count() > 1 and "there are several devices")
    if reason or not isinstance(network, FlaxNetwork):
        _say_once(f"Training under XLA, as {reason or 'the network is not a bundled kind'}.")
        return network
    if in_bytes and isinstance(network, ResidualNetwork) and not network.module.settings.batch_norm:
        _say_once(f"Training in 8 bits, with {(processor := processors.available()[0]).name}.")
        return EightBitTraining(network.module, processor)
    processor = processors.for_floats(network.module.settings.channels)
    if in_bytes:  # a caller that asks for floats may only be checking the 8-bit gradient
        _say_once(f"Training with float32 kernels for {processor.name}.")
    return replace(
        network, module=network.module.clone(three_by_three=partial(convolve, processor))
    )


def _obstacle(settings: CpuSettings) -> str | None:
    if (device := jax.default_backend()) != "cpu":
        return f"the device is a {device.upper()}"
    if not settings.kernels:
        return "cpu.kernels is off"
    if (version := calls.interface_version()) not in calls.KNOWN_VERSIONS:
        return f"Kosumi does not know this jaxlib's foreign function interface, version {version}"
    return None if processors.available() else "this CPU has no AVX2, VNNI or dot product"


@cache
def _say_once(message: str) -> None:
    logger.info(message)
