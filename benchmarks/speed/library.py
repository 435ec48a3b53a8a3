"""`evaluate_many` on 10,000 positions, as a share of the rate of the bare network in float32.

    python -m benchmarks.speed.library [POSITIONS]

The positions end 500 random games, of up to three quarters as many moves as the board has points.
Each is given as a list of moves and as a `Position`, over and over: nothing is cached.
"""

import contextlib
import json
import os
import random
import sys
import tempfile
import time
from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path

os.environ["PJRT_NPROC"] = "1"
if hasattr(os, "sched_setaffinity"):
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})

import jax
import numpy as np
import psutil

import kosumi
from board.go.goban import Goban
from players.names import network_spec

GAMES = 500  # that are made, and then repeated
BATCH, TURN = 64, 1024


def network_on(size: int) -> kosumi.TrainedNetwork:
    """Give the bundled network this board as its own, which is where lists of moves begin."""
    file = network_spec("bundled").file
    with tempfile.TemporaryDirectory() as folder:
        moved = replace(file, recipe=file.recipe.on(f"go-{size}x{size}"))
        (path := Path(folder) / "network.safetensors").write_bytes(moved.to_bytes())
        return kosumi.load_network(path)


def random_games(size: int) -> Iterator[kosumi.Position]:
    rng = random.Random(0)
    for _ in range(GAMES):
        position, moves = kosumi.Position.go(size), rng.randrange(3 * size * size // 4)
        while len(position.moves) < moves:
            board: Goban = position._board
            with contextlib.suppress(kosumi.IllegalMoveError):
                position = position._after(rng.randrange(board.pass_action))
        yield position


def measure(size: int, count: int) -> dict[str, float]:
    """The three take turns, so that a slow spell falls on all of them."""
    net, positions = network_on(size), list(random_games(size))
    bare, planes = jax.jit(net.predict), np.stack([net.planes(p) for p in positions[:BATCH]])

    def bare_network() -> Iterator[object]:
        while True:
            yield from [jax.block_until_ready(bare(net.weights, planes))] * BATCH

    streams = {
        "bare": bare_network(),
        "moves": net.evaluate_many(list(each.moves) for each in cycle(positions)),
        "positions": net.evaluate_many(cycle(positions)),
    }
    seconds, memory = dict.fromkeys(streams, 0.0), []
    for turn in range(turns := 1 + -(-count // TURN)):  # the first compiles
        for name, stream in streams.items():
            started = time.perf_counter()
            deque(islice(stream, TURN if turn and name != "bare" else TURN // 4), maxlen=0)
            seconds[name] += (time.perf_counter() - started) if turn else 0
        memory.append(psutil.Process().memory_info().rss >> 20)
    seconds["bare"] *= 4
    for name, spent in seconds.items():
        print(f"{size}x{size} {name:10} {1000 * spent / TURN / (turns - 1):.3f} ms a position")
    print(f"{size}x{size} MiB after each {TURN}: {memory[1:]}", flush=True)
    return {f"{n}_{size}": round(seconds["bare"] / seconds[n], 2) for n in ("moves", "positions")}


if __name__ == "__main__":
    count = int(sys.argv[1]) if sys.argv[1:] else 10_000
    print(json.dumps(measure(9, count) | measure(19, count)))
