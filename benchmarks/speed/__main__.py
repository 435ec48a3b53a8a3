"""`make bench`: Kosumi's speed as ratios to pgx, mctx, XLA and ONNX Runtime, on one core.

The last line is a JSON object of the ratios. Name some of them as arguments to measure only those.
"""

import json
import os
import sys
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

BATCH = 64
BOARD_BATCHES = (16, 64, 256)  # each board is credited with its best


def main(wanted: list[str]) -> None:
    os.environ["PJRT_NPROC"] = "1"
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    # JAX sizes its thread pools when it starts, so it is imported after the core is chosen.
    import jax

    from benchmarks.harness.timing import Timed, mean_rates
    from benchmarks.speed import batched_search, go_board, kernels, onnx_tower
    from nets.cpu import processors

    def report(name: str, workloads: Mapping[str, Timed], turns: int) -> dict[str, float]:
        rates = mean_rates(workloads, turns)
        for who, rate in rates.items():
            seconds = workloads[who].compile_seconds
            compiled = f"   compiled in {seconds:.1f} s" if seconds else ""
            print(f"{name:10} {who:18} {rate:10,.0f} a second{compiled}", flush=True)
        return rates

    def board(name: str, size: int) -> float:
        boards = {"kosumi": go_board.kosumi_board, "pgx": go_board.pgx_board}
        workloads = {
            f"{who}, batch {batch}": make(size, batch)
            for who, make in boards.items()
            for batch in BOARD_BATCHES
            if (who, size, batch) != ("pgx", 19, 256)  # no faster, and two minutes a turn
        }
        rates = report(name, workloads, turns=12 if size == 9 else 2)
        ours, theirs = (max(r for n, r in rates.items() if n.startswith(who)) for who in boards)
        return ours / theirs

    def fed(name: str, simulations: int) -> float:
        network = batched_search.small_network()
        ours = batched_search.kosumi_search(network, simulations, BATCH)
        workloads = {"kosumi": ours, "bare network": batched_search.bare_network(BATCH)}
        rates = report(name, workloads, turns={16: 120, 200: 20, 800: 8}[simulations])
        peer = {"pgx + mctx": batched_search.mctx_search(network, simulations, BATCH)}
        report(name, peer, turns={16: 10, 200: 1, 800: 1}[simulations])
        return rates["kosumi"] / rates["bare network"]

    def free(name: str, simulations: int) -> float:
        searches = {
            "kosumi": batched_search.kosumi_search,
            "pgx + mctx": batched_search.mctx_search,
        }
        workloads = {
            who: make(batched_search.free_network, simulations, BATCH)
            for who, make in searches.items()
        }
        rates = report(name, workloads, turns={16: 40, 200: 10}[simulations])
        return rates["kosumi"] / rates["pgx + mctx"]

    def against_xla(name: str, work: Callable[[bool], Timed], turns: int) -> float:
        rates = report(name, {"kernels": work(True), "XLA": work(False)}, turns)
        return rates["kernels"] / rates["XLA"]

    def against_onnx(name: str) -> float:
        workloads = {"kernels": kernels.network(True, 9), "ONNX Runtime": onnx_tower.tower(9)}
        rates = report(name, workloads, turns=40)
        return rates["kernels"] / rates["ONNX Runtime"]

    def small(name: str) -> float:
        workloads = {
            "self-play": kernels.selfplay(True, kernels.SMALL),
            "bare network": kernels.network(True, 9, kernels.SMALL),
        }
        rates = report(name, workloads, turns=40)
        return rates["self-play"] / rates["bare network"]

    def groups(name: str, size: int) -> float:
        workloads = {
            "group pooling": kernels.network(True, size, group_pooling=True),
            "without": kernels.network(True, size),
        }
        rates = report(name, workloads, turns=40)
        return rates["group pooling"] / rates["without"]

    def on_both_boards(name: str, work: Callable[..., Timed], turns: int) -> dict[str, Any]:
        return {
            f"{name}_{size}": partial(against_xla, work=partial(work, size=size), turns=turns)
            for size in (9, 19)
        }

    measures: dict[str, Callable[[str], float]] = {
        **{f"board_{size}": partial(board, size=size) for size in (9, 19)},
        **{f"fed_{count}": partial(fed, simulations=count) for count in (16, 200, 800)},
        **{f"free_{count}": partial(free, simulations=count) for count in (16, 200)},
        **on_both_boards("net", kernels.network, turns=20),
        **{f"groups_{size}": partial(groups, size=size) for size in (9, 19)},
        "net_ort": against_onnx,
        "selfplay_9": partial(against_xla, work=kernels.selfplay, turns=40),
        "small_9": small,
        **on_both_boards("single", kernels.single_search, turns=3),
        **on_both_boards("train", kernels.training, turns=20),
    }
    if unknown := [name for name in wanted if name not in measures]:
        sys.exit(f"No ratio is called {unknown[0]}. Choose from {', '.join(measures)}.")
    found = "".join(f", with {each.name}" for each in processors.available()[:1])
    print(f"jax {jax.__version__} on {jax.devices()[0].device_kind}{found}", flush=True)
    print(json.dumps({name: round(measures[name](name), 3) for name in wanted or measures}))


if __name__ == "__main__":
    main(sys.argv[1:])
