"""Watching a run from outside: when its games arrive, and what each role takes."""

import contextlib
import math
import time
from itertools import pairwise

import psutil

from infra.run.layout import Run

ROLES = "learner", "actor", "evaluator"


class Watch:
    """What has been seen of `kosumi train`, which has just started as this process."""

    def __init__(self, run: Run, pid: int) -> None:
        self._run, self._parent = run, psutil.Process(pid)
        self._arrivals, self._most_bytes = [time.monotonic()], 0
        self._promoted_at: float | None = None
        self._shards = 1  # the learner's first has no games
        self._seconds: dict[int, tuple[str, float]] = {}  # each process's role, and its CPU time

    def look(self) -> None:
        if self._promoted_at is None and self._run.standings().totals.champion:
            self._promoted_at = time.monotonic()
        if (shards := len(self._run.games.numbers())) > self._shards:
            self._shards = shards
            self._arrivals.append(time.monotonic())
        with contextlib.suppress(psutil.NoSuchProcess):
            family = self._parent, *self._parent.children()
            self._most_bytes = max(self._most_bytes, sum(p.memory_info().rss for p in family))
            for process in family:
                role = next((word for word in process.cmdline() if word in ROLES), "train")
                self._seconds[process.pid] = role, sum(process.cpu_times()[:2])

    def to_json(self) -> dict[str, float]:
        first, *pauses = (b - a for a, b in pairwise([*self._arrivals, time.monotonic()]))
        total = sum(seconds for _, seconds in self._seconds.values())
        return {
            f"{role}_cpu": round(sum(s for r, s in self._seconds.values() if r == role) / total, 3)
            for role in ROLES
        } | {
            "first_game": round(first, 1),
            "first_promotion": round((self._promoted_at or math.inf) - self._arrivals[0], 1),
            "longest_pause": round(max(pauses, default=0), 1),
            "megabytes": round(self._most_bytes / 1e6),
        }
