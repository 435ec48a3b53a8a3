"""A `ResNet`'s stem and blocks, rounded to bytes and laid out for the tower's code.

A player does this once for each network, with NumPy. The learner does it inside every step, with
JAX. So each function takes its array module, `xp`, from the arrays that it is given.
"""

from typing import Any, TypeAlias

import numpy as np

from nets.cpu.backward import BackwardWeights
from nets.cpu.convolution import run_length
from nets.cpu.processors import Processor
from nets.cpu.tower import Tower, TowerWeights
from nets.layers import BATCH_NORM_EPSILON
from nets.network import Weights

LARGEST_WEIGHT, LARGEST_SHORT = 127, 32767

AnyArray: TypeAlias = Any  # NumPy's or JAX's
Stacked: TypeAlias = tuple[AnyArray, AnyArray, AnyArray, AnyArray, AnyArray]
"""The `stem`, `floats`, `biases` and both poolings of `TowerWeights`: all that is trained."""


def stacked(tower: Tower, weights: Weights) -> Stacked:
    """Put all layers in a few arrays, with their channels padded to whole vectors."""
    stem, first_bias = _folded(weights, "stem")
    xp, layout, channels = stem.__array_namespace__(), tower.layout, tower.channels
    kernels, biases, matrices = [], [first_bias], []
    for block in range(tower.blocks):
        for name in ("first", "second"):
            kernel, bias = _folded(weights, f"block{block}_{name}")
            if name == "first" and (dense := weights["params"].get(f"block{block}_pool")):
                matrices.append(dense["kernel"].reshape(2, channels, channels))
                bias = bias + dense["bias"]
            kernels.append(kernel)
            biases.append(bias)
    group_matrices = [
        weights["params"][f"block{block}_group_pool"]["kernel"].reshape(-1, channels, channels)
        for block in tower.group_blocks
    ]
    poolings = [
        xp.stack(each) if each else xp.zeros((1, 1, 1, 1), np.float32)
        for each in (matrices, group_matrices)
    ]
    arrays = stem, xp.stack(kernels), xp.stack(biases), *poolings
    shapes = layout.stem, layout.floats, layout.biases, layout.pooling, layout.group_pooling
    return tuple(_padded(each, shape) for each, shape in zip(arrays, shapes, strict=True))


def tower_weights(tower: Tower, arrays: Stacked) -> TowerWeights[AnyArray]:
    stem, kernels, biases, *poolings = arrays
    xp = stem.__array_namespace__()
    rounded, steps = quantised(tower.processor, kernels)
    scales = xp.concatenate([xp.ones_like(steps[:1]), steps])
    in_bytes = xp.ones(1, np.float32)
    return TowerWeights(in_bytes, stem, kernels, in_words(rounded), scales, biases, *poolings)


def backward_weights(tower: Tower, arrays: Stacked) -> BackwardWeights[AnyArray]:
    """Each input channel is now an output, and so is rounded in steps of its own."""
    _, kernels, _, pooling, group_pooling = arrays
    turned = kernels[:, ::-1, ::-1, :, : tower.inputs].swapaxes(3, 4)
    rounded, steps = quantised(tower.processor, _padded(turned, kernels.shape))
    sums = rounded.astype(np.float32).sum(axis=(1, 2, 3)) * steps
    matrices = pooling.reshape(len(pooling), -1, tower.outputs).swapaxes(1, 2)
    return BackwardWeights(in_words(rounded), steps, sums, matrices, group_pooling.swapaxes(2, 3))


def quantised(processor: Processor, kernels: AnyArray) -> tuple[AnyArray, AnyArray]:
    """Round each output's weights in the finest steps that cannot overflow, and give the steps.

    The kernels are [layers, 3, 3, inputs, outputs], and the steps [layers, outputs].
    """
    xp, (layers, _, _, inputs, outputs) = kernels.__array_namespace__(), kernels.shape
    kernels = xp.where(xp.isfinite(kernels), kernels, 0)
    steps = xp.abs(kernels).reshape(layers, -1, outputs).max(axis=1) / LARGEST_WEIGHT
    if processor.sums_in_16_bits:
        # A sum takes two of the four channels in each word of a run. At worst, all that have
        # weights of one sign are at their largest, and all of those weights were rounded outwards.
        run = run_length(inputs // 4)
        sums = kernels.reshape(layers, -1, run, 2, 2, outputs)
        worst = xp.maximum(*((sign * sums).clip(min=0).sum(axis=(2, 4)) for sign in (1, -1)))
        room = LARGEST_SHORT // processor.largest_activation - run
        steps = xp.maximum(steps, worst.max(axis=(1, 2)) / room)
    divisors = steps.clip(min=np.finfo(np.float32).tiny)[:, None, None, None]
    return xp.rint(kernels / divisors).astype(np.int8), steps


def in_words(kernels: AnyArray) -> AnyArray:
    """Put the bytes from four inputs to one output side by side, in a 32-bit word."""
    fours = kernels.reshape(*kernels.shape[:-2], -1, 4, kernels.shape[-1]).astype(np.int32) & 255
    first, second, third, fourth = (fours[..., byte, :] << 8 * byte for byte in range(4))
    return first | second | third | fourth


def _padded(array: AnyArray, shape: tuple[int, ...]) -> AnyArray:
    room = [(0, wanted - size) for wanted, size in zip(shape, array.shape, strict=True)]
    return array.__array_namespace__().pad(array, room)


def _folded(weights: Weights, name: str) -> tuple[AnyArray, AnyArray]:
    """Give a convolution's kernel and bias, with its batch normalisation worked into them."""
    convolution = weights["params"][name]
    if not (norm := weights["params"].get(f"{name}_norm")):
        return convolution["kernel"], convolution["bias"]
    statistics = weights["batch_stats"][f"{name}_norm"]
    gain = norm["scale"] / np.sqrt(statistics["var"] + BATCH_NORM_EPSILON)
    return convolution["kernel"] * gain, norm["bias"] - statistics["mean"] * gain
