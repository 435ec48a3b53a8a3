"""How the roles of `kosumi train` or `kosumi join` share one machine."""

import math
import os
import re
import subprocess
import sys
from importlib import metadata
from importlib.util import find_spec
from typing import NamedTuple

from board import outside
from infra.service.limits import memory_limit
from infra.text import counted

CORES_PER_LEARNER_THREAD = 3  # training is about a third of the arithmetic
MOST_DEFAULT_ACTORS, MOST_ACTORS = 32, 1024
ACTOR_BYTES = 1 << 30  # allowed for each actor on a CPU
ON_THE_CPU = {"JAX_PLATFORMS": "cpu"}
# Processes of one thread each get more out of a core than threads of one process.
ON_ONE_CORE = ON_THE_CPU | {"PJRT_NPROC": "1"}


class Sharing(NamedTuple):
    """A division of this machine among the roles."""

    description: str
    actors: int
    environments: dict[str, dict[str, str]]  # for each role; the user's own settings win


def share(platform: str, cores: int, actors: int | None) -> Sharing:
    """With no actors here, the learner takes what they would have had."""
    chips_actors = 1 if actors is None else actors
    if platform == "gpu":
        return Sharing("one GPU", chips_actors, {"actor": {}, "learner": {}, "evaluator": {}})
    if platform == "tpu" and chips_actors <= 1:
        # A TPU chip serves one process, and self-play needs it most.
        learner = ON_THE_CPU if chips_actors else {}
        return Sharing(
            "a TPU", chips_actors, {"actor": {}, "learner": learner, "evaluator": ON_THE_CPU}
        )
    threads = max(1, cores - 1) if actors == 0 else math.ceil(cores / CORES_PER_LEARNER_THREAD)
    learner = ON_ONE_CORE | {"PJRT_NPROC": str(threads)}
    return Sharing(
        counted(cores, "CPU core"),
        min(cores - threads + 1, MOST_DEFAULT_ACTORS) if actors is None else actors,
        {"actor": ON_ONE_CORE, "evaluator": ON_ONE_CORE, "learner": learner},
    )


def all_for_actors(platform: str, cores: int, actors: int | None) -> Sharing:
    """For a machine that joins a run. One actor uses all of a machine's accelerators."""
    if platform == "cpu":
        actors = actors or max(1, min(cores, memory_limit() // ACTOR_BYTES))
    return share(platform, cores, actors)


class Platform(NamedTuple):
    """What JAX runs on here, and why that is the CPU if an accelerator's plugin is installed."""

    name: str
    trouble: str | None = None


def find_platform() -> Platform:
    """Ask JAX, in a process that lets go of the device again, and only if it has a plugin."""
    has_plugin = metadata.entry_points(group="jax_plugins") or find_spec("jax_plugins")
    if os.environ.get("JAX_PLATFORMS") == "cpu" or not (has_plugin or find_spec("libtpu")):
        return Platform("cpu")
    question = [sys.executable, "-P", "-c", "import jax; print(jax.default_backend())"]
    answer = subprocess.run(question, capture_output=True, text=True, check=False)
    if (name := answer.stdout.strip()) not in ("", "cpu"):
        return Platform(name)
    # JAX logs a plugin's failure with its traceback, whose unindented lines hold the causes.
    causes = re.findall(r"^[\w.]*(?:Error|Exception): (.+)", answer.stderr, re.MULTILINE)
    said = causes or answer.stderr.strip().splitlines()[-1:] or ["it found no device"]
    return Platform("cpu", " ".join(dict.fromkeys(said)))


def leave_accelerators_to_the_roles() -> None:
    """For a user's own process, which may go on to use them. Checking a plan can start JAX."""
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    if find_spec("libtpu"):  # a chip serves one process
        outside.stay_on_the_cpu()
