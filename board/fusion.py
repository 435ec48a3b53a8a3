"""Steering how XLA compiles, where a CPU is sensitive to it."""

from typing import TypeVar

import jax
from jax import lax
from jax.experimental.xla_metadata import set_xla_metadata

Arrays = TypeVar("Arrays")

RUNS_ONCE = {"xla_backend_optimization_level": 0}
"""The `compiler_options` of a program that takes far longer to optimise than to run."""
SHORT_ROWS = {"xla_disable_hlo_passes": "tree_reduction_rewriter"}
"""Those of a search. On a CPU, XLA would split each sum over a node's moves into two loops."""


def materialise(arrays: Arrays) -> Arrays:
    """Return `arrays`, computed once into memory instead of again inside each of their readers.

    XLA fuses cheap producers into their consumers. Across a transposition, a broadcast or several
    shifted slices, that repeats the work and stops it from being vectorised.
    """
    return lax.platform_dependent(arrays, cpu=_opaque_call, default=lax.optimization_barrier)


def _opaque_call(arrays: Arrays) -> Arrays:
    # The CPU compiler drops optimization barriers before it fuses, but it does not fuse into calls.
    with set_xla_metadata(inlineable="false"):
        return jax.jit(lambda same: same)(arrays)
