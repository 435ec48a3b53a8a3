"""The parts of the heads that only chess has."""

import jax
import numpy as np
import pytest

from board.chess.game import Chess
from board.chess.settings import ChessSettings
from board.chess.setup import Setup
from infra.errors import UserError
from kosumi.recipes.composing import load_recipe
from nets.architectures import network_for

pytestmark = pytest.mark.slow

GAME = Chess(ChessSettings(planes="attacks"))
QUEEN_ATTACKED = "4k3/8/8/3q4/4P3/8/8/4K3 w - - 0 1"
QUEEN_SAFE = "4k3/8/8/q7/4P3/8/8/5K2 w - - 0 1"


def network(*assignments):
    return network_for(load_recipe("chess", assignments), GAME)


@pytest.fixture(scope="module")
def planes():
    state = GAME.start([Setup(fen=fen).text() for fen in (QUEEN_ATTACKED, QUEEN_SAFE)])
    return jax.jit(lambda position: GAME.planes(GAME.pack(position)))(state.position)


def test_one_weight_is_the_worth_of_a_queen_that_can_be_taken_for_nothing(planes):
    small = network("channels=8")
    weights = small.blank(jax.device_get(small.random_weights(0)))
    weights["params"]["tally_value"]["kernel"][:96].reshape(12, 8)[10, 2] = 2
    assert jax.jit(small.predict)(weights, planes).value.tolist() == [1, 0]


def test_they_give_the_same_answers_in_a_grown_network(planes):
    small, large = network("channels=8"), network("channels=12", "blocks=3")
    rng = np.random.default_rng(0)
    old = jax.tree.map(lambda x: x + rng.normal(0, 0.05, x.shape), small.random_weights(1))
    before = jax.jit(small.predict)(old, planes)
    after = jax.jit(large.predict)(large.grown(old, large.random_weights(2)), planes)
    for was, now in zip(jax.tree.leaves(before), jax.tree.leaves(after), strict=True):
        np.testing.assert_allclose(now, was, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize(
    "more", [["kind=residual"], ["kind=plain", "max_pooling=true", "stages=[]"]]
)
def test_the_recipe_can_still_be_given_dense_heads(planes, more):
    dense = network("global_pooling=false", *more)
    prediction = jax.eval_shape(dense.predict, dense.weight_shapes(), planes)
    assert prediction.policy_logits.shape == (2, GAME.shape.actions)


@pytest.mark.parametrize(
    ("recipe", "assignment"), [("go9", "dangers=true"), ("chess", "planes=rich")]
)
def test_dangers_are_refused_where_the_planes_do_not_show_them(recipe, assignment):
    with pytest.raises(UserError, match=r"network\.dangers"):
        load_recipe(recipe, [assignment])
