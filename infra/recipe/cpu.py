"""The `[cpu]` section of a recipe."""

from dataclasses import dataclass


@dataclass(frozen=True)
class CpuSettings:
    """How a network is run where there is no accelerator."""

    kernels: bool = True
    """Play and train in 8 bits, with code that is generated for this CPU. If false, use XLA."""
