"""Keeping each call to the device short, as a role hears news and signals only between calls."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

CALL_SECONDS = 1.5
FIRST_ROUNDS = 2
MOST_GROWTH = 8  # from one call to the next
MOST_ROUNDS = 100_000


class Pace:
    """The rounds of search for each call: as many as the last shows to fit in CALL_SECONDS."""

    def __init__(self) -> None:
        self.rounds = FIRST_ROUNDS
        self.calls = 0
        self.fastest_round = math.inf  # in seconds

    @contextmanager
    def call(self, needed: int) -> Iterator[np.int32]:
        """Time a call that will end after about `needed` rounds if it is given more."""
        started = time.monotonic()
        yield np.int32(self.rounds)
        seconds = max(time.monotonic() - started, 1e-6) / min(self.rounds, needed)
        self.calls, self.fastest_round = self.calls + 1, min(self.fastest_round, seconds)
        fitting = int(CALL_SECONDS / seconds)
        self.rounds = max(1, min(fitting, MOST_GROWTH * self.rounds, MOST_ROUNDS))
