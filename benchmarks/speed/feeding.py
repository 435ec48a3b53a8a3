"""How well the learner's host keeps its devices fed.

`host` times `Learner.train` for go19-cluster with the devices' work stubbed out, so that what is
left is drawing, loading and bookkeeping. `bucket` runs the real loop, and finds the share of
the time in which it is not training, with a store that answers at once and with a slow one.
"""

import argparse
import json
import os
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from typing import Any
from unittest.mock import patch

import numpy as np

from benchmarks.harness.recorded import recorded_games
from infra.run.layout import Run
from infra.run.records import to_shard
from infra.service.rpc import Address
from infra.store.folder import Store
from kosumi.runs import planning
from learner.intake.server import Server
from learner.learner import Learner
from learner.loop import learn
from learner.training import trainer

ENDLESS = "learner.samples_per_position=1000", "learner.first_positions=1", "learner.window_start=0"
SHARDS, SHARD_GAMES = 48, 64  # which make a window far larger than any cache
DELAY_SECONDS = 0.5


class SlowStore:
    """A store with a bucket's polling, each of whose calls first waits."""

    poll_seconds, delay = 5.0, 0.0

    def __init__(self, store: Store) -> None:
        self._store, self.location = store, store.location

    def __getattr__(self, name: str) -> Any:
        time.sleep(self.delay)
        return getattr(self._store, name)


def host(folder: str, seconds: float) -> dict[str, float]:
    changes = *ENDLESS, "learner.window_games=4000", "learner.publish_steps=1000000000"
    planning.carry_out(plan := planning.plan(folder, "go19-cluster", changes))
    with patch.object(trainer, "block_steps", lambda _: trainer.BLOCK_STEPS):
        learner = Learner(plan.run)
    judged = learner.intake.validators.validate_here(
        recorded_games("go19", 8, lanes=8) * (SHARD_GAMES // 8), 0
    )
    (examples,) = judged.examples
    for _ in range(SHARDS):
        learner.intake.window.put(deepcopy(examples), learner.settings, 0)
    learner.intake.ledger.positions = 10**9
    losses, own = {"total": np.ones(trainer.BLOCK_STEPS)}, learner.trainer
    with patch.multiple(own, update_many=lambda state, *_: (state, losses), _is_one_cpu=False):
        for _ in range(3):
            learner.train()
        first, started = learner.progress.steps, time.perf_counter()
        while (elapsed := time.perf_counter() - started) < seconds:
            assert learner.train()
    return {
        "milliseconds_a_step": round(1000 * elapsed / (learner.progress.steps - first), 2),
        "window_gigabytes": round(learner.intake.window.bytes / 1e9, 1),
    }


def bucket(folder: str, seconds: float) -> dict[str, float]:
    planning.carry_out(plan := planning.plan(folder, "go9", [*ENDLESS, "growth.stages=[]"]))
    games = recorded_games("go9", 64)
    for sequence, game in enumerate(games, start=1):
        game.sequence = sequence
    plan.run.ledger().append(to_shard(games))
    store, stop, steps = SlowStore(plan.run.store), threading.Event(), trainer.Trainer.steps
    spans: list[float] = []

    def timed(*arguments: Any) -> Any:
        started, (state, losses) = time.perf_counter(), steps(*arguments)
        losses["total"].block_until_ready()
        spans.append(time.perf_counter() - started)
        return state, losses

    found, server = {}, Server(Address("127.0.0.1", 0), plan.revision.run_id)
    with patch.object(trainer.Trainer, "steps", timed), server, ThreadPoolExecutor(1) as thread:
        learning = thread.submit(learn, Run(folder, store), server, stop)
        try:
            while plan.run.newest_network() < 2 and not learning.done():
                time.sleep(0.5)
            for name, store.delay in (("at_once", 0), ("slow", DELAY_SECONDS)):
                first, newest = len(spans), plan.run.newest_network()
                time.sleep(seconds)
                found[f"pause_{name}"] = round(1 - sum(spans[first:]) / seconds, 3)
                found[f"candidates_{name}"] = plan.run.newest_network() - newest
        finally:
            store.delay = 0
            stop.set()
        learning.result()
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["host", "bucket"])
    parser.add_argument("--seconds", type=float, default=20)
    arguments = parser.parse_args()
    os.environ["PJRT_NPROC"] = "1"
    with tempfile.TemporaryDirectory() as folder:
        print(
            json.dumps({"host": host, "bucket": bucket}[arguments.what](folder, arguments.seconds))
        )


if __name__ == "__main__":
    main()
