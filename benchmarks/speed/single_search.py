"""Searching one position, beside the bare network at its best batch size, on one core.

    python -m benchmarks.speed.single_search [PLAYER]

Each search starts from an empty tree, at a position of the network's own game. Only distinct new
leaves count: not the root, an empty seat in a batch, or another visit to the end of a game.
"""

import json
import os
import sys
import time

SIMULATIONS, TURNS = 800, 5
BATCHES = 8, 16, 32, 64, 128
MOVES_APART = 6
BARE_SECONDS = 0.04


def main() -> None:
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})  # before JAX counts the cores
    import jax
    import numpy as np

    from players.analyst import Limits
    from players.go.analyst import GoAnalyst
    from players.go.passing import PassPolicy, choose
    from players.model import Model
    from players.names import BUNDLED, network_named

    network = network_named(sys.argv[1] if sys.argv[1:] else BUNDLED)
    analyst, model = GoAnalyst(network, SIMULATIONS, seed=0), Model(network.recipe)
    goban = analyst.arena.under("tromp-taylor").first  # or an ending would be counted as well
    while goban.passes < 2:
        goban = goban.play(choose(analyst, goban, PassPolicy(50)))
    positions = goban.line()[:-2:MOVES_APART]

    weights, rng = jax.device_put(model.playing.prepared(network.weights)), np.random.default_rng(0)
    bare = jax.jit(lambda weights, planes: model.evaluator(weights)(planes))
    planes = [jax.device_put(rng.random((n, *model.game.shape[:3]), np.float32)) for n in BATCHES]
    jax.block_until_ready([bare(weights, each) for each in planes])
    totals = np.zeros((1 + len(BATCHES), 2))  # evaluations and seconds
    for position in positions * TURNS:
        analyst.forget()
        before, started = analyst.search.evaluations, time.perf_counter()
        analyst.analyse(position, Limits(nodes=SIMULATIONS))
        totals[0] += analyst.search.evaluations - before, time.perf_counter() - started
        for total, batch in zip(totals[1:], planes, strict=True):
            count, started = 0, time.perf_counter()
            while (seconds := time.perf_counter() - started) < BARE_SECONDS:
                count += len(jax.block_until_ready(bare(weights, batch))[1])
            total += count, seconds
    search, *rates = (totals[:, 0] / totals[:, 1]).round().tolist()
    found = {"search": search, "bare": dict(zip(BATCHES, rates, strict=True))}
    print(json.dumps(found | {"positions": len(positions), "ratio": round(search / max(rates), 3)}))


if __name__ == "__main__":
    main()
