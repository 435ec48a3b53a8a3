import logging
import os
import subprocess
import sys
from functools import cache

import jax
import numpy as np
import pytest

from board.go.arena import GoArena
from kosumi.recipes.assignments import changed
from nets.cpu import choice, processors
from nets.cpu.network import EightBit, in_floats
from players.model import Model
from players.names import BUNDLED, network_named
from players.probe import sample_planes
from tests import tiny
from tests.nets.cpu.machines import every_native

needs_kernels = pytest.mark.skipif(not processors.available(), reason="this CPU has no kernels")
ARCHITECTURES = {
    "pooled": ["network.blocks=5", "network.channels=20"],
    "groups": ["network.blocks=5", "network.channels=36", "network.group_pooling=true"],
    "majority": ["network.blocks=3", "network.group_pooling=true", "network.majority_groups=true"],
    "odd": ["network.blocks=2", "network.channels=13", "game.size=6", "network.symmetric=false"],
    "agz": ["network.blocks=2", "network.batch_norm=true", "network.global_pooling=false"],
}


@cache
def bundled():
    file = network_named(BUNDLED)
    model = Model(file.recipe)
    return model.network, file.weights, sample_planes(model.game, GoArena(9, 7.5), 60)


def predicted(network, weights, planes):
    return jax.device_get(jax.jit(network.predict)(weights, planes))


def assert_alike(found, expected, share):
    for ours, theirs in zip(jax.tree.leaves(found), jax.tree.leaves(expected), strict=True):
        assert np.abs(ours - theirs).max() <= share * np.abs(theirs).max(initial=0.2)


@every_native
@pytest.mark.parametrize("name", ARCHITECTURES)
def test_the_tower_predicts_as_xla_does(processor, name):
    model, rng = Model(tiny.recipe(*ARCHITECTURES[name])), np.random.default_rng(0)
    weights = jax.tree.map(
        lambda each: each + rng.normal(0, 0.05, each.shape).astype(np.float32),
        jax.device_get(model.network.random_weights(0)),
    )
    planes = rng.integers(2, size=(5, *model.game.shape[:3])).astype(np.float32)
    network = EightBit(model.network, processor, lambda: planes)
    prepared, expected = network.prepared(weights), predicted(model.network, weights, planes)
    assert prepared["tower"].in_bytes
    assert_alike(predicted(network, in_floats(prepared), planes), expected, 1e-4)
    assert_alike(predicted(network, prepared, planes), expected, 0.1)


@every_native
def test_the_bundled_network_keeps_its_moves_whatever_else_is_in_the_batch(processor):
    stored, weights, planes = bundled()
    network = EightBit(stored, processor, lambda: planes)
    prepared = network.prepared(weights)
    found, expected = predicted(network, prepared, planes), predicted(stored, weights, planes)
    assert prepared["tower"].in_bytes
    assert (found.policy_logits != expected.policy_logits).any()
    assert np.mean(found.policy_logits.argmax(1) == expected.policy_logits.argmax(1)) >= 0.85
    alone = predicted(network, prepared, planes[7:8])
    np.testing.assert_allclose(alone.policy_logits[0], found.policy_logits[7], atol=1e-4)


@every_native
def test_a_network_that_8_bits_would_spoil_runs_in_floats(processor, caplog):
    stored, weights, planes = bundled()
    lopsided = jax.tree.map(np.array, weights)
    for block in range(7):  # the same function, but one channel drowns the rest
        first, second = (lopsided["params"][f"block{block}_{n}"] for n in ("first", "second"))
        pools = (lopsided["params"].get(f"block{block}_{n}", {}) for n in ("pool", "group_pool"))
        for layer in first, *pools:
            for array in layer.values():
                array[..., 0] *= 4096
        second["kernel"][:, :, 0] /= 4096
    network = EightBit(stored, processor, lambda: planes)
    found = predicted(network, network.prepared(lopsided), planes)
    assert "will run in float32" in caplog.text
    assert_alike(found, predicted(stored, weights, planes), 1e-3)


@needs_kernels
@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ([], "Playing in 8 bits, with A"),
        (["cpu.kernels=false"], "Playing under XLA, as cpu.kernels is off"),
        (["network.towers=2"], "Playing under XLA, as the network is not one residual tower"),
    ],
)
def test_the_log_says_what_plays(changes, said, caplog):
    recipe = changed(tiny.recipe(), changes)
    choice._say_once.cache_clear()
    with caplog.at_level(logging.INFO):
        model = Model(recipe)
    assert said in caplog.text
    assert (model.playing is model.network) == bool(changes)


@needs_kernels
def test_the_log_does_not_take_the_float_reference_for_what_trains(caplog):
    recipe = tiny.recipe()
    network = Model(recipe).network
    choice._say_once.cache_clear()
    with caplog.at_level(logging.INFO):
        choice.for_training(network, recipe.cpu)
        choice.for_training(network, recipe.cpu, in_bytes=False)
    assert [each.split(",")[0] for each in caplog.messages] == ["Training in 8 bits"]


def test_a_cpu_without_the_instructions_is_left_to_xla(monkeypatch):
    monkeypatch.setattr(processors, "available", tuple)
    model = Model(tiny.recipe())
    assert model.playing is model.network is choice.for_training(model.network, tiny.recipe().cpu)


def share_a_batch_among_threads():
    stored, weights, planes = bundled()
    network = EightBit(stored, processors.available()[0], lambda: planes)
    predict, prepared = jax.jit(network.predict), network.prepared(weights)
    singly = np.concatenate([predict(prepared, each[None]).ownership for each in planes])
    for _ in range(200):
        np.testing.assert_allclose(predict(prepared, planes).ownership, singly, atol=1e-4)


@needs_kernels
@pytest.mark.slow
def test_threads_share_a_batch():
    script = "import tests.nets.cpu.test_eight_bits as tests; tests.share_a_batch_among_threads()"
    threads = os.environ | {"PJRT_NPROC": "4"}
    subprocess.run([sys.executable, "-c", script], env=threads, check=True, timeout=300)
