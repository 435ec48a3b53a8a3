"""Resuming a run, reading its status and verifying it, at a usual length and at ten times that.

The runs are built from recorded games and simulated matches, with the real logs and summaries.
"""

import json
import random
import subprocess
import sys
import tempfile
import time
from itertools import cycle
from pathlib import Path

import psutil

from benchmarks.harness.cluster import Role, free_port, wait_for
from benchmarks.harness.recorded import recorded_games
from infra.run.layout import Run
from infra.run.records import to_shard
from infra.run.standings import Match
from infra.stubs.selfplay_pb2 import GameRecord
from kosumi.runs import planning
from nets.file import NetworkFile
from players.model import Model

SHARDS, SHARD_GAMES, NETWORKS = 300, 20, 50  # somewhat more than `make train` makes


def build(location: str, scale: int, records: list[GameRecord]) -> Run:
    plan = planning.plan(location, "go9", ["learner.first_positions=1000000000000"])
    planning.carry_out(plan)
    run, recipe, rng = plan.run, plan.revision.recipe, random.Random(0)
    games, source = run.ledger(), cycle(records)
    for shard in range(scale * SHARDS):
        batch = [next(source) for _ in range(SHARD_GAMES)]
        for sequence, record in enumerate(batch, shard * SHARD_GAMES + 1):
            record.actor, record.sequence = shard // 30, sequence  # actors come and go
        games.append(to_shard(batch))
    data = NetworkFile(Model(recipe).network.random_weights(0), recipe, 0).to_bytes()
    matches = run.standings()
    for number in range(scale * NETWORKS):
        run.store.create(run.network_name(number), data)
        champions, pairs = matches.totals.champions, tuple(rng.choices(range(4, 9), k=5))
        if number % 2:
            matches.append(Match(number, champions[-1], "gate", 0, pairs, "promoted").payload())
            older = champions[-10:][0]
            matches.append(Match(number, older, "rating", 0, (1, 0, 6, 0, 9), "rated").payload())
        elif number:
            matches.append(Match(number, champions[-1], "gate", 0, pairs, "rejected").payload())
    run.beat("learner", network=scale * NETWORKS - 1, stopped=True)
    return run


def verifying(run: Run) -> dict[str, float]:
    command = [sys.executable, "-m", "kosumi", "verify", run.location]
    started, most = time.monotonic(), 0
    with psutil.Popen(command, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            most = max(most, process.memory_info().rss)
            time.sleep(0.02)
    assert process.returncode == 0
    return {"verify_seconds": time.monotonic() - started, "verify_megabytes": most / 1e6}


def measure(run: Run, log: Path) -> dict[str, float]:
    def status_seconds() -> float:
        started = time.monotonic()
        command = [sys.executable, "-m", "kosumi", "status", run.location]
        subprocess.run(command, check=True, capture_output=True)
        return time.monotonic() - started

    found = {"status_seconds": min(status_seconds() for _ in range(3))} | verifying(run)
    log.unlink(missing_ok=True)
    started = time.monotonic()
    with Role(["learner", run.location, f"--listen=127.0.0.1:{free_port()}"], log) as learner:
        wait_for(lambda: "Starting at step" in log.read_text(), "the learner")
        found["accepting_after"] = time.monotonic() - started
        wait_for(lambda: "The window holds" in log.read_text(), "the window")
        found["reloaded_after"] = time.monotonic() - started
        wait_for(lambda: "learner_actors" in learner.metrics(), "the metrics")
        metrics = learner.metrics()
    return found | {
        "games": run.ledger().totals.games,
        "networks": run.newest_network() + 1,
        "window_positions": metrics["learner_window_positions"],
        "window_megabytes": metrics["learner_window_bytes"] / 1e6,
        "megabytes": metrics["process_resident_memory_bytes"] / 1e6,
    }


def main() -> None:
    records = recorded_games("go9", 100)
    with tempfile.TemporaryDirectory() as folder:
        runs = [build(f"{folder}/{scale}", scale, records) for scale in (1, 10)]
        measure(runs[0], Path(folder, "log"))  # fills the compilation cache
        for run in runs:
            found = measure(run, Path(folder, "log"))
            print(json.dumps({name: round(value, 2) for name, value in found.items()}))


if __name__ == "__main__":
    main()
