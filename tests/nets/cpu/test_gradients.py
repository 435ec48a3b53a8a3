from functools import partial

import jax
import numpy as np
import pytest

from nets.cpu import processors
from nets.cpu.choice import for_training
from nets.cpu.float_training import convolve
from players.model import Model
from tests import tiny
from tests.nets.cpu.machines import every_native


def by_xla(x, kernel):
    layout = "NHWC", "HWIO", "NHWC"
    return jax.lax.conv_general_dilated(x, kernel, (1, 1), "SAME", dimension_numbers=layout)


@every_native
@pytest.mark.parametrize("shape", [(32, 9, 9, 24, 24), (3, 19, 19, 21, 12), (6, 6, 7, 2, 5)])
def test_a_convolution_and_both_its_gradients_are_xlas(processor, shape):
    rng, (*board, inputs, outputs) = np.random.default_rng(0), shape
    x, kernel, slopes = (
        rng.integers(-4, 5, each).astype(np.float32)
        for each in ((*board, inputs), (3, 3, inputs, outputs), (*board, outputs))
    )

    def passes(function):
        result, backwards = jax.vjp(function, x, kernel)
        return result, *backwards(slopes)

    for found, expected in zip(passes(partial(convolve, processor)), passes(by_xla), strict=True):
        np.testing.assert_array_equal(found, expected)


@pytest.mark.skipif(not processors.available(), reason="this CPU has no kernels")
def test_a_whole_network_has_the_gradient_that_it_has_under_xla():
    model = Model(recipe := tiny.recipe("network.blocks=2", "network.batch_norm=true"))
    weights, fast = model.network.random_weights(0), for_training(model.network, recipe.cpu)
    planes = np.random.default_rng(0).random((4, *model.game.shape[:3]), np.float32)

    def gradient(network):
        def loss(weights):
            prediction, _ = network.predict_in_training(weights, planes, jax.random.key(0))
            return sum(((each - 1) ** 2).sum() for each in jax.tree.leaves(prediction))

        # The tests' quicker emitters get this gradient wrong with AVX2, with or without kernels.
        as_users_do = {"xla_cpu_use_fusion_emitters": True}
        return jax.tree.leaves(jax.jit(jax.grad(loss), compiler_options=as_users_do)(weights))

    assert fast != model.network
    for found, expected in zip(gradient(fast), gradient(model.network), strict=True):
        np.testing.assert_allclose(found, expected, rtol=1e-3, atol=1e-3)
