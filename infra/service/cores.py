"""How many cores this process may use."""

import contextlib
import math
import os
from pathlib import Path

CPU_QUOTA_FILE = Path("/sys/fs/cgroup/cpu.max")


def count_cores() -> int:
    cores = (
        len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    )
    with contextlib.suppress(OSError, ValueError):  # a container's limit, if there is one
        quota, period = map(int, CPU_QUOTA_FILE.read_text().split())
        cores = min(cores, math.ceil(quota / period))
    return cores
