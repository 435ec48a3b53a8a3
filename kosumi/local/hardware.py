"""How the roles of `kosumi train` share one machine."""

import math
import subprocess
import sys
from importlib import metadata
from typing import NamedTuple

CORES_PER_LEARNER_THREAD = 3  # training is about a third of the arithmetic
MOST_DEFAULT_ACTORS = 32


class Sharing(NamedTuple):
    """A division of this machine among the roles."""

    description: str
    actors: int
    environments: dict[str, dict[str, str]]  # for each role; the user's own settings win


def share(platform: str, cores: int, actors: int | None) -> Sharing:
    if platform == "gpu":
        # Left alone, the first process would take most of the GPU's memory.
        modest = {"XLA_PYTHON_CLIENT_PREALLOCATE": "false"}
        return Sharing(
            "one GPU", actors or 1, dict.fromkeys(("actor", "learner", "evaluator"), modest)
        )
    threads = math.ceil(cores / CORES_PER_LEARNER_THREAD)
    if platform == "tpu" and actors in (None, 1):
        # A TPU chip serves one process, and self-play needs it most.
        on_cpu = {"JAX_PLATFORMS": "cpu"}
        return Sharing("a TPU", 1, {"actor": {}, "learner": on_cpu, "evaluator": on_cpu})
    # Processes of one thread each get more out of a core than threads of one process.
    single = {"JAX_PLATFORMS": "cpu", "PJRT_NPROC": "1"}
    return Sharing(
        f"{cores} CPU core{'s' * (cores > 1)}",
        actors or min(cores - threads + 1, MOST_DEFAULT_ACTORS),
        {"actor": single, "evaluator": single, "learner": single | {"PJRT_NPROC": str(threads)}},
    )


def find_platform() -> str:
    """Ask JAX, in a process that lets go of the device again, and only if it has a plugin."""
    if not metadata.entry_points(group="jax_plugins") and not any(
        metadata.distributions(name="libtpu")
    ):
        return "cpu"
    question = [sys.executable, "-P", "-c", "import jax; print(jax.default_backend())"]
    answer = subprocess.run(question, capture_output=True, text=True, check=False)
    return answer.stdout.strip() or "cpu"
