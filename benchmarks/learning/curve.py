"""A timed run from zero, on a clock that is the same for fast and slow machines.

    python -m benchmarks.learning.curve runs/timed 2 5 15 60 [--recipe NAME] [--set K=V]...

It names the run's champion after each number of standard minutes: those of cores that evaluate a
bare 3x32 network 7,700 times a second. It also says how long the run waited for games, in seconds
on the clock, the most memory that its processes held together, and each role's share of their CPU
time.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time

from benchmarks.harness.watch import Watch
from infra.run.layout import Run

STANDARD_RATE = 7700
RATE_PROGRAM = """
import os
if hasattr(os, "sched_setaffinity"):
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
from benchmarks.speed.batched_search import bare_network
network = bare_network(64)
print(max(done / seconds for done, seconds in map(network.run_for, [2] * 5)))
"""
WATCH_SECONDS = 0.5


def bare_rate() -> float:
    """Take the best of several timings on one core, so that a slow moment buys no extra time."""
    command, one_thread = [sys.executable, "-c", RATE_PROGRAM], os.environ | {"PJRT_NPROC": "1"}
    return float(subprocess.run(command, env=one_thread, capture_output=True, check=True).stdout)


def train(run: str, minutes: list[float], options: list[str]) -> None:
    """Start-up, compiling with an empty cache, and the gate are all on the clock."""
    scale = STANDARD_RATE / (rate := bare_rate())
    print(json.dumps({"bare_rate": round(rate), "clock_minutes": round(scale * max(minutes), 2)}))
    command = [sys.executable, "-m", "kosumi", "train", run, *options]
    with tempfile.TemporaryDirectory() as cache:
        started, cold = time.monotonic(), os.environ | {"XDG_CACHE_HOME": cache}
        with subprocess.Popen(command, env=cold, stdout=subprocess.DEVNULL) as process:
            try:
                watch = Watch(Run(run), process.pid)
                for due in sorted(minutes):
                    while (now := time.monotonic()) < (end := started + 60 * scale * due):
                        keep_running(process, min(end, now + WATCH_SECONDS))
                        watch.look()
                    player = f"{run}@{Run(run).standings().totals.champion}"
                    found = {"minutes": due, "player": player, **watch.to_json()}
                    print(json.dumps(found), flush=True)
            finally:
                process.terminate()


def keep_running(process: subprocess.Popen[bytes], deadline: float) -> None:
    try:
        sys.exit(f"Training ended early: status {process.wait(deadline - time.monotonic())}.")
    except subprocess.TimeoutExpired:
        return


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run")
    parser.add_argument("minutes", nargs="+", type=float)
    asked, options = parser.parse_known_args()
    if Run(asked.run).exists():
        parser.error(f"{asked.run} has begun already. Name a new run.")
    train(asked.run, asked.minutes, options)


if __name__ == "__main__":
    main()
