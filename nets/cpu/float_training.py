"""A 3x3 convolution in float32 that JAX can differentiate, for a learner on a CPU.

XLA's own spends most of a training step on the gradient of the kernel, for which it transposes
every activation. Here all three passes read the arrays as they lie.
"""

import math
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

from nets.cpu.calls import Kernel, begin, call
from nets.cpu.code import FLOAT, POINTER, Code, Value, word, zeros
from nets.cpu.convolution import Layer, convolution, copy_points, kernel_gradient
from nets.cpu.processors import Processor
from nets.network import Features

MOST_PARTS = 16  # of a batch, whose gradients are summed apart, so that threads can share them


@partial(jax.custom_vjp, nondiff_argnums=(0,))
def convolve(
    processor: Processor, x: Features, kernel: Float[Array, "3 3 inputs outputs"]
) -> Array:
    """Do as `lax.conv_general_dilated` does with "SAME" padding."""
    channels = kernel.shape[-1]
    layer = _layer(processor, x, channels)
    result = jax.ShapeDtypeStruct((*x.shape[:3], channels), jnp.float32)
    padded = jnp.pad(kernel, [(0, 0)] * 3 + [(0, layer.outputs - channels)])
    scale, bias = jnp.ones(layer.outputs, jnp.float32), jnp.zeros(layer.outputs, jnp.float32)
    return call(_kernel(_forward, processor, layer, channels), [result], x, padded, scale, bias)[0]


def _remembering(processor: Processor, x: Features, kernel: Array) -> tuple[Array, Any]:
    return convolve(processor, x, kernel), (x, kernel)


def _gradients(processor: Processor, inputs: Any, slopes: Features) -> tuple[Array, Array]:
    (x, kernel), channels = inputs, slopes.shape[-1]
    layer, parts = _layer(processor, x, channels), math.gcd(len(x), MOST_PARTS)
    result = jax.ShapeDtypeStruct((parts, 3, 3, layer.words, layer.outputs), jnp.float32)
    summing = _kernel(_backward, processor, layer, channels, len(x) // parts)
    backwards = convolve(processor, slopes, kernel[::-1, ::-1].swapaxes(2, 3))
    return backwards, call(summing, [result], x, slopes)[0].sum(axis=0)[..., :channels]


convolve.defvjp(_remembering, _gradients)


def _layer(processor: Processor, x: Features, channels: int) -> Layer:
    _, height, width, inputs = x.shape
    return Layer(height, width, inputs, inputs, processor.padded(channels), in_bytes=False)


def _kernel(write: Any, processor: Processor, layer: Layer, channels: int, *count: int) -> Kernel:
    name = ["kosumi", write.__name__, *processor.features, *layer[:3], channels, *count]
    return Kernel(
        "_".join(map(str, name)),
        lambda module: write(module, processor, layer, channels, *count),
        processor.features,
        _scratch(layer),
        products=math.prod([9, *layer[:3], layer.outputs, *count]),
    )


def _scratch(layer: Layer) -> list[int]:
    """Count the floats of one position's inputs with their border, and of its padded outputs."""
    height, width = layer[:2]
    return [(height + 2) * (width + 2) * layer.words, height * width * layer.outputs]


def _forward(module: Any, processor: Processor, layer: Layer, channels: int) -> Value:
    code, (x, *weights, result), number, (bordered, outputs) = begin(module, 5, _scratch(layer))
    _put_in_border(code, layer, x, number, bordered)
    code.call(convolution(module, "convolve", processor, layer), [bordered, *weights, outputs])
    target = code.array(result, FLOAT, 1, *layer[:2], channels).row(number)
    copy_points(code.array(outputs, FLOAT, *layer[:2], layer.outputs), target, *layer[:2], channels)
    code.ret_void()
    return code.function


def _backward(module: Any, processor: Processor, layer: Layer, channels: int, count: int) -> Value:
    """Sum the kernel's gradient over one part of a batch, which has `count` positions."""
    code, (x, slopes, result), part, (bordered, padded) = begin(module, 3, _scratch(layer))
    add, board = kernel_gradient(module, "add", processor, layer), layer[:2]
    gradient = code.array(result, FLOAT, 1, size := 9 * layer.words * layer.outputs).row(part)
    with code.loop(size, step=processor.lanes) as index:
        gradient.at(index).write(zeros(FLOAT, processor.lanes))
    first = code.mul(part, word(count))
    with code.loop(code.add(first, word(count)), first) as number:
        _put_in_border(code, layer, x, number, bordered)
        source = code.array(slopes, FLOAT, 1, *board, channels).row(number)
        copy_points(source, code.array(padded, FLOAT, *board, layer.outputs), *board, channels)
        code.call(add, [bordered, padded, gradient.origin, POINTER(None)])
    code.ret_void()
    return code.function


def _put_in_border(code: Code, layer: Layer, x: Value, number: Value, bordered: Value) -> None:
    source = code.array(x, FLOAT, 1, *layer[:3]).row(number)
    target = code.array(bordered, FLOAT, layer.height + 2, layer.width + 2, layer.words)
    copy_points(source, target.at(1, 1), *layer[:3])
