"""The cores and the memory that this process may use: its machine's, or its cgroup's if less."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

CGROUPS, OWN_CGROUPS = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")


def count_cores() -> int:
    cores = (
        len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    )
    quotas = *_limits("", "cpu.max"), *_limits("cpu", "cpu.cfs_quota_us", "cpu.cfs_period_us")
    return min([cores, *(math.ceil(quota / period) for quota, period in quotas)])


def memory_limit() -> int:
    """Count in bytes."""
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    limits = *_limits("", "memory.max"), *_limits("memory", "memory.limit_in_bytes")
    return min([memory, *(limit for (limit,) in limits)])


def _limits(controller: str, *files: str) -> Iterator[list[int]]:
    """Read the numbers in these files, for this process's cgroup and for each one above it.

    Version 2 has no folder for each controller, so there it is "". No limit is "max", or -1.
    """
    own = Path()
    with suppress(OSError):
        for line in OWN_CGROUPS.read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            if controller in controllers.split(","):
                own = Path(path.lstrip("/"))
    for group in (own, *own.parents):
        with suppress(OSError, ValueError):
            texts = [(CGROUPS / controller / group / file).read_text() for file in files]
            if min(numbers := [int(word) for word in " ".join(texts).split()]) > 0:
                yield numbers
