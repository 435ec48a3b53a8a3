"""Each processor's code against plain NumPy, which shares nothing with it."""

import itertools

import numpy as np
import pytest

from nets.cpu.convolution import Layer, convolution, interleaved_length, kernel_gradient
from nets.cpu.quantise import in_words, quantised
from nets.cpu.tower import Tower, activation
from tests.nets.cpu.machines import every_processor, run

SHAPES = [(9, 9, 32), (19, 19, 16), (1, 1, 8), (2, 3, 24), (6, 7, 40), (5, 13, 56), (3, 25, 72)]
every_shape = pytest.mark.parametrize(("height", "width", "channels"), SHAPES)


def windows(bordered):
    height, width = (each - 2 for each in bordered.shape[:2])
    for down, across in itertools.product(range(3), repeat=2):
        yield (down, across), bordered[down : down + height, across : across + width]


def plain(bordered, kernel):
    return sum(window @ kernel[place] for place, window in windows(bordered))


def with_border(array):
    return np.pad(array, [(1, 1), (1, 1), (0, 0)])


def in_bytes(processor, activations, kernel):
    (height, width, inputs), outputs = activations.shape, kernel.shape[-1]
    layer = Layer(height, width, inputs // 4, inputs // 4, outputs, in_bytes=True)
    found = np.full((height, width, outputs), np.nan, np.float32)
    run(
        processor,
        lambda module: convolution(module, "convolve", processor, layer),
        *(with_border(activations).astype(np.uint8), in_words(kernel)),
        *(np.ones(outputs, np.float32), np.zeros(outputs, np.float32), found),
    )
    return found


@every_processor
@every_shape
def test_a_convolution_in_bytes_is_exact(processor, height, width, channels):
    rng = np.random.default_rng(channels)
    activations = rng.integers(processor.largest_activation + 1, size=(height, width, channels))
    floats = rng.normal(size=(1, 3, 3, channels, processor.padded(channels))) ** 3
    (kernel,), _ = quantised(processor, floats)
    expected = plain(with_border(activations), kernel.astype(np.int64))
    np.testing.assert_array_equal(in_bytes(processor, activations, kernel), expected)


@every_processor
@pytest.mark.parametrize("channels", [8, 32, 40])
def test_the_largest_weights_and_activations_do_not_overflow(processor, channels):
    activations = np.full((3, 3, channels), processor.largest_activation)
    floats = np.random.default_rng(0).uniform(0.9, 1, (1, 3, 3, channels, 16))
    floats[..., ::2] *= -1
    (kernel,), _ = quantised(processor, floats)
    expected = plain(with_border(activations), kernel.astype(np.int64))
    assert np.abs(expected).min() > 2**15
    np.testing.assert_array_equal(in_bytes(processor, activations, kernel), expected)


@every_processor
def test_each_weight_is_rounded_to_the_nearest_step(processor):
    floats = np.random.default_rng(0).normal(size=(2, 3, 3, 32, 16))
    floats[1, ..., 3] = 0
    rounded, steps = quantised(processor, floats)
    steps = steps[:, None, None, None]
    assert (np.abs(rounded * steps - floats) <= steps / 2 + 1e-9).all()
    assert np.abs(rounded[0]).max(axis=(0, 1, 2)).min() > 30, "the steps are fine"


@every_processor
@pytest.mark.parametrize("largest", [0, 0.3, 5000])
def test_activations_are_rounded_in_steps_that_fit_the_largest(processor, largest):
    tower = Tower(processor, 3, 5, planes=1, blocks=1, channels=24, pools=False, normalises=False)
    layer = np.random.default_rng(0).uniform(-3, 1, (3, 5, tower.outputs)).astype(np.float32)
    layer *= largest
    bordered, ones = np.zeros((5, 7, tower.outputs), np.uint8), np.ones(tower.outputs, np.float32)
    steps = 0 * ones
    run(processor, lambda module: activation(module, tower, True), layer, ones, bordered, steps)
    assert np.abs(bordered * steps - with_border(layer.clip(0))).max() <= 0.501 * steps[0]
    assert bordered.max() == (processor.largest_activation if largest else 0)


@every_processor
@pytest.mark.parametrize(("height", "width", "channels"), [(9, 9, 21), (11, 19, 3), (1, 2, 40)])
def test_a_convolution_in_floats_and_its_gradient_are_exact_for_whole_numbers(
    processor, height, width, channels
):
    def numbers(*shape):
        return rng.integers(-9, 10, shape).astype(np.float32)

    rng, outputs = np.random.default_rng(0), processor.padded(channels)
    layer = Layer(height, width, channels, channels, outputs, in_bytes=False, onto="relu")
    inputs, kernel = with_border(numbers(height, width, channels)), numbers(3, 3, channels, outputs)
    scale, bias, old = numbers(outputs), numbers(outputs), numbers(height, width, outputs)
    found, gradient = old.copy(), kernel.copy()

    def written(write):
        return lambda module: write(module, "function", processor, layer)

    run(processor, written(convolution), inputs, kernel, scale, bias, found)
    np.testing.assert_array_equal(found, old.clip(0) + plain(inputs, kernel) * scale + bias)
    run(processor, written(kernel_gradient), inputs, old, gradient)
    for place, window in windows(inputs):
        expected = kernel[place] + np.einsum("hwi,hwo->io", window, old)
        np.testing.assert_array_equal(gradient[place], expected)


@every_processor
@pytest.mark.parametrize(("height", "width", "channels"), [(9, 9, 24), (2, 3, 40)])
@pytest.mark.parametrize("is_extreme", [False, True])
def test_a_kernels_gradient_in_bytes_is_exact(processor, height, width, channels, is_extreme):
    def words(bordered, start, length):
        """Put the same place of each quarter of the board in one word."""
        row = np.pad(bordered.reshape(-1, bordered.shape[-1]), [(0, 8), (0, 0)])[start:]
        return np.stack([row[part * quarter :][:length] for part in range(4)], -1).astype(np.uint8)

    rng, outputs, most = (
        np.random.default_rng(0),
        processor.padded(channels),
        processor.largest_activation,
    )
    inputs = rng.integers(most * is_extreme, most + 1, (height, width, channels))
    slopes = rng.integers(-(most // 2), most // 2 + 1, (height, width, outputs))
    if is_extreme:
        slopes = np.broadcast_to(np.sign(slopes[0, 0]) * (most // 2), slopes.shape)
    layer = Layer(height, width, channels, channels, outputs, in_bytes=True)
    quarter, found = interleaved_length(height, width), np.ones((3, 3, channels, outputs), "f4")
    run(
        processor,
        lambda module: kernel_gradient(module, "function", processor, layer),
        words(with_border(inputs), 0, quarter + 2 * (width + 3)),
        words(with_border(slopes), width + 3, quarter),
        *(found, np.float32([2])),
    )
    for place, window in windows(with_border(inputs)):
        np.testing.assert_array_equal(
            found[place], 1 + 2 * np.einsum("hwi,hwo->io", window, slopes)
        )
