"""Timing jitted programs against each other, with compilation apart."""

import time
from collections.abc import Callable, Mapping
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

SHORTEST_TURN_SECONDS = 0.1


class Timed:
    """A function that does some work, and says how much."""

    def __init__(self, work: Callable[[], int], compile_seconds: float = 0) -> None:
        self.work, self.compile_seconds = work, compile_seconds

    def run_for(self, seconds: float) -> tuple[int, float]:
        """Run once or more, and return the work done and the time that it took."""
        started, done = time.perf_counter(), 0
        while True:
            done += self.work()
            if (elapsed := time.perf_counter() - started) >= seconds:
                return done, elapsed


class Workload(Timed):
    """A compiled program that maps its carry to the next one and to a count of work done."""

    def __init__(self, run: Callable[[Any], tuple[Any, Any]], carry: Any) -> None:
        self.carry = jax.tree.map(jnp.copy, carry)
        started = time.perf_counter()
        self.program = jax.jit(run, donate_argnums=0).lower(self.carry).compile()
        super().__init__(self._once, time.perf_counter() - started)

    def _once(self) -> int:
        self.carry, count = jax.block_until_ready(self.program(self.carry))
        return int(count)


def mean_rates(workloads: Mapping[str, Timed], turns: int) -> dict[str, float]:
    """Warm up, then time the workloads in turn, so that a slow spell falls on all of them.

    Turns are as short as they can be while the first two workloads get equal time.
    """
    warm_up = [workload.run_for(0)[1] for workload in workloads.values()]
    seconds = 0.8 * max(SHORTEST_TURN_SECONDS, *warm_up[:2])
    totals = {name: np.zeros(2) for name in workloads}
    for _ in range(turns):
        for name, workload in workloads.items():
            totals[name] += workload.run_for(seconds)
    return {name: float(work / elapsed) for name, (work, elapsed) in totals.items()}
