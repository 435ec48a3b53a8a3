from dataclasses import replace

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import safetensors.numpy

from board.game import Shape, square_symmetries
from infra.errors import DamagedError
from infra.recipe.learner import LearnerSettings
from infra.recipe.network import NetworkSettings
from kosumi.recipes.composing import load_recipe
from learner.intake.validation import Validator
from learner.training.trainer import Trainer
from learner.window.buffer import Window
from nets import symmetry
from nets.architectures import architecture_for
from nets.file import NetworkFile
from nets.heads import Heads
from nets.network import Matrix, Network
from nets.prediction import Prediction
from players.model import Model
from tests import tiny

CHESS_LIKE = Shape(8, 8, planes=5, actions_per_point=73, extra_actions=0)
GO_LIKE = Shape(5, 5, planes=5, actions_per_point=1, extra_actions=1)


def random_planes(shape):
    return np.random.default_rng(0).random((3, *shape[:3]), np.float32)


def test_agz19_has_the_published_architecture():
    weights = Model(load_recipe("agz19")).network.weight_shapes()["params"]
    kernels = {name: layer["kernel"].shape for name, layer in weights.items() if "kernel" in layer}
    tower = [kernels.pop(name) for name in list(kernels) if name.startswith("block")]
    assert tower == [(3, 3, 256, 256)] * 38
    assert kernels == {
        "stem": (3, 3, 17, 256),
        "policy_planes": (1, 1, 256, 2),
        "policy": (722, 362),
        "value_plane": (1, 1, 256, 1),
        "hidden": (361, 256),
        "value": (256, 1),
    }
    assert sum(name.endswith("_norm") for name in weights) == 41


@pytest.mark.parametrize("shape", [GO_LIKE, CHESS_LIKE])
@pytest.mark.parametrize("modern", [False, True])
def test_heads_fit_the_game_and_are_optional(shape, modern):
    settings = NetworkSettings(2, 8, not modern, modern, ownership=modern, score=modern)
    network = architecture_for(settings, Heads(shape))
    weights = jax.eval_shape(lambda: network.random_weights(0))
    found = jax.eval_shape(lambda weights: network.predict(weights, random_planes(shape)), weights)
    assert (found.policy_logits.shape, found.value.shape) == ((3, shape.actions), (3,))
    optional = [head and head.shape for head in (found.score, found.ownership)]
    assert optional == ([(3,), (3, shape.points)] if modern else [None, None])


def test_an_accelerator_computes_in_bfloat16_from_the_same_weights(monkeypatch):
    exact = architecture_for(NetworkSettings(2, 8), Heads(GO_LIKE))
    monkeypatch.setattr(jax, "default_backend", lambda: "tpu")
    fast = architecture_for(NetworkSettings(2, 8), Heads(GO_LIKE))
    assert (exact.module.dtype, fast.module.dtype) == (jnp.float32, jnp.bfloat16)
    weights, planes = exact.random_weights(0), random_planes(GO_LIKE)
    logits = [jax.jit(each.predict)(weights, planes).policy_logits for each in (exact, fast)]
    assert logits[1].dtype == jnp.float32
    assert 0 < np.abs(logits[0] - logits[1]).max() < 0.01


def test_a_network_file_is_plain_safetensors_and_reads_back_whole():
    data = tiny.network().to_bytes()
    assert safetensors.numpy.load(data)["params/stem/kernel"].shape == (3, 3, 16, 8)
    again = NetworkFile.from_bytes(data, "file")
    assert again.recipe == tiny.recipe()
    jax.tree.map(np.testing.assert_array_equal, again.weights, tiny.network().weights)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda data: data[:-10],
        lambda data: data[:-1] + bytes([data[-1] ^ 1]),
        lambda data: data.replace(b"7.5", b"6.5"),
        lambda data: b"",
        lambda data: safetensors.numpy.save({"other": np.zeros(3)}),
    ],
)
def test_a_damaged_or_foreign_file_is_named(spoil):
    with pytest.raises(DamagedError, match=r"mine\.safetensors"):
        NetworkFile.from_bytes(spoil(tiny.network().to_bytes()), "mine.safetensors")


def is_equivariant(network, weights):
    planes, turn = random_planes(GO_LIKE), square_symmetries(5)
    turned = planes[0].reshape(25, -1)[turn].reshape(8, 5, 5, -1)
    found = jax.jit(network.predict)(weights, turned)
    pairs = [(head[:, :25], head[0][turn]) for head in (found.policy_logits, found.ownership)]
    pairs += [(head, head[0]) for head in (found.value, found.score, found.policy_logits[:, 25])]
    return all(np.allclose(each, expected, atol=1e-5) for each, expected in pairs)


@pytest.mark.slow
def test_tied_weights_treat_the_symmetries_alike_and_averaging_keeps_them_tied():
    settings = NetworkSettings(2, 16, ownership=True, score=True, counting=True, symmetric=True)
    network, rng = architecture_for(settings, Heads(GO_LIKE)), np.random.default_rng(0)
    params = network.random_weights(0)["params"]
    assert is_equivariant(network, {"params": params})
    kernel = params["stem"]["kernel"]
    assert not np.allclose(kernel, kernel[::-1])  # and yet it can tell up from down

    change = jax.tree.map(lambda leaf: rng.normal(0, 0.05, leaf.shape).astype(np.float32), params)
    for step, stays in ((change, False), (symmetry.averaged(settings, change), True)):
        assert is_equivariant(network, {"params": jax.tree.map(np.add, params, step)}) == stays


@pytest.mark.slow
@pytest.mark.parametrize(("komi", "sign"), [(20.5, 1), (29.5, -1)])
def test_a_new_counting_network_expects_whoever_owns_enough_to_win(komi, sign):
    model = Model(tiny.recipe("network.counting=true", f"game.komi={komi}"))
    game, weights = model.game, model.network.random_weights(0)
    weights["params"]["ownership"]["bias"] += 10  # Black, who is to move, owns all 25 points
    planes = game.planes(game.pack(game.start([game.new_setup()]).position))
    assert sign * np.tanh(model.network.predict(weights, planes).value[0]) > 0.8


@pytest.mark.slow
@pytest.mark.parametrize(
    "kind",
    [
        {"ownership": True, "score": True, "draws": True, "counting": True},
        {"batch_norm": True, "global_pooling": False},
        {"kind": "plain", "towers": 2, "rollouts": True},
    ],
)
def test_a_blank_network_has_no_preferences_but_keeps_its_features(kind):
    network = architecture_for(NetworkSettings(1, 8, **kind), Heads(GO_LIKE))
    weights = jax.tree.map(lambda leaf: np.abs(leaf) + 0.01, network.random_weights(0))
    planes = random_planes(GO_LIKE)  # with those weights, every unit is active
    ask = jax.jit(network.predict)
    assert all(np.any(head) for head in jax.tree.leaves(ask(weights, planes)))
    assert not any(np.any(head) for head in jax.tree.leaves(ask(network.blank(weights), planes)))
    convolutions = [leaf for leaf in jax.tree.leaves(network.blank(weights)) if leaf.ndim == 4]
    assert convolutions and all(map(np.any, convolutions))


class Linear(Network):
    """All that the protocol asks for, and a word for Muon."""

    def initial_weights(self, key):
        return {"params": {"matrix": jax.random.normal(key, (25 * 16, 27)) / 100}}

    def predict(self, weights, planes):
        outputs = planes.reshape(len(planes), -1) @ weights["params"]["matrix"]
        return Prediction(outputs[:, :-1], outputs[:, -1], None, None)

    def as_matrix(self, array):
        return Matrix((0,), 1)


@pytest.mark.slow
def test_any_network_that_keeps_the_protocol_trains_and_muon_takes_its_matrices(monkeypatch):
    monkeypatch.setattr("learner.training.trainer.network_for", lambda *_: network)
    game, settings, network = tiny.model().game, LearnerSettings(warmup_steps=0), Linear()
    (window := Window(game)).add(Validator(game).replay(tiny.games(20)), settings, 0)
    batch, trainer = (
        window.draw(128, np.random.default_rng(0)),
        Trainer(replace(tiny.recipe(), learner=settings)),
    )
    first = jax.device_get(network.random_weights(0))
    state, before = trainer.step(trainer.begin(first), batch, 0)
    change = state.weights["params"]["matrix"] - first["params"]["matrix"]
    strengths = np.linalg.svd(change, compute_uv=False)
    assert strengths[0] < 2 * strengths[20]  # Muon's updates are nearly orthogonal
    assert trainer.step(state, batch, 1)[1]["total"] < before["total"]
