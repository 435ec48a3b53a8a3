"""A 3x3 convolution of one position, in bytes or in floats, and the gradient of its kernel.

The input has a border of zeros, so that no point is special. The output is made a *tile* at a time:
some points of a row by some vectors of channels, as many as the registers hold. Each input that is
loaded then serves every vector of the tile, and each vector of weights serves every point.

Bytes go four channels to a 32-bit *word*, and one instruction multiplies and adds all four. So both
kinds of arithmetic are the same loops over words, with four times as many for floats.
"""

import itertools
import math
from functools import cache
from typing import Any, Literal, NamedTuple, TypeAlias

from llvmlite import ir

from nets.cpu.code import BYTE, FLOAT, INTEGER, POINTER, SHORT, Code, Value, View, word, zeros
from nets.cpu.processors import Processor

LONGEST_RUN = 8  # words whose products are summed in 16 bits, on a processor that must
GRADIENT_RUN = 2  # the same for a kernel's gradient: 4 x 127 x 63 just fits
SPARE_REGISTERS = 2  # for an input and a product
POINTS_IN_CACHE = 100  # whose inputs and outputs the gradient reads again and again

Tile: TypeAlias = dict[tuple[int, int], View]
"""A running sum for each of some inputs, and each vector of outputs, named by its first channel."""


class Layer(NamedTuple):
    """The shape and arithmetic of a convolution."""

    height: int
    width: int
    words: int  # that each point of the input has
    stride: int  # words from each such point to the next
    outputs: int  # channels, in whole vectors
    in_bytes: bool
    onto: Literal["nothing", "output", "relu"] = "nothing"  # what the result is added to


def run_length(words: int) -> int:
    return max(length for length in range(1, LONGEST_RUN + 1) if words % length == 0)


def vectors_in_tile(processor: Processor, channels: int) -> int:
    most = 4 if processor.lanes == 4 else 3  # narrow vectors need more use of each input
    return max(count for count in range(1, most + 1) if channels // processor.lanes % count == 0)


def convolution(module: Any, name: str, processor: Processor, layer: Layer) -> Value:
    """Write `function(inputs, kernel, scale, bias, outputs)`. The last three are floats.

    `inputs` is [height + 2, width + 2, stride] words, and `kernel` is [3, 3, words, outputs].
    """
    code, kind = Code(module, name, [POINTER] * 5), INTEGER if layer.in_bytes else FLOAT
    inputs = code.array(code.arguments[0], kind, layer.height + 2, layer.width + 2, layer.stride)
    kernel = code.array(code.arguments[1], kind, 3, 3, layer.words, layer.outputs)
    scale, bias = (code.array(each, FLOAT, layer.outputs) for each in code.arguments[2:4])
    outputs = code.array(code.arguments[4], FLOAT, layer.height, layer.width, layer.outputs)
    lanes, vectors = processor.lanes, vectors_in_tile(processor, layer.outputs)

    with code.loop(layer.outputs, step=vectors * lanes) as first, code.loop(layer.height) as row:
        for columns in _tiled(processor, layer.width, vectors):
            with code.loop(columns.stop, columns.start, columns.step) as column:
                near, weights = inputs.at(row, column), kernel.at(0, 0, 0, first)
                tile = _convolved(processor, layer, near, weights, columns.step, vectors)
                corner = outputs.at(row, column, first)
                for (point, channel), held in tile.items():
                    total = _as_floats(code, held.read())
                    terms = (each.at(first).at(channel).read(lanes) for each in (scale, bias))
                    total, target = code.multiply_add(total, *terms), corner.at(0, point, channel)
                    if layer.onto != "nothing":
                        old = target.read(lanes)
                        total = code.fadd(total, code.relu(old) if layer.onto == "relu" else old)
                    target.write(total)
    code.ret_void()
    return code.function


def kernel_gradient(module: Any, name: str, processor: Processor, layer: Layer) -> Value:
    """Write `function(inputs, slopes, gradient, scale)`, which adds to a float kernel's gradient.

    `slopes` is the gradient of the outputs. A tile is now some input channels by some outputs.
    In bytes, a word is four points of one channel, the board is one row of `interleaved_length`
    words, and the sum is multiplied by the float at `scale`.
    """
    code, kind = Code(module, name, [POINTER] * 4), INTEGER if layer.in_bytes else FLOAT
    height, width = (1, interleaved_length(*layer[:2])) if layer.in_bytes else layer[:2]
    inputs = code.array(code.arguments[0], kind, 1, layer.width + 2, layer.stride)
    slopes = code.array(code.arguments[1], kind, height, width, layer.outputs)
    gradient = code.array(code.arguments[2], FLOAT, 3, 3, layer.words, layer.outputs)
    scale = code.array(code.arguments[3], FLOAT, 1).read() if layer.in_bytes else FLOAT(1)
    vectors, rows = vectors_in_tile(processor, layer.outputs), max(1, POINTS_IN_CACHE // width)
    lanes = processor.lanes

    with (
        code.loop(height, step=rows) as top,
        code.loop(layer.outputs, step=vectors * lanes) as first,
        code.loop(3) as down,
        code.loop(3) as across,
    ):
        bottom = code.add(top, word(rows))
        bottom = code.select(code.icmp_signed("<", bottom, word(height)), bottom, word(height))
        for channels in _tiled(processor, layer.words, vectors):
            with code.loop(channels.stop, channels.start, channels.step) as channel:
                tile = new_tile(code, zeros(kind, lanes), channels.step, vectors, lanes)
                with code.loop(bottom, top) as row:
                    near = inputs.at(down, across, channel).row(row)
                    below = slopes.at(0, 0, first).row(row)
                    add_dot_products(processor, tile, near, 1, below, width, GRADIENT_RUN)
                corner = gradient.at(down, across, channel, first)
                for place, held in tile.items():
                    target, total = corner.at(0, 0, *place), _as_floats(code, held.read())
                    factor = code.spread(scale, lanes)
                    target.write(code.multiply_add(total, factor, target.read(lanes)))
    code.ret_void()
    return code.function


def interleaved_length(height: int, width: int) -> int:
    """Count a quarter of the points from a bordered board's first to its last, in whole runs."""
    return GRADIENT_RUN * math.ceil((height * (width + 2) - 2) / 4 / GRADIENT_RUN)


def copy_points(source: View, target: View, height: int, width: int, channels: int) -> None:
    with source.code.loop(height) as row, source.code.loop(width) as column:
        target.at(row, column).write(source.at(row, column).read(channels))


def _tiled(processor: Processor, length: int, vectors: int) -> list[range]:
    """Cut a row into tiles as alike as can be. Say where the longer start, and then the shorter."""
    most = (processor.registers - SPARE_REGISTERS) // vectors - 1
    short, longer = divmod(length, math.ceil(length / most))
    split = longer * (short + 1)
    return [each for each in (range(0, split, short + 1), range(split, length, short)) if each]


def new_tile(code: Code, zero: Value, inputs: int, vectors: int, lanes: int) -> Tile:
    places = itertools.product(range(inputs), range(0, vectors * lanes, lanes))
    return {place: code.variable(zero) for place in places}


def _convolved(
    processor: Processor, layer: Layer, inputs: View, kernel: View, points: int, vectors: int
) -> Tile:
    code, lanes = inputs.code, processor.lanes
    totals = new_tile(code, zeros(inputs.kind, lanes), points, vectors, lanes)
    with code.loop(3) as down, code.loop(3) as across:
        near, weights = inputs.row(down).row(across), kernel.row(down).row(across)
        run = run_length(layer.words)
        add_dot_products(processor, totals, near, layer.stride, weights, layer.words, run)
    return totals


def add_dot_products(
    processor: Processor, tile: Tile, words: View, apart: int, vectors: View, length: int, run: int
) -> None:
    """Write the innermost loop, which goes `length` places along the first axis of both views.

    A processor that sums bytes in 16 bits widens its sums after each `run` of those places.
    """
    code, lanes = words.code, processor.lanes
    if words.kind == FLOAT or not processor.sums_in_16_bits:
        with code.loop(length) as at:
            _add_products(processor, tile, words.at(at), apart, vectors.at(at))
        return
    shorts, wide = zeros(SHORT, 2 * lanes), ir.VectorType(INTEGER, lanes)
    with code.loop(length, step=run) as first:
        parts = {place: code.variable(shorts) for place in tile}
        with code.loop(run) as at:
            near, weights = words.at(first).at(at), vectors.at(first).at(at)
            _add_products(processor, parts, near, apart, weights)
        for place, total in tile.items():
            ones = shorts.type(1)
            pairs = code.outside(f"llvm.{processor.widening}", wide, parts[place].read(), ones)
            total.write(code.add(total.read(), pairs))


def _as_floats(code: Code, vector: Value) -> Value:
    floats = ir.VectorType(FLOAT, vector.type.count)
    return vector if vector.type == floats else code.sitofp(vector, floats)


def _add_products(processor: Processor, tile: Tile, words: View, apart: int, vectors: View) -> None:
    """Write the body of the innermost loop: each of the tile's words times each of its vectors."""
    code, lanes = words.code, processor.lanes
    loaded = cache(lambda channel: vectors.moved(channel).read(lanes))
    spread = cache(lambda index: code.spread(words.moved(index * apart).read(), lanes))
    for (index, channel), total in tile.items():
        total.write(_multiply_add(code, processor, spread(index), loaded(channel), total.read()))


def _multiply_add(
    code: Code, processor: Processor, left: Value, right: Value, total: Value
) -> Value:
    if left.type.element == FLOAT:
        return code.multiply_add(left, right, total)
    instruction, as_bytes = (
        f"llvm.{processor.instruction}",
        ir.VectorType(BYTE, 4 * processor.lanes),
    )
    factors = code.bitcast(left, as_bytes), code.bitcast(right, as_bytes)
    if processor.sums_in_16_bits:
        return code.add(total, code.outside(instruction, total.type, *factors))
    return code.outside(instruction, total.type, total, *factors)
