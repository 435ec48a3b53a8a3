"""The 8-bit tower's backward pass, beside the gradient that XLA finds in float32."""

import jax
import numpy as np
import pytest
from llvmlite import ir

from board.game import Shape
from infra.recipe.network import NetworkSettings
from nets.architectures import architecture_for
from nets.cpu import backward, calls, processors
from nets.cpu.byte_training import EightBitTraining
from nets.cpu.code import FLOAT, POINTER, Code, compiled, prepared
from nets.cpu.tower import Tower
from nets.heads import Heads
from tests.nets.cpu.machines import every_native, run, without_vnni

POOLED = (
    NetworkSettings(5, 12, group_pooling=True, majority_groups=True, ownership=True, score=True),
    Shape(6, 7, 5, 1, 1),
)
DENSE = NetworkSettings(1, 40, global_pooling=False), Shape(3, 3, 2, 1, 0)


def errors(processor, settings, shape):
    """Give each layer's error, over the size of its gradient."""
    exact = architecture_for(settings, Heads(shape))
    rng = np.random.default_rng(0)

    def drawn(each):  # larger than a new network's, so that every block and head matters
        inputs = np.prod(each.shape[:-1]) if each.ndim > 1 else 100
        return rng.normal(0, inputs**-0.5, each.shape).astype(np.float32)

    params = jax.tree.map(drawn, exact.weight_shapes()["params"])
    planes = rng.random((23, *shape[:3]), np.float32)

    def gradient(network):
        def loss(params):
            prediction = network.predict({"params": params}, planes)
            return sum(((each - 1) ** 2).mean() for each in jax.tree.leaves(prediction))

        as_users_do = {"xla_cpu_use_fusion_emitters": True}
        found = jax.jit(jax.grad(loss), compiler_options=as_users_do)(params)
        return {name: np.concatenate(list(map(np.ravel, x.values()))) for name, x in found.items()}

    found, expected = gradient(EightBitTraining(exact.module, processor)), gradient(exact)
    return {n: np.linalg.norm(found[n] - x) / np.linalg.norm(x) for n, x in expected.items()}


@every_native
def test_every_layers_gradient_is_near_float32s(processor):
    assert max(errors(processor, *POOLED).values()) < 0.15


@pytest.mark.skipif(not processors.available(), reason="this CPU has no kernels")
def test_threads_can_share_a_batch_unevenly_on_a_tiny_board(monkeypatch):
    monkeypatch.setenv("PJRT_NPROC", "3")
    assert max(errors(processors.available()[0], *DENSE).values()) < 0.15


@pytest.mark.skipif(processors.ARM in processors.available(), reason="the test above runs it")
@pytest.mark.skipif(not processors.available(), reason="this CPU has no kernels")
def test_arms_layout_has_that_gradient_too_and_compiles_for_arm(monkeypatch):
    def for_this_cpu(module, features):
        parsed, machine = prepared(module, features, "aarch64-unknown-linux-gnu")
        assert machine.emit_object(parsed)
        return compiled(without_vnni(module, processors.ARM), processors.available()[0].features)

    monkeypatch.setattr(calls, "compiled", for_this_cpu)
    assert max(errors(processors.ARM, *POOLED).values()) < 0.15


@every_native
def test_slopes_far_below_one_step_are_kept_on_average(processor):
    tower = Tower(processor, 19, 19, 1, blocks=1, channels=48, pools=False, normalises=False)
    slopes = np.zeros((19, 19, tower.outputs), np.float32)
    slopes[..., :16], slopes[..., 16:32], slopes[0, 0, :2] = 0.001, -0.003, (1, -1)
    levels, step = np.zeros((21, 21, tower.outputs), np.uint8), np.zeros(1, np.float32)

    def write(module):
        rounding, code = backward._rounding(module, tower), Code(module, "test", [POINTER] * 3)
        source, target, result = code.arguments
        code.store(code.call(rounding, [source, ir.Constant(FLOAT, 1), target]), result)
        code.ret_void()
        return code.function

    run(processor, write, slopes, levels, step)
    rounded = (levels[1:-1, 1:-1].astype(int) - backward.zero_slope(tower)) * step
    assert np.abs(rounded - slopes).max() < step
    assert not rounded[..., 32:].any()
    assert rounded[1:, :, :16].mean() == pytest.approx(0.001, rel=0.15)
    assert rounded[1:, :, 16:32].mean() == pytest.approx(-0.003, rel=0.15)
