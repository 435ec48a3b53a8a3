"""The positions that two actors on two cores make, against one alone, with a real learner.

They take turns: both, the first, both, the second. So a slow spell falls on either side alike.
The learner validates and stores on the same two cores, and does not train.
"""

import argparse
import json
import os
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from benchmarks.harness.cluster import Role, free_port, wait_for
from benchmarks.speed.intake import NO_TRAINING


def positions(actor: Role) -> float:
    metrics = actor.metrics()
    return metrics.get("actor_positions_total", 0) + metrics.get("actor_unfinished_positions", 0)


def rate(playing: list[Role], actors: list[Role], seconds: float) -> np.ndarray:
    """Return the positions that are made each second, and the cores that the actors get."""

    def totals() -> np.ndarray:
        used = [sum(actor.process.cpu_times()[:2]) for actor in playing]
        return np.array([sum(map(positions, playing)), sum(used)])

    for actor in actors:
        (actor.process.resume if actor in playing else actor.process.suspend)()
    time.sleep(0.3)
    before, started = totals(), time.monotonic()
    time.sleep(seconds)
    return (totals() - before) / (time.monotonic() - started)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=8)
    parser.add_argument("--seconds", type=float, default=3)
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    arguments = parser.parse_args()
    os.sched_setaffinity(0, cores := sorted(os.sched_getaffinity(0))[:2])
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        run, log, address = f"{folder}/run", Path(folder, "log"), f"127.0.0.1:{free_port()}"
        learner = ["learner", run, f"--listen={address}"]
        learner += [f"--set={assignment}" for assignment in (NO_TRAINING, *arguments.set)]
        stack.enter_context(Role(learner, log))
        actor = ["actor", run, f"--learner={address}"]
        actors = [stack.enter_context(Role(actor, log, core)) for core in cores]
        wait_for(lambda: min(map(positions, actors)) > 1000, "the actors", pause=1)
        turns = [actors, actors[:1], actors, actors[1:]] * arguments.turns
        rates = np.array([rate(playing, actors, arguments.seconds) for playing in turns])
    (two, two_cores), (one, one_core) = rates[::2].mean(axis=0), rates[1::2].mean(axis=0)
    found = {"one": one, "two": two, "ratio": two / one, "core_ratio": two_cores / one_core}
    print(json.dumps({name: round(value, 3) for name, value in found.items()}))


if __name__ == "__main__":
    main()
