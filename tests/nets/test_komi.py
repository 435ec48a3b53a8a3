"""With `hide_komi`, the komi reaches the count and nothing before it."""

from dataclasses import replace

import jax
import numpy as np
import onnxruntime
import pytest

from board.go.setup import Setup
from kosumi.runs.onnx import to_onnx
from nets.cpu.choice import for_training
from nets.file import NetworkFile
from players.model import Model
from tests import tiny

pytestmark = pytest.mark.slow

RECIPE = tiny.recipe("network.counting=true", "network.hide_komi=true")


def planes_at(model, komi):
    """Give a position with Black to play, and one with White."""
    setups = [Setup(komi, 50, (6, 7), (12,), player).text() for player in (0, 1)]
    return model.game.planes(model.game.pack(model.game.start(setups).position))


def weights_of(model):
    rng = np.random.default_rng(0)
    shapes = model.network.weight_shapes()
    return jax.tree.map(lambda each: rng.normal(0, 0.1, each.shape).astype("f"), shapes)


@pytest.mark.parametrize("form", ["under XLA", "in play", "in training"])
def test_the_komi_moves_the_lead_point_for_point_and_not_the_ownership(form):
    model = Model(RECIPE)
    network = {
        "under XLA": model.network,
        "in play": model.playing,
        "in training": for_training(model.network, RECIPE.cpu),
    }[form]
    weights, predict = network.prepared(weights_of(model)), jax.jit(network.predict)
    low, high = (predict(weights, planes_at(model, komi)) for komi in (0.5, 20.5))
    np.testing.assert_array_equal(low.ownership, high.ownership)
    np.testing.assert_allclose(high.counted - low.counted, [-20, 20], atol=1e-3)


def test_hiding_the_komi_from_a_trained_network_changes_nothing_at_the_usual_komi():
    hiding = Model(RECIPE)
    seeing = Model(replace(RECIPE, network=replace(RECIPE.network, hide_komi=False)))
    for komi, is_same in ((7.5, True), (20.5, False)):
        inputs = weights_of(hiding), planes_at(hiding, komi)
        hidden, seen = (each.network.predict(*inputs).ownership for each in (hiding, seeing))
        assert np.allclose(hidden, seen, atol=1e-6) == is_same


def test_an_exported_model_hides_it_too():
    model = Model(RECIPE)
    file = NetworkFile(weights_of(model), RECIPE, steps=0)
    session = onnxruntime.InferenceSession(to_onnx(file, RECIPE.game))
    low, high = (
        session.run(["ownership", "lead"], {"planes": np.asarray(planes_at(model, komi))})
        for komi in (0.5, 20.5)
    )
    np.testing.assert_array_equal(low[0], high[0])
    np.testing.assert_allclose(high[1] - low[1], [-20, 20], atol=1e-3)
