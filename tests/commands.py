"""Running the command line as a user does."""

import os
import subprocess
import sys
from pathlib import Path

COMMAND = [sys.executable, "-P", "-m", "kosumi"]


def environment():
    return os.environ | {"PYTHONPATH": str(Path(__file__).parents[1])}


def kosumi(*arguments, **options):
    options = {"capture_output": True, "text": True, "timeout": 300, "env": environment()} | options
    return subprocess.run([*COMMAND, *map(str, arguments)], **options)
