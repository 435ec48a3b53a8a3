import jax
import numpy as np
import pytest

from infra.errors import UserError
from kosumi.recipes.composing import load_recipe
from learner.intake.validation import Validator
from learner.training.trainer import Trainer
from learner.window.buffer import Window
from players.model import Model
from tests import tiny

DENSE = "network.ownership=false", "network.global_pooling=false"
SIGMOID = "network.activation=sigmoid", "learner.policy_loss=squared"
VARIANTS = {
    "perceptron": ("network.kind=perceptron", *DENSE, *SIGMOID),
    "pooled": ("network.kind=plain", "network.max_pooling=true", "network.dropout=0.2", *DENSE),
    "two towers": ("network.towers=2", "network.batch_norm=true"),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", VARIANTS)
def test_each_trains_through_the_same_step(name):
    model = Model(recipe := tiny.recipe(*VARIANTS[name], "learner.learning_rate=0.02"))
    settings, window = recipe.learner, Window(model.game)
    window.add(Validator(model.game).replay(tiny.games(4)), settings, 0)
    batch = window.draw(32, np.random.default_rng(0))
    trainer, history = Trainer(recipe), []
    state = trainer.begin(model.network.random_weights(0))
    for step in range(400):
        state, losses = trainer.step(state, batch, step)
        history.append(losses)
    for loss in ("policy", "value"):
        assert history[-1][loss] < 0.97 * history[0][loss]


def test_two_towers_share_nothing():
    network = Model(tiny.recipe("network.towers=2")).network
    weights, planes = network.random_weights(0), np.ones((1, 5, 5, 16), np.float32)
    params = weights["params"] | {"value": network.random_weights(1)["params"]["value"]}
    first, second = (network.predict(each, planes) for each in (weights, {"params": params}))
    assert (first.policy_logits == second.policy_logits).all()
    assert first.value != second.value


def test_alphago19_has_the_published_layers():
    params = Model(load_recipe("alphago19")).network.weight_shapes()["params"]
    kernels = jax.tree.map(lambda each: each.shape, {n: p["kernel"] for n, p in params.items()})
    layers = [kernels[name] for name in [*(f"layer{n}" for n in range(12)), "policy"]]
    assert layers == [(5, 5, 49, 192), *[(3, 3, 192, 192)] * 11, (192, 1)]
    assert "layer12" not in kernels


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        (["network.dropout=0.5"], "for a plain network or a perceptron"),
        (["network.kind=plain", "network.max_pooling=true"], "needs dense heads"),
        (["network.kind=perceptron", "network.ownership=true"], "no output for each point"),
        (["network.towers=2", "growth.stages=[{step=5, blocks=9}]"], "Only one residual tower"),
        (["network.kind=patterns", "game.planes=agz"], "rich planes"),
    ],
)
def test_settings_that_do_not_go_together_are_named(changes, cause):
    with pytest.raises(UserError, match=cause):
        tiny.recipe(*changes)
