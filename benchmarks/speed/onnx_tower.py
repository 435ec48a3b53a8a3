"""A 7x32 network's convolutions under ONNX Runtime, in 8 bits, on one thread.

The peer has every advantage: no pooling and no heads, scales that are fixed beforehand, and each
ReLU after its block, where it can be fused.
"""

import logging
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper
from onnxruntime import quantization

from benchmarks.harness.timing import Timed
from benchmarks.speed.kernels import BATCH, timed_network


class Calibration(quantization.CalibrationDataReader):  # type: ignore[misc]
    """One batch, from which the scales are fixed."""

    def __init__(self, inputs: dict[str, np.ndarray]) -> None:
        self._batches = iter([inputs])

    def get_next(self) -> dict[str, np.ndarray] | None:
        return next(self._batches, None)


def tower(size: int) -> Timed:
    file = timed_network(False)
    params, blocks = file.weights["params"], file.recipe.network.blocks
    shape = BATCH, params["stem"]["kernel"].shape[2], size, size
    inputs = {"planes": np.random.default_rng(0).integers(2, size=shape).astype(np.float32)}
    arrays = []
    for name, layer in params.items():
        if layer["kernel"].ndim == 4:
            kernel = np.transpose(layer["kernel"], (3, 2, 0, 1))
            arrays.append(numpy_helper.from_array(kernel, f"{name}.kernel"))
            arrays.append(numpy_helper.from_array(np.asarray(layer["bias"]), f"{name}.bias"))
    ends = [
        [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, known)]
        for name, known in (("planes", shape), (f"x{blocks}", [BATCH, None, size, size]))
    ]
    graph = helper.make_graph(list(_nodes(blocks)), "tower", ends[0], ends[1], arrays)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9)

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    with tempfile.TemporaryDirectory() as folder:
        logging.disable(logging.WARNING)  # of preparations that a graph so plain does not need
        quantization.quantize_static(
            model,
            path := Path(folder, "tower.onnx"),
            Calibration(inputs),
            per_channel=True,
            reduce_range=True,
            activation_type=quantization.QuantType.QUInt8,
        )
        logging.disable(logging.NOTSET)
        session = onnxruntime.InferenceSession(path, options)
    return Timed(lambda: len(session.run(None, inputs)[0]))


def _nodes(blocks: int) -> Iterator[Any]:
    def convolution(source: str, name: str) -> Any:
        operands = [source, f"{name}.kernel", f"{name}.bias"]
        return helper.make_node("Conv", operands, [name], pads=[1] * 4)

    yield convolution("planes", "stem")
    yield helper.make_node("Relu", ["stem"], ["x0"])
    for block in range(blocks):
        first, second = f"block{block}_first", f"block{block}_second"
        yield convolution(f"x{block}", first)
        yield helper.make_node("Relu", [first], [f"y{block}"])
        yield convolution(f"y{block}", second)
        yield helper.make_node("Add", [f"x{block}", second], [f"sum{block}"])
        yield helper.make_node("Relu", [f"sum{block}"], [f"x{block + 1}"])
