"""Test positions solved, and nodes a second, by `kosumi uci` and by Stockfish.

    taskset -c 1 python -m benchmarks.speed.alphabeta_tactics POSITIONS.epd

The engines take turns at each position, as a new game, with one thread and their default tables.
Speed is the nodes that an engine reports over the time that python-chess waited for them.
"""

import argparse
import json
import time
from collections import Counter
from contextlib import ExitStack
from pathlib import Path
from typing import cast

import chess
import chess.engine

from benchmarks.learning.alphabeta_match import KOSUMI


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("positions", type=Path)
    parser.add_argument("--stockfish", default="stockfish")
    parser.add_argument("--seconds", type=float, default=1)
    parser.add_argument(
        "--peer-every", type=int, default=1, help="give Stockfish each Nth position"
    )
    arguments = parser.parse_args()
    lines = [line for line in arguments.positions.read_text().splitlines() if line.strip()]
    with ExitStack() as stack:
        engines = {
            name: stack.enter_context(chess.engine.SimpleEngine.popen_uci(command, timeout=300))
            for name, command in {"kosumi": KOSUMI, "stockfish": [arguments.stockfish]}.items()
        }
        totals = {name: Counter[str]() for name in engines}
        for engine in engines.values():
            engine.ping()
        for number, line in enumerate(lines):
            board, operations = chess.Board.from_epd(line)
            best = cast(list[chess.Move], operations["bm"])
            is_shared = number % arguments.peer_every == 0
            for name in engines if is_shared else ["kosumi"]:
                limit, started = chess.engine.Limit(time=arguments.seconds), time.monotonic_ns()
                played = engines[name].play(board, limit, game=number, info=chess.engine.INFO_BASIC)
                waited = time.monotonic_ns() - started
                totals[name].update(positions=1, solved=played.move in best)
                if is_shared:
                    totals[name].update(nodes=played.info["nodes"], nanoseconds=waited)
                if played.move not in best:
                    print(f"{name} misses {operations.get('id', number + 1)}", flush=True)
    for name, total in totals.items():
        speed = round(total.pop("nodes") / total.pop("nanoseconds") * 1e9)
        print(name, json.dumps(dict(total) | {"nodes_a_second": speed}))


if __name__ == "__main__":
    main()
