"""The gradient of the 8-bit `tower`, for one position at a time, with all products in bytes.

A *slope* is the gradient of the loss with respect to a layer's output. Each layer's slopes are
rounded once, and then serve two convolutions: one gives the kernel's gradient, and the other the
slopes of the layer below. The slopes of the residual stream, and all sums over positions, stay in
float32.

Slopes are rounded at random, up or down in proportion to nearness. A position has a few large
ones, and rounding to nearest would turn all the others to zero, which ruins the training.
"""

import math
from typing import Any, Generic, NamedTuple, TypeVar

from llvmlite import ir

from nets.cpu.calls import begin
from nets.cpu.code import BYTE, FLOAT, INTEGER, POINTER, WORD, Code, Value, View, word, zeros
from nets.cpu.convolution import convolution, interleaved_length, kernel_gradient
from nets.cpu.tower import (
    SMALLEST_RANGE,
    Tower,
    add_dense,
    if_among,
    largest_lane,
    put_planes_in_border,
)

Part = TypeVar("Part")

# Odd numbers, by which the rounding's noise is hashed from a slope's own bits and its place.
PLACE_FACTOR, HASH_FACTOR = 0x3C6EF35F, 0x2C1B3C6D
BITS_OF_ONE = 0x3F800000  # the float 1.0


class BackwardWeights(NamedTuple, Generic[Part]):
    """The blocks' weights, turned round so that they lead from outputs to inputs."""

    words: Part
    scales: Part
    sums: Part  # of each output's rounded weights, times its scale
    pooling: Part
    group_pooling: Part


class Buffers(NamedTuple, Generic[Part]):
    """The arguments of `gradient` that follow the weights, and then its four results."""

    planes: Part
    sets: Part
    pooled: Part  # these four are results of the forward pass
    activations: Part
    steps: Part
    sums: Part
    feature_slopes: Part
    pooled_slopes: Part
    kernels: Part  # for each part of the batch
    stem: Part  # likewise
    group_pooling: Part  # likewise
    biases: Part  # for each position


def weight_shapes(tower: Tower) -> BackwardWeights[tuple[int, ...]]:
    layers, outputs, layout = 2 * tower.blocks, tower.outputs, tower.layout
    pooling = layout.pooling[0], outputs, 2 * outputs
    row = layers, outputs
    return BackwardWeights(layout.words, row, row, pooling, layout.group_pooling)


def buffer_shapes(tower: Tower, batch: int, parts: int) -> Buffers[tuple[int, ...]]:
    features, pooled, activations, steps, sums = tower.results(batch)
    return Buffers(
        planes=(batch, tower.height, tower.width, tower.planes),
        sets=(batch, *tower.sets_shape),
        pooled=pooled,
        activations=activations,
        steps=steps,
        sums=sums,
        feature_slopes=features,
        pooled_slopes=(batch, 2, tower.outputs),
        kernels=(parts, 2 * tower.blocks, 3, 3, tower.inputs, tower.outputs),
        stem=(parts, *tower.layout.stem),
        group_pooling=(parts, *tower.layout.group_pooling),
        biases=(batch, *tower.layout.biases),
    )


class Scratch(NamedTuple, Generic[Part]):
    """A thread's own memory."""

    planes: Part  # with their border
    stream: Part  # the residual stream's slopes
    inner: Part  # those inside a block
    rounded: Part  # either of those in bytes, with a border
    activation_words: Part
    slope_words: Part
    scale: Part
    bias: Part
    pooled: Part  # the slopes of a mean and a maximum
    sums: Part  # of the slopes in each set
    products: Part


def scratch_sizes(tower: Tower) -> Scratch[int]:
    """Count the floats in each part."""
    layer, bordered = tower.height * tower.width * tower.outputs, tower.bordered_points
    row, points = tower.outputs, bordered * tower.outputs
    planes, sums = bordered * tower.planes, math.prod(tower.groups.sums_shape)
    return Scratch(planes, layer, layer, points, points, points, row, row, 2 * row, sums, sums)


def zero_slope(tower: Tower) -> int:
    """The processor multiplies an unsigned byte by a signed one, so slopes are stored plus this."""
    return (tower.processor.largest_activation + 1) // 2


def gradient(module: Any, tower: Tower, batch: int, parts: int) -> Value:
    """Write the function that a `Kernel` needs. An item is every `parts`th position of a batch."""
    shapes = *weight_shapes(tower), *buffer_shapes(tower, batch, parts)
    code, addresses, part, own = begin(module, len(shapes), scratch_sizes(tower))
    views = [code.array(each, FLOAT, *shape) for each, shape in zip(addresses, shapes, strict=True)]
    weights, buffers, scratch = BackwardWeights(*views[:5]), Buffers(*views[5:]), Scratch(*own)
    kernels, stem = buffers.kernels.row(part), buffers.stem.row(part)
    group_matrices = buffers.group_pooling.row(part)
    for total, shape in zip((kernels, stem, group_matrices), shapes[-4:-1], strict=True):
        _fill(total, zeros(FLOAT, tower.chunk), math.prod(shape[1:]))
    zero = ir.VectorType(BYTE, tower.chunk)(zero_slope(tower))
    _fill(code.array(scratch.rounded, BYTE, 1), zero, tower.bordered_points * tower.outputs)

    processor, layer = tower.processor, tower.layer(in_bytes=True)
    convolve = convolution(module, "convolve", processor, layer)
    per_channel = layer._replace(words=tower.inputs, stride=tower.outputs)
    add_gradient = kernel_gradient(module, "kernel_gradient", processor, per_channel)
    add_stem_gradient = kernel_gradient(module, "stem_gradient", processor, tower.stem)
    keep, keep_and_add = (_through_relu(module, tower, adds) for adds in (False, True))
    round_slopes, interleave = _rounding(module, tower), _interleaving(module, tower)
    if tower.group_blocks:
        sum_sets, hand_out = tower.groups.summing(module, False), tower.groups.handing_out(module)
        add_group_gradient = tower.groups.matrix_gradient(module)

    with code.loop(batch, part, parts) as number:
        planes, sets, pooled, _, steps, set_sums, feature_slopes, pooled_slopes, *_ = (
            each.row(number) for each in buffers
        )
        biases = buffers.biases.row(number)
        activations = buffers.activations._replace(kind=BYTE).row(number)

        def through_relu(function: Value, index: Value, target: Value, layer: Value) -> Value:
            """Return the largest slope, and note their sum as the gradient of a layer's bias."""
            mask, sums = activations.at(index).origin, biases.at(layer).origin
            return code.call(function, [scratch.inner, mask, scratch.pooled, target, sums])

        def through_convolution(index: Value, slopes: Value, largest: Value) -> None:
            """Add to the kernel's gradient, and leave the slopes of its input in `inner`."""
            step = code.call(round_slopes, [slopes, largest, scratch.rounded])
            both = scratch.activation_words, scratch.slope_words
            code.call(interleave, [activations.at(index).origin, scratch.rounded, *both])
            product = code.variable(code.fmul(step, steps.at(index).read()))
            code.call(add_gradient, [*both, kernels.at(index).origin, product.origin])
            _scaled(tower, weights.scales.at(index), step, scratch.scale)
            less_zero = code.fmul(step, FLOAT(-zero_slope(tower)))
            _scaled(tower, weights.sums.at(index), less_zero, scratch.bias)
            terms = weights.words.at(index).origin, scratch.scale, scratch.bias
            code.call(convolve, [scratch.rounded, *terms, scratch.inner])

        def through_groups(slot: Value) -> None:
            """Add to the matrices' gradient, and to the slopes in `inner`."""
            summed, matrices = (scratch.sums, sets.origin), weights.group_pooling.at(slot).origin
            inputs, total = set_sums.at(slot).origin, group_matrices.at(slot).origin
            code.call(add_group_gradient, [inputs, *summed, total])
            code.call(hand_out, [*summed, matrices, scratch.products, scratch.inner])

        inner, own_pooled = (code.array(each, FLOAT, 1) for each in (scratch.inner, scratch.pooled))
        layers, nothing = 2 * tower.blocks, zeros(FLOAT, tower.chunk)
        code.copy(feature_slopes.origin, inner.origin, 4 * scratch_sizes(tower).inner)
        code.copy(pooled_slopes.origin, own_pooled.origin, 4 * 2 * tower.outputs)
        _through_maximum(tower, own_pooled, pooled.at(tower.layout.pooling[0]), inner)
        largest = code.variable(through_relu(keep, layers, scratch.stream, layers))

        with code.loop(tower.blocks) as done:
            block = code.sub(word(tower.blocks - 1), done)
            first = code.add(block, block)
            second = code.add(first, word(1))
            _fill(own_pooled, nothing, 2 * tower.outputs)
            through_convolution(second, scratch.stream, largest.read())
            largest_inside = through_relu(keep, second, scratch.inner, second)
            if tower.group_blocks:  # before the convolution writes over these slopes
                with if_among(code, block, tower.group_blocks):
                    code.call(sum_sets, [scratch.inner, sets.origin, scratch.sums])
            through_convolution(first, scratch.inner, largest_inside)
            if tower.group_blocks:
                with if_among(code, block, tower.group_blocks) as slot:
                    through_groups(slot)
            with if_among(code, block, tower.pooling_blocks) as slot:
                sums = biases.at(second).origin  # the pooling was added to that layer's bias
                matrix = weights.pooling.row(slot)
                add_dense(tower, matrix, sums, scratch.pooled, tower.outputs, 2 * tower.outputs)
                _through_maximum(tower, own_pooled, pooled.at(slot), inner)
            largest.write(through_relu(keep_and_add, first, scratch.stream, first))

        put_planes_in_border(code, tower, planes.origin, scratch.planes)
        code.call(add_stem_gradient, [scratch.planes, scratch.stream, stem.origin, POINTER(None)])
    code.ret_void()
    return code.function


def _through_relu(module: Any, tower: Tower, adds: bool) -> Value:
    """Write `function(slopes, activations, mean_slopes, target, sums)`, which gives a largest size.

    Where the ReLU let its input through, each slope and its share of the mean's go to `target`, or
    are added to it. `sums` gets each channel's total of `target`.
    """
    code, chunk = Code(module, f"through_relu_{adds}", [POINTER] * 5, FLOAT), tower.chunk
    board, outputs = (tower.height, tower.width), tower.outputs
    slopes, target = (code.array(code.arguments[n], FLOAT, *board, outputs) for n in (0, 3))
    active = code.array(code.arguments[1], BYTE, 1, tower.width + 2, outputs).at(1, 1)
    means, sums = (code.array(code.arguments[n], FLOAT, outputs) for n in (2, 4))
    nothing, share = zeros(FLOAT, chunk), code.spread(FLOAT(1 / math.prod(board)), chunk)
    highest = code.variable(code.spread(FLOAT(SMALLEST_RANGE), chunk))
    with code.loop(outputs, step=chunk) as first:
        total, mean = code.variable(nothing), code.fmul(means.at(first).read(chunk), share)
        with code.loop(tower.height) as row, code.loop(tower.width) as column:
            levels, place = active.at(row, column, first).read(chunk), target.at(row, column, first)
            is_active = code.icmp_unsigned("!=", levels, zeros(BYTE, chunk))
            slope = code.fadd(slopes.at(row, column, first).read(chunk), mean)
            slope = code.select(is_active, slope, nothing)
            if adds:
                slope = code.fadd(slope, place.read(chunk))
            place.write(slope)
            total.write(code.fadd(total.read(), slope))
            size = code.outside(f"llvm.fabs.v{chunk}f32", slope.type, slope)
            highest.write(code.larger(highest.read(), size))
        sums.at(first).write(total.read())
    code.ret(largest_lane(code, highest.read()))
    return code.function


def _through_maximum(tower: Tower, pooled_slopes: View, pooled: View, slopes: View) -> None:
    """Add the slope of each channel's maximum to that of the point which had it."""
    code, outputs = slopes.code, tower.outputs
    points = code.array(pooled.origin, INTEGER, 3, outputs).row(2)
    with code.loop(outputs) as channel:
        point = code.zext(points.at(channel).read(), WORD)
        place = code.array(slopes.origin, FLOAT, 1, outputs).at(point, channel)
        place.write(code.fadd(place.read(), pooled_slopes.at(outputs).at(channel).read()))


def _rounding(module: Any, tower: Tower) -> Value:
    """Write `function(slopes, largest, bordered)`, which gives what a step of 1 stands for."""
    code, chunk = Code(module, "round", [POINTER, FLOAT, POINTER], FLOAT), tower.chunk
    source = code.array(code.arguments[0], FLOAT, tower.height, tower.width, tower.outputs)
    target = code.array(code.arguments[2], BYTE, 1, tower.width + 2, tower.outputs).at(1, 1)
    integers = ir.VectorType(INTEGER, chunk)
    most = zero_slope(tower) - 1.1  # short of the last byte, so that no rounding can pass it
    step = code.fdiv(code.arguments[1], FLOAT(most))
    factor = code.spread(code.fdiv(FLOAT(1), step), chunk)
    offset = code.spread(FLOAT(zero_slope(tower) - 1), chunk)
    place = code.variable(integers([lane * PLACE_FACTOR % 2**31 for lane in range(chunk)]))
    with (
        code.loop(tower.height) as row,
        code.loop(tower.width) as column,
        code.loop(tower.outputs, step=chunk) as first,
    ):
        slopes = source.at(row, column, first).read(chunk)
        place.write(code.add(place.read(), integers(chunk * PLACE_FACTOR % 2**31)))
        mixed = code.xor(code.bitcast(slopes, integers), place.read())
        top = code.lshr(code.mul(mixed, integers(HASH_FACTOR)), integers(9))
        noise = code.bitcast(code.or_(top, integers(BITS_OF_ONE)), slopes.type)  # from 1 to 2
        level = code.fptosi(code.fadd(code.multiply_add(slopes, factor, offset), noise), integers)
        target.at(row, column, first).write(code.trunc(level, ir.VectorType(BYTE, chunk)))
    code.ret(step)
    return code.function


def _interleaving(module: Any, tower: Tower) -> Value:
    """Write `function(activations, slopes, activation_words, slope_words)`, for `kernel_gradient`.

    That sums over points, so a word must hold four points of one channel. The bordered board is
    read as one long row and cut into four, and a word takes the same place in each quarter.
    """
    code, chunk, outputs = Code(module, "interleave", [POINTER] * 4), tower.chunk, tower.outputs
    quarter, first_point = interleaved_length(tower.height, tower.width), tower.width + 3
    activations, slopes = (code.array(each, BYTE, 1, outputs) for each in code.arguments[:2])
    integers, levels = ir.VectorType(INTEGER, chunk), ir.VectorType(BYTE, 4 * chunk)
    for source, target, points, zero in (
        (activations, code.arguments[2], quarter + 2 * first_point, 0),
        (slopes.at(first_point), code.arguments[3], quarter, zero_slope(tower)),
    ):
        with code.loop(points * outputs, step=chunk) as index:
            words = integers(None)
            for byte in range(4):
                part = code.zext(source.at(byte * quarter, index).read(chunk), integers)
                words = code.or_(words, code.shl(part, integers(8 * byte)))
            signed = code.sub(code.bitcast(words, levels), levels(zero))
            code.array(target, INTEGER, 1).at(index).write(signed)
    code.ret_void()
    return code.function


def _scaled(tower: Tower, source: View, factor: Value, target: Value) -> None:
    code, chunk = source.code, tower.chunk
    with code.loop(tower.outputs, step=chunk) as first:
        product = code.fmul(source.moved(first).read(chunk), code.spread(factor, chunk))
        code.array(target, FLOAT, 1).at(first).write(product)


def _fill(target: View, vector: Value, count: int) -> None:
    with target.code.loop(count, step=vector.type.count) as index:
        target.moved(index).write(vector)
