"""Kosumi's optional dependencies, and how to install those that are missing."""

import shlex
import sys
from importlib.util import find_spec

from board.errors import GameError

EXTRAS = {
    "chess": {"chess": "chess>=2", "numba": "numba>=0.68"},
    "onnx": {"jax2onnx": "jax2onnx>=0.17"},
    "pgx": {"pgx": "pgx>=2.6"},
    "s3": {"obstore": "obstore>=0.12"},
    "tensorboard": {"tensorboardX": "tensorboardX>=2.6"},
}
"""The modules of each extra in pyproject.toml, and the requirement that installs each."""


def require(extra: str) -> None:
    """The command names the dependencies, as the name `kosumi` on a public index is not ours."""
    missing = {module: each for module, each in EXTRAS[extra].items() if not find_spec(module)}
    if missing:
        command = shlex.join([sys.executable, "-m", "pip", "install", *missing.values()])
        raise GameError(f"That needs {' and '.join(missing)}. Run: {command}")
