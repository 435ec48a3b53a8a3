"""A whole training step of a 7x48 network on 19x19, beside PyTorch's pass through the bare tower.

    taskset -c 0 python -m benchmarks.speed.torch_tower

PyTorch is no dependency of Kosumi, so install it first. Its side has no heads, pooling, loss or
optimiser, and the faster of float32 and bfloat16 counts.
"""

import importlib
import json
import os
from typing import Any

from benchmarks.harness.timing import Timed, mean_rates

BLOCKS, CHANNELS, SIZE, PLANES, BATCH = 7, 48, 19, 16, 64


def bare_tower(torch: Any, dtype: Any) -> Timed:
    form = {"dtype": dtype, "memory_format": torch.channels_last}
    stem, *layers = (
        torch.nn.Conv2d(inputs, CHANNELS, 3, padding=1).to(**form)
        for inputs in [PLANES, *[CHANNELS] * (2 * BLOCKS)]
    )
    planes = torch.rand(BATCH, PLANES, SIZE, SIZE).to(**form)

    def forward_and_back() -> int:
        x = stem(planes)
        for first, second in zip(layers[::2], layers[1::2], strict=True):
            x = x + second(first(x.relu()).relu())
        x.relu().sum().backward()
        return BATCH

    forward_and_back()
    return Timed(forward_and_back)


def main() -> None:
    os.environ["PJRT_NPROC"] = "1"
    from benchmarks.speed import kernels  # only now, as JAX sizes its thread pool when it starts

    torch = importlib.import_module("torch")
    torch.set_num_threads(1)
    size = f"network.blocks={BLOCKS}", f"network.channels={CHANNELS}", f"learner.batch_size={BATCH}"
    workloads = {str(each): bare_tower(torch, each) for each in (torch.float32, torch.bfloat16)}
    rates = mean_rates({"kosumi": kernels.training(True, SIZE, size), **workloads}, turns=10)
    ratio = rates["kosumi"] / max(rates[name] for name in workloads)
    print(
        json.dumps({name: round(rate) for name, rate in rates.items()} | {"ratio": round(ratio, 2)})
    )


if __name__ == "__main__":
    main()
