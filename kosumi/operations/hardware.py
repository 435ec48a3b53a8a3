"""How the roles of `kosumi train` share one machine."""

import math
import os
import re
import subprocess
import sys
from importlib import metadata
from importlib.util import find_spec
from typing import NamedTuple

from board import outside
from infra.text import counted

CORES_PER_LEARNER_THREAD = 3  # training is about a third of the arithmetic
MOST_DEFAULT_ACTORS, MOST_ACTORS = 32, 1024


class Sharing(NamedTuple):
    """A division of this machine among the roles."""

    description: str
    actors: int
    environments: dict[str, dict[str, str]]  # for each role; the user's own settings win


def share(platform: str, cores: int, actors: int | None) -> Sharing:
    if platform == "gpu":
        return Sharing("one GPU", actors or 1, {"actor": {}, "learner": {}, "evaluator": {}})
    threads = math.ceil(cores / CORES_PER_LEARNER_THREAD)
    if platform == "tpu" and actors in (None, 1):
        # A TPU chip serves one process, and self-play needs it most.
        on_cpu = {"JAX_PLATFORMS": "cpu"}
        return Sharing("a TPU", 1, {"actor": {}, "learner": on_cpu, "evaluator": on_cpu})
    # Processes of one thread each get more out of a core than threads of one process.
    single = {"JAX_PLATFORMS": "cpu", "PJRT_NPROC": "1"}
    return Sharing(
        counted(cores, "CPU core"),
        actors or min(cores - threads + 1, MOST_DEFAULT_ACTORS),
        {"actor": single, "evaluator": single, "learner": single | {"PJRT_NPROC": str(threads)}},
    )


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
