"""A `ResNet`'s stem and blocks for one position, which stays in the CPU's cache all the way.

The stem, the residual stream and the pooling are float32. Only what goes into a block's convolution
is rounded to bytes, in steps that fit that position's largest activation. So nothing is calibrated,
nothing is clipped, and no position's result depends on the others in its batch.
"""

import math
from typing import Any, Generic, NamedTuple, TypeVar

from llvmlite import ir

from nets.cpu.calls import begin
from nets.cpu.code import BYTE, FLOAT, INTEGER, POINTER, Code, Value, View, word, zeros
from nets.cpu.convolution import Layer, convolution, copy_points, vectors_in_tile
from nets.cpu.processors import Processor
from nets.resnet import POOLING_PERIOD

SMALLEST_RANGE = 1e-30  # so that a layer of zeros is not divided by

Part = TypeVar("Part")


class TowerWeights(NamedTuple, Generic[Part]):
    """A tower's weights as its code reads them. `Tower.layout` has the shapes."""

    in_bytes: Part  # 0 to use `floats`, and not `words`
    stem: Part
    floats: Part
    words: Part  # of four signed bytes each
    scales: Part  # what a weight of 1 stands for: a row of ones, and then one for each layer
    biases: Part  # the stem's, and then each layer's
    pooling: Part


class Tower(NamedTuple):
    """All that a tower's code depends on."""

    processor: Processor
    height: int
    width: int
    planes: int
    blocks: int
    channels: int
    pools: bool
    normalises: bool  # and so adds each block to the ReLU of the last

    @property
    def inputs(self) -> int:
        """Count the channels that a convolution reads."""
        return self.channels + -self.channels % 8

    @property
    def outputs(self) -> int:
        """Count those that it writes."""
        return self.processor.padded(self.channels)

    @property
    def layout(self) -> TowerWeights[tuple[int, ...]]:
        layers, outputs = 2 * self.blocks, self.outputs
        return TowerWeights(
            in_bytes=(1,),
            stem=(3, 3, self.planes, outputs),
            floats=(layers, 3, 3, self.inputs, outputs),
            words=(layers, 3, 3, self.inputs // 4, outputs),
            scales=(1 + layers, outputs),
            biases=(1 + layers, outputs),
            pooling=(1 + self.blocks // POOLING_PERIOD, 2, outputs, outputs),
        )

    @property
    def scratch(self) -> list[int]:
        """Count the floats of the planes, of the activations, of a layer, a scale and a bias."""
        bordered, points = (self.height + 2) * (self.width + 2), self.height * self.width
        return [bordered * self.planes, *(n * self.outputs for n in (bordered, points, 1, 1))]

    def layer(self, in_bytes: bool) -> Layer:
        words, stride = (each // (4 if in_bytes else 1) for each in (self.inputs, self.outputs))
        return Layer(self.height, self.width, words, stride, self.outputs, in_bytes)


def position(module: Any, tower: Tower) -> Value:
    """Write the function that a `Kernel` needs, for one position of a batch.

    Its buffers are the planes, each of the `TowerWeights`, and the two results: the ReLU of the
    last block, and the mean and maximum of that.
    """
    board, outputs, layout = (tower.height, tower.width), tower.outputs, tower.layout
    code, buffers, number, scratch = begin(module, len(layout) + 3, tower.scratch)
    planes = code.array(buffers[0], FLOAT, 1, *board, tower.planes).at(number).origin
    stream = code.array(buffers[-2], FLOAT, 1, *board, outputs).at(number).origin
    pooled = code.array(buffers[-1], FLOAT, 1, 2, outputs).at(number).origin
    weights: TowerWeights[View] = TowerWeights._make(
        code.array(each, FLOAT, *shape) for each, shape in zip(buffers[1:-2], layout, strict=True)
    )
    bordered, active, middle, scale, bias = scratch
    pool = _pooling(module, tower)

    def blocks(in_bytes: bool) -> None:
        layer, kernels = tower.layer(in_bytes), weights.words if in_bytes else weights.floats
        first = convolution(module, f"first_{in_bytes}", tower.processor, layer)
        layer = layer._replace(onto="relu" if tower.normalises else "output")
        second = convolution(module, f"second_{in_bytes}", tower.processor, layer)
        activate = activation(module, tower, in_bytes)

        def convolve(function: Value, index: Value, source: Value, *rest: Value) -> None:
            scales = weights.scales.at(1).at(index) if in_bytes else weights.scales
            code.call(activate, [source, scales.origin, active, scale])
            code.call(function, [active, kernels.at(index).origin, scale, *rest])

        with code.loop(tower.blocks) as block:
            index, biases = code.add(block, block), weights.biases.at(1)
            code.array(bias, FLOAT, outputs).write(biases.at(index).read(outputs))
            if tower.pools:
                place = code.urem(block, period := word(POOLING_PERIOD))
                with code.if_then(code.icmp_signed("==", place, word(1))):
                    code.call(pool, [stream, pooled])
                    _add_dense(tower, weights.pooling.at(code.udiv(block, period)), pooled, bias)
            convolve(first, index, stream, bias, middle)
            index = code.add(index, word(1))
            convolve(second, index, middle, biases.at(index).origin, stream)

    source = code.array(planes, FLOAT, *board, tower.planes)
    target = code.array(bordered, FLOAT, tower.height + 2, tower.width + 2, tower.planes).at(1, 1)
    copy_points(source, target, *board, tower.planes)
    layer = Layer(*board, tower.planes, tower.planes, outputs, in_bytes=False)
    parts = [each.origin for each in (weights.stem, weights.scales, weights.biases)]
    code.call(convolution(module, "stem", tower.processor, layer), [bordered, *parts, stream])
    with code.if_else(code.fcmp_ordered("!=", weights.in_bytes.read(), FLOAT(0))) as branches:
        for branch, in_bytes in zip(branches, (True, False), strict=True):
            with branch:
                blocks(in_bytes)
    features = code.array(stream, FLOAT, 1)
    with code.loop(math.prod(board) * outputs, step=(chunk := _chunk(tower))) as index:
        features.at(index).write(code.relu(features.at(index).read(chunk)))
    code.call(pool, [stream, pooled])
    code.ret_void()
    return code.function


def activation(module: Any, tower: Tower, in_bytes: bool) -> Value:
    """Write `function(layer, scales, bordered, scale)`, which readies a convolution's input.

    The layer's ReLU goes inside the border. `scale` gets `scales` times what 1 stands for there.
    """
    code, chunk = Code(module, f"activation_{in_bytes}", [POINTER] * 4), _chunk(tower)
    height, width, outputs = tower.height, tower.width, tower.outputs
    source = code.array(code.arguments[0], FLOAT, height, width, outputs)
    target = code.array(code.arguments[2], BYTE if in_bytes else FLOAT, 1, width + 2, outputs)
    step = FLOAT(1)
    if in_bytes:
        highest = code.variable(code.spread(FLOAT(SMALLEST_RANGE), chunk))
        with code.loop(height * width * outputs, step=chunk) as index:
            highest.write(code.larger(highest.read(), source.at(0, 0, index).read(chunk)))
        bits = code.bitcast(highest.read(), integers := ir.VectorType(INTEGER, chunk))
        top = code.outside(f"llvm.vector.reduce.smax.v{chunk}i32", INTEGER, bits)
        step = code.fdiv(code.bitcast(top, FLOAT), FLOAT(tower.processor.largest_activation))
        factor, half = (
            code.spread(each, chunk) for each in (code.fdiv(FLOAT(1), step), FLOAT(0.5))
        )
    with (
        code.loop(height) as row,
        code.loop(width) as column,
        code.loop(outputs, step=chunk) as first,
    ):
        values = code.relu(source.at(row, column, first).read(chunk))
        if in_bytes:
            rounded = code.fptosi(code.multiply_add(values, factor, half), integers)
            values = code.trunc(rounded, ir.VectorType(BYTE, chunk))
        target.at(1, 1).at(row, column, first).write(values)
    scales, scale = (code.array(each, FLOAT, outputs) for each in code.arguments[1::2])
    with code.loop(outputs, step=chunk) as first:
        scale.at(first).write(code.fmul(scales.at(first).read(chunk), code.spread(step, chunk)))
    code.ret_void()
    return code.function


def _pooling(module: Any, tower: Tower) -> Value:
    """Write `function(layer, pooled)`, for the mean and the maximum of each channel's ReLU."""
    code, chunk, points = Code(module, "pool", [POINTER] * 2), _chunk(tower), math.prod(tower[1:3])
    source, pooled = (code.array(each, FLOAT, 1, tower.outputs) for each in code.arguments)
    with code.loop(tower.outputs, step=chunk) as first:
        total, highest = (code.variable(zeros(FLOAT, chunk)) for _ in range(2))
        with code.loop(points) as point:
            values = code.relu(source.at(point, first).read(chunk))
            total.write(code.fadd(total.read(), values))
            highest.write(code.larger(highest.read(), values))
        pooled.at(0, first).write(code.fmul(total.read(), code.spread(FLOAT(1 / points), chunk)))
        pooled.at(1, first).write(highest.read())
    code.ret_void()
    return code.function


def _add_dense(tower: Tower, matrix: View, pooled: Value, bias: Value) -> None:
    code, chunk = matrix.code, _chunk(tower)
    inputs, totals = (code.array(each, FLOAT, 1) for each in (pooled, bias))
    with code.loop(tower.outputs, step=chunk) as first, code.loop(2 * tower.outputs) as index:
        factor, row = code.spread(inputs.at(index).read(), chunk), matrix.at(0, 0, index, first)
        total = totals.at(first)
        total.write(code.multiply_add(factor, row.read(chunk), total.read(chunk)))


def _chunk(tower: Tower) -> int:
    """Say how many channels the passes between convolutions take at a time."""
    return tower.processor.lanes * vectors_in_tile(tower.processor, tower.outputs)
