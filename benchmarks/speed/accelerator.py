"""`make bench-gpu`: all that is measured on an accelerator, in one command of a quarter of an hour.

`search` is self-play with a 6x96 network beside pgx with mctx and the bare network. `learner` is
`Learner.train` on go9-gpu, where the device's share is the time of its steps alone over the whole.
`train` trains go9-gpu from zero, and rates the result. Each runs in a process of its own.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from typing import Any

import jax

from benchmarks.harness.recorded import recorded_games
from benchmarks.harness.timing import Timed, mean_rates
from benchmarks.speed import batched_search
from benchmarks.speed.feeding import ENDLESS
from kosumi.runs import planning
from learner.learner import Learner

PARTS = "search", "learner", "train"
LANES = {9: 1024, 19: 256}
SIMULATIONS = 32


def search(shrink: int) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for size, lanes in LANES.items():
        network, batch = batched_search.small_network(size, 6, 96), max(1, lanes // shrink)
        workloads = {
            "kosumi": batched_search.kosumi_search(network, SIMULATIONS, batch, size),
            "pgx + mctx": batched_search.mctx_search(network, SIMULATIONS, batch, size),
            "bare network": batched_search.bare_network(batch, network, size),
        }
        rates = mean_rates(workloads, turns=max(1, 10 // shrink))
        ratios = {f"to {peer}": round(rates["kosumi"] / rates[peer], 2) for peer in [*rates][1:]}
        found[f"{size}x{size}"] = {name: round(rate) for name, rate in rates.items()} | ratios
    return found


def learner(shrink: int, assignments: list[str]) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        planning.carry_out(plan := planning.plan(folder, "go9-gpu", [*ENDLESS, *assignments]))
        real, games = Learner(plan.run, threaded=True), recorded_games("go9", 256 // shrink + 1)
        for sequence, game in enumerate(games, start=1):
            game.sequence = sequence
        real.intake.take(games)
        real.reloaded, trainer, size = True, real.trainer, real.settings.batch_size
        block = real.next_block()
        assert block

        def whole() -> int:
            before = real.progress.samples
            real.train()
            return real.progress.samples - before

        def steps_alone() -> int:
            taken = trainer.steps(real.state, block, real.progress.steps, trainer.block_steps)
            real.state, _ = jax.block_until_ready(taken)
            return size * trainer.block_steps

        whole()
        rates = mean_rates({"whole": Timed(whole), "alone": Timed(steps_alone)}, 100 // shrink + 1)
        real.publisher.wait()
    return {
        "samples_a_second": round(rates["whole"]),
        "busy": round(rates["whole"] / rates["alone"], 2),
    }


def train(minutes: float, assignments: list[str]) -> dict[str, Any]:
    run, kosumi = f"runs/go9-gpu-{time.strftime('%m%d-%H%M%S')}", [sys.executable, "-m", "kosumi"]
    options = ["--recipe=go9-gpu", f"--minutes={minutes}", *(f"--set={s}" for s in assignments)]
    subprocess.run([*kosumi, "train", run, *options], check=True, stdout=sys.stderr)
    rating = [*kosumi, "rate", run, "--batched", "--simulations=8", "--games=256", "--json"]
    return json.loads(subprocess.run(rating, check=True, stdout=subprocess.PIPE).stdout)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", choices=PARTS)
    parser.add_argument("--minutes", type=float, default=8)
    parser.add_argument("--shrink", type=int, default=1, help="divides the batches, for a CPU")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    asked = parser.parse_args()
    if asked.part == "train":
        print(json.dumps({"train": train(asked.minutes, asked.set)}))
    elif asked.part:
        found = search(asked.shrink) if asked.part == "search" else learner(asked.shrink, asked.set)
        print(json.dumps({"device": jax.devices()[0].device_kind, asked.part: found}))
    for part in () if asked.part else PARTS:
        subprocess.run(
            [sys.executable, "-m", __spec__.name, *sys.argv[1:], f"--part={part}"], check=True
        )


if __name__ == "__main__":
    main()
