"""A `ResNet`'s stem and blocks, rounded to bytes and laid out for the tower's code."""

from typing import Any

import numpy as np
from jaxtyping import Float, Int8

from nets.cpu.convolution import run_length
from nets.cpu.processors import Processor
from nets.cpu.tower import Tower, TowerWeights
from nets.layers import BATCH_NORM_EPSILON
from nets.network import Weights
from nets.resnet import POOLING_PERIOD

LARGEST_WEIGHT, LARGEST_SHORT = 127, 32767


def tower_weights(tower: Tower, weights: Weights) -> TowerWeights[np.ndarray]:
    laid = TowerWeights(*(np.zeros(shape, np.float32) for shape in tower.layout))
    channels, params = tower.channels, weights["params"]
    laid.stem[..., :channels], laid.biases[0, :channels] = _folded(weights, "stem")
    for layer in range(2 * tower.blocks):
        block, name = layer // 2, ("first", "second")[layer % 2]
        kernel, bias = _folded(weights, f"block{block}_{name}")
        if name == "first" and (dense := params.get(f"block{block}_pool")):
            matrices = np.reshape(dense["kernel"], (2, channels, channels))
            laid.pooling[block // POOLING_PERIOD, :, :channels, :channels] = matrices
            bias = bias + np.asarray(dense["bias"])
        laid.floats[layer, ..., :channels, :channels] = kernel
        laid.biases[1 + layer, :channels] = bias
    rounded, laid.scales[1:] = quantised(tower.processor, laid.floats)
    laid.scales[0] = laid.in_bytes[0] = 1
    return laid._replace(words=in_words(rounded))


def quantised(
    processor: Processor, kernels: Float[np.ndarray, "layers 3 3 inputs outputs"]
) -> tuple[Int8[np.ndarray, "layers 3 3 inputs outputs"], Float[np.ndarray, "layers outputs"]]:
    """Round each output's weights in the finest steps that cannot overflow, and give the steps."""
    layers, _, _, inputs, outputs = kernels.shape
    kernels = np.nan_to_num(kernels, posinf=0, neginf=0)
    steps = np.abs(kernels).max(axis=(1, 2, 3)) / LARGEST_WEIGHT
    if processor.sums_in_16_bits:
        # A sum takes two of the four channels in each word of a run. At worst, all that have
        # weights of one sign are at their largest, and all of those weights were rounded outwards.
        run = run_length(inputs // 4)
        sums = kernels.reshape(layers, -1, run, 2, 2, outputs)
        worst = np.maximum(*((sign * sums).clip(min=0).sum(axis=(2, 4)) for sign in (1, -1)))
        room = LARGEST_SHORT // processor.largest_activation - run
        steps = np.maximum(steps, worst.max(axis=(1, 2)) / room)
    divisors = steps.clip(min=np.finfo(np.float32).tiny)[:, None, None, None]
    return np.rint(kernels / divisors).astype(np.int8), steps


def in_words(kernels: Int8[np.ndarray, "... inputs outputs"]) -> np.ndarray:
    """Put the weights from four inputs to one output side by side."""
    fours = kernels.reshape(*kernels.shape[:-2], -1, 4, kernels.shape[-1]).swapaxes(-1, -2)
    return np.ascontiguousarray(fours).view(np.int32)[..., 0]


def _folded(weights: Weights, name: str) -> tuple[Any, Any]:
    """Give a convolution's kernel and bias, with its batch normalisation worked into them."""

    def arrays(group: str, layer: str) -> dict[str, np.ndarray]:
        return {kind: np.asarray(each) for kind, each in weights[group].get(layer, {}).items()}

    convolution = arrays("params", name)
    if not (norm := arrays("params", f"{name}_norm")):
        return convolution["kernel"], convolution["bias"]
    statistics = arrays("batch_stats", f"{name}_norm")
    gain = norm["scale"] / np.sqrt(statistics["var"] + BATCH_NORM_EPSILON)
    return convolution["kernel"] * gain, norm["bias"] - statistics["mean"] * gain
