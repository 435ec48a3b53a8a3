"""A `ResNet`'s stem and blocks for one position, which stays in the CPU's cache all the way.

The stem, the residual stream and the pooling are float32. Only what goes into a block's convolution
is rounded to bytes, in steps that fit that position's largest activation. So nothing is calibrated,
nothing is clipped, and no position's result depends on the others in its batch.
"""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Generic, NamedTuple, TypeVar

from llvmlite import ir

from nets.cpu.calls import begin
from nets.cpu.code import BYTE, FLOAT, INTEGER, POINTER, Code, Value, View, word, zeros
from nets.cpu.convolution import GRADIENT_RUN, Layer, convolution, copy_points, vectors_in_tile
from nets.cpu.group_pooling import GroupPooling
from nets.cpu.processors import Processor
from nets.cpu.sets import row_length
from nets.go.groups import PARTITIONS
from nets.resnet import global_pooling_blocks, group_pooling_blocks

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
    group_pooling: Part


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
    pools_groups: bool = False
    majority_groups: bool = False
    trains: bool = False  # and so keeps what the backward pass needs

    @property
    def inputs(self) -> int:
        """Count the channels that a convolution reads."""
        return self.channels + -self.channels % 8

    @property
    def outputs(self) -> int:
        """Count those that it writes."""
        return self.processor.padded(self.channels)

    @property
    def chunk(self) -> int:
        """Count those that the passes between convolutions take at a time."""
        return self.processor.lanes * vectors_in_tile(self.processor, self.outputs)

    @property
    def bordered_points(self) -> int:
        """A few more follow the border, as the kernel's gradient reads on to a whole word."""
        return (self.height + 2) * (self.width + 2) + 4 * GRADIENT_RUN

    @property
    def pooling_blocks(self) -> range:
        return global_pooling_blocks(self.blocks if self.pools else 0)

    @property
    def group_blocks(self) -> range:
        return group_pooling_blocks(self.blocks if self.pools_groups else 0)

    @property
    def groups(self) -> GroupPooling:
        """A tower without group pooling has the same buffers, for a board of no points."""
        points = self.height * self.width if self.group_blocks else 0
        return GroupPooling(self.processor, points, self.outputs)

    @property
    def sets_shape(self) -> tuple[int, int]:
        return PARTITIONS, row_length(self.groups.points)

    @property
    def stem(self) -> Layer:
        return Layer(self.height, self.width, self.planes, self.planes, self.outputs, False)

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
            pooling=(max(1, len(self.pooling_blocks)), 2, outputs, outputs),
            group_pooling=(max(1, len(self.group_blocks)), PARTITIONS, outputs, outputs),
        )

    @property
    def scratch(self) -> list[int]:
        """Count the floats of the planes, activations, a layer, scale, bias, sums and products."""
        bordered, points = self.bordered_points, self.height * self.width
        rows = [n * self.outputs for n in (bordered, points, 1, 1)]
        return [bordered * self.planes, *rows, *[math.prod(self.groups.sums_shape)] * 2]

    def layer(self, in_bytes: bool) -> Layer:
        words, stride = (each // (4 if in_bytes else 1) for each in (self.inputs, self.outputs))
        return Layer(self.height, self.width, words, stride, self.outputs, in_bytes)

    def results(self, batch: int) -> list[tuple[int, ...]]:
        """Give the shapes of the last block's ReLU, and of its mean, maximum and largest's place.

        Training keeps those three of each block that pools, with the last block's at the end. It
        also keeps each layer's input in bytes, the last ReLU likewise, the step of each, and the
        scaled sums of each block that pools groups.
        """
        features = batch, self.height, self.width, self.outputs
        if not self.trains:
            return [features, (batch, 1, 2, self.outputs)]
        pooled, layers = (batch, self.layout.pooling[0] + 1, 3, self.outputs), 2 * self.blocks + 1
        activations = batch, layers, self.bordered_points * self.outputs
        sums = batch, self.layout.group_pooling[0], *self.groups.sums_shape
        return [features, pooled, activations, (batch, layers), sums]


@contextmanager
def if_among(code: Code, block: Value, blocks: range) -> Iterator[Value]:
    """The code in this `with` runs only for one of these blocks, and is given its place in them."""
    past = code.sub(block, word(blocks.start))
    slot = code.udiv(past, word(blocks.step))
    is_step = code.icmp_signed("==", code.mul(slot, word(blocks.step)), past)
    with code.if_then(code.and_(is_step, code.icmp_unsigned("<", slot, word(len(blocks))))):
        yield slot


def position(module: Any, tower: Tower) -> Value:
    """Write the function that a `Kernel` needs, for one position of a batch.

    Its buffers are the planes, their sets, each of the `TowerWeights`, and `Tower.results`.
    """
    board, outputs, layout = (tower.height, tower.width), tower.outputs, tower.layout
    shapes, kinds = tower.results(1), (FLOAT, FLOAT, BYTE, FLOAT, FLOAT)
    code, buffers, number, scratch = begin(module, 2 + len(layout) + len(shapes), tower.scratch)
    planes = code.array(buffers[0], FLOAT, 1, *board, tower.planes).at(number).origin
    sets = code.array(buffers[1], INTEGER, 1, *tower.sets_shape).at(number).origin
    features, pooled, *kept = (
        code.array(each, kind, *shape).row(number)
        for each, kind, shape in zip(buffers[-len(shapes) :], kinds, shapes, strict=False)
    )
    weights: TowerWeights[View] = TowerWeights._make(
        code.array(each, FLOAT, *shape) for each, shape in zip(buffers[2:], layout, strict=False)
    )
    (bordered, active, middle, scale, bias, sums, products), stream = scratch, features.origin
    pool, last_pooled = _pooling(module, tower), pooled.at(shapes[1][1] - 1).origin
    if tower.group_blocks:
        sum_sets, hand_out = tower.groups.summing(module, True), tower.groups.handing_out(module)

    def blocks(in_bytes: bool) -> None:
        layer, kernels = tower.layer(in_bytes), weights.words if in_bytes else weights.floats
        first = convolution(module, f"first_{in_bytes}", tower.processor, layer)
        layer = layer._replace(onto="relu" if tower.normalises else "output")
        second = convolution(module, f"second_{in_bytes}", tower.processor, layer)
        round_relu = activation(module, tower, in_bytes)

        def activate(index: Value, source: Value, scales: View) -> None:
            step = code.call(round_relu, [source, scales.origin, active, scale])
            if tower.trains:
                activations, steps, _ = kept
                code.copy(active, activations.at(index).origin, tower.bordered_points * outputs)
                steps.at(index).write(step)

        def convolve(function: Value, index: Value, source: Value, *rest: Value) -> None:
            activate(index, source, weights.scales.at(1).at(index) if in_bytes else weights.scales)
            code.call(function, [active, kernels.at(index).origin, scale, *rest])

        with code.loop(tower.blocks) as block:
            index, biases = code.add(block, block), weights.biases.at(1)
            code.array(bias, FLOAT, outputs).write(biases.at(index).read(outputs))
            with if_among(code, block, tower.pooling_blocks) as slot:
                own = pooled.at(slot).origin if tower.trains else last_pooled
                code.call(pool, [stream, own])
                matrix = code.array(weights.pooling.at(slot).origin, FLOAT, 2 * outputs, outputs)
                add_dense(tower, matrix, own, bias, 2 * outputs, outputs)
            convolve(first, index, stream, bias, middle)
            if tower.group_blocks:
                with if_among(code, block, tower.group_blocks) as slot:
                    own = kept[-1].at(slot).origin if tower.trains else sums
                    code.call(sum_sets, [stream, sets, own])
                    matrices = weights.group_pooling.at(slot).origin
                    code.call(hand_out, [own, sets, matrices, products, middle])
            index = code.add(index, word(1))
            convolve(second, index, middle, biases.at(index).origin, stream)
        if tower.trains:
            activate(2 * tower.blocks, stream, weights.scales)

    put_planes_in_border(code, tower, planes, bordered)
    parts = [each.origin for each in (weights.stem, weights.scales, weights.biases)]
    code.call(convolution(module, "stem", tower.processor, tower.stem), [bordered, *parts, stream])
    if tower.trains:
        blocks(in_bytes=True)
    else:
        with code.if_else(code.fcmp_ordered("!=", weights.in_bytes.read(), FLOAT(0))) as branches:
            for branch, in_bytes in zip(branches, (True, False), strict=True):
                with branch:
                    blocks(in_bytes)
    with code.loop(math.prod(board) * outputs, step=tower.chunk) as index:
        features.moved(index).write(code.relu(features.moved(index).read(tower.chunk)))
    code.call(pool, [stream, last_pooled])
    code.ret_void()
    return code.function


def put_planes_in_border(code: Code, tower: Tower, planes: Value, bordered: Value) -> None:
    source = code.array(planes, FLOAT, tower.height, tower.width, tower.planes)
    target = code.array(bordered, FLOAT, tower.height + 2, tower.width + 2, tower.planes).at(1, 1)
    copy_points(source, target, tower.height, tower.width, tower.planes)


def activation(module: Any, tower: Tower, in_bytes: bool) -> Value:
    """Write `function(layer, scales, bordered, scale)`, which readies a convolution's input.

    The layer's ReLU goes inside the border. It returns what 1 stands for there, and `scale` gets
    `scales` times that.
    """
    code, chunk = Code(module, f"activation_{in_bytes}", [POINTER] * 4, FLOAT), tower.chunk
    height, width, outputs = tower.height, tower.width, tower.outputs
    source = code.array(code.arguments[0], FLOAT, height, width, outputs)
    target = code.array(code.arguments[2], BYTE if in_bytes else FLOAT, 1, width + 2, outputs)
    step = FLOAT(1)
    if in_bytes:
        highest = code.variable(code.spread(FLOAT(SMALLEST_RANGE), chunk))
        with code.loop(height * width * outputs, step=chunk) as index:
            highest.write(code.larger(highest.read(), source.at(0, 0, index).read(chunk)))
        top = largest_lane(code, highest.read())
        step = code.fdiv(top, FLOAT(tower.processor.largest_activation))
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
            rounded = code.fptosi(
                code.multiply_add(values, factor, half), ir.VectorType(INTEGER, chunk)
            )
            values = code.trunc(rounded, ir.VectorType(BYTE, chunk))
        target.at(1, 1).at(row, column, first).write(values)
    scales, scale = (code.array(each, FLOAT, outputs) for each in code.arguments[1::2])
    with code.loop(outputs, step=chunk) as first:
        scale.at(first).write(code.fmul(scales.at(first).read(chunk), code.spread(step, chunk)))
    code.ret(step)
    return code.function


def largest_lane(code: Code, vector: Value) -> Value:
    """Give the largest of a vector's floats, of which none is negative."""
    bits = code.bitcast(vector, ir.VectorType(INTEGER, vector.type.count))
    top = code.outside(f"llvm.vector.reduce.smax.v{vector.type.count}i32", INTEGER, bits)
    return code.bitcast(top, FLOAT)


def add_dense(
    tower: Tower, matrix: View, inputs: Value, totals: Value, rows: int, columns: int
) -> None:
    """Add a vector of floats, times a matrix, to the floats at `totals`."""
    code, chunk = matrix.code, tower.chunk
    with code.loop(columns, step=chunk) as first:
        target = code.array(totals, FLOAT, 1).at(first)
        total = code.variable(target.read(chunk))
        with code.loop(rows) as row:
            factor = code.spread(code.array(inputs, FLOAT, 1).at(row).read(), chunk)
            total.write(code.multiply_add(factor, matrix.at(row, first).read(chunk), total.read()))
        target.write(total.read())


def _pooling(module: Any, tower: Tower) -> Value:
    """Write `function(layer, pooled)`, for the mean and the maximum of each channel's ReLU.

    For training, a third row has the point at which each maximum is.
    """
    code, chunk, points = Code(module, "pool", [POINTER] * 2), tower.chunk, math.prod(tower[1:3])
    source, pooled = (code.array(each, FLOAT, 1, tower.outputs) for each in code.arguments)
    with code.loop(tower.outputs, step=chunk) as first:
        total, highest = (code.variable(zeros(FLOAT, chunk)) for _ in range(2))
        places = code.variable(zeros(INTEGER, chunk))
        with code.loop(points) as point:
            values = code.relu(source.at(point, first).read(chunk))
            if tower.trains:
                is_higher = code.fcmp_ordered(">", values, highest.read())
                here = code.spread(code.trunc(point, INTEGER), chunk)
                places.write(code.select(is_higher, here, places.read()))
            total.write(code.fadd(total.read(), values))
            highest.write(code.larger(highest.read(), values))
        pooled.at(0, first).write(code.fmul(total.read(), code.spread(FLOAT(1 / points), chunk)))
        pooled.at(1, first).write(highest.read())
        if tower.trains:
            pooled.at(2, first).write(places.read())
    code.ret_void()
    return code.function
