"""The `[cpu]` section of a recipe."""

from dataclasses import dataclass


@dataclass(frozen=True)
class CpuSettings:
    """How a network is run where there is no accelerator."""

    kernels: bool = True
    """Convolve with code made for the CPU: in 8 bits to play, in float32 to train. Or else XLA."""
