"""Running the command line as a user does."""

import contextlib
import os
import subprocess
import sys
from pathlib import Path

import psutil

COMMAND = [sys.executable, "-P", "-m", "kosumi"]


def environment():
    return os.environ | {"PYTHONPATH": str(Path(__file__).parents[1])}


def as_users_compile():
    """Leave out the flags with which the tests compile more quickly."""
    return environment() | {"XLA_FLAGS": ""}


def kosumi(*arguments, **options):
    options = {"capture_output": True, "text": True, "timeout": 300, "env": environment()} | options
    return subprocess.run([*COMMAND, *map(str, arguments)], **options)


@contextlib.contextmanager
def training(folder, *arguments, env=None):
    with (folder / "output").open("w") as output:
        process = psutil.Popen(
            [*COMMAND, "train", "--actors=1", *arguments],
            cwd=folder,
            env=env or environment(),
            stdout=output,
            stderr=subprocess.STDOUT,
        )
        try:
            yield process
        finally:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.terminate()
            process.wait(60)
