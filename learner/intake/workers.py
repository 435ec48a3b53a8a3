"""Turning records into examples, here or, when they come too fast, in processes of their own.

A worker is this module as a program. It ends when its pipe does, and so with the learner.
"""

import logging
import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import NamedTuple

import numpy as np

from board.registry import BUNDLED, GameSettings, game_for
from infra.run.records import from_shard, to_shard
from infra.service.limits import count_cores
from infra.stubs.selfplay_pb2 import GameRecord
from learner.intake.refusals import Cause, Refused
from learner.intake.resignation import cases_of
from learner.intake.validation import WIDTH, Replayed, Validator
from learner.window.examples import Examples, Layout

BUSY_SHARE = 0.4  # of the time. If validation takes more, another worker is started.
BUSY_SECONDS = 3.0  # how long that average remembers
MOST_WORKERS = 16

logger = logging.getLogger(__name__)


class Validated(NamedTuple):
    """What has been made of some records."""

    faults: dict[int, tuple[str, Cause]]  # by a record's place
    examples: list[Examples]  # of the others, for each board
    cases: list[np.ndarray]  # for the threshold of resignation


class ExampleMaker:
    """Compiled boards, and the layouts of what they find. All but the first wait until needed."""

    def __init__(self, boards: Sequence[GameSettings]) -> None:
        self._compiled: dict[str, tuple[Validator, Layout]] = {}
        self._tools(boards[0])

    def validate(
        self, records: Sequence[GameRecord], boards: Sequence[GameSettings], held_out_share: float
    ) -> Validated:
        """A record that is of none of these boards is refused by the first."""
        by_rules, places = {board.sizes.rules: board for board in boards}, defaultdict(list)
        for place, record in enumerate(records):
            places[record.rules if record.rules in by_rules else next(iter(by_rules))].append(place)
        validated = Validated({}, [], [])
        for rules, own in places.items():
            validator, layout = self._tools(by_rules[rules])
            replays = dict(zip(own, validator.replay([records[n] for n in own]), strict=True))
            validated.faults.update(
                {n: r[1:] for n, r in replays.items() if isinstance(r, Refused)}
            )
            if games := [each for each in replays.values() if isinstance(each, Replayed)]:
                validated.examples.append(layout.examples(games, held_out_share))
                validated.cases.extend(cases_of(games))
        return validated

    def _tools(self, board: GameSettings) -> tuple[Validator, Layout]:
        if (rules := board.sizes.rules) not in self._compiled:
            game = game_for(board)
            validator = Validator(game, checks_planes=board.name not in BUNDLED)
            self._compiled[rules] = validator, Layout(game)
        return self._compiled[rules]


class Worker(NamedTuple):
    """A `ExampleMaker` in another process."""

    process: subprocess.Popen[bytes]
    pipe: Connection


class ValidationWorkers:
    """The learner validates games itself until it has workers. Then they share all the games."""

    def __init__(self, boards: Sequence[GameSettings]) -> None:
        self.boards, self._own = boards, ExampleMaker(boards)
        self.workers: list[Worker] = []
        self._starting: Worker | None = None
        self._to_start = min(count_cores() - 1, MOST_WORKERS)
        self._busy, self._noted_at = 0.0, time.monotonic()
        self._lock = threading.Lock()

    def validate_here(self, records: Sequence[GameRecord], held_out_share: float) -> Validated:
        return self._own.validate(records, self.boards, held_out_share)

    def validate(self, records: Sequence[GameRecord], held_out_share: float) -> list[Validated]:
        """Validate the records in runs, in order. Each run's places count from the very first."""
        with self._lock:
            started, found = time.monotonic(), None
            try:
                if self._starting and self._starting.pipe.poll():
                    self._starting.pipe.recv()
                    self.workers, self._starting, self._busy = (
                        [*self.workers, self._starting],
                        None,
                        0,
                    )
                found = self.workers and records and self._share(records, held_out_share)
            except (EOFError, OSError):
                logger.warning("A worker that validates games has died. Going on without workers.")
                self._stop_workers()
            found = found or [self.validate_here(records, held_out_share)]
            self._note_work(started)
            return found

    def start_worker(self) -> None:
        ours, theirs = multiprocessing.Pipe()
        with theirs:
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__, str(theirs.fileno())],
                stdin=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                env=os.environ | {"JAX_PLATFORMS": "cpu", "PJRT_NPROC": "1"},
            )
        ours.send(self.boards)
        self._starting, self._to_start = Worker(process, ours), self._to_start - 1
        logger.info(
            "Games come fast, so worker %d starts, to validate them.", len(self.workers) + 1
        )

    def close(self) -> None:
        with self._lock:
            self._stop_workers()

    def _share(self, records: Sequence[GameRecord], held_out_share: float) -> list[Validated]:
        each = WIDTH * -(-len(records) // (WIDTH * len(self.workers)))
        shares = list(zip(self.workers, range(0, len(records), each), strict=False))
        for worker, start in shares:
            worker.pipe.send((to_shard(records[start : start + each]), self.boards, held_out_share))
        found = [(worker.pipe.recv(), start) for worker, start in shares]
        return [
            Validated({start + place: fault for place, fault in faults.items()}, *rest)
            for (faults, *rest), start in found
        ]

    def _note_work(self, started: float) -> None:
        now = time.monotonic()
        elapsed, self._noted_at = now - self._noted_at, now
        weight = min(elapsed / BUSY_SECONDS, 1 / 3)  # so that one slow shard starts no worker
        self._busy += weight * ((now - started) / elapsed - self._busy)
        if self._busy > BUSY_SHARE and self._to_start > 0 and not self._starting:
            self.start_worker()

    def _stop_workers(self) -> None:
        for worker in filter(None, [*self.workers, self._starting]):
            worker.process.kill()
            worker.process.wait()
            worker.pipe.close()
        self.workers, self._starting, self._to_start = [], None, 0


def work(pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the learner still has its last games to store
    with suppress(EOFError, OSError):
        maker = ExampleMaker(pipe.recv())
        pipe.send("ready")
        while True:
            payload, *terms = pipe.recv()
            pipe.send(tuple(maker.validate(from_shard(payload), *terms)))


if __name__ == "__main__":
    work(Connection(int(sys.argv[1])))
