"""Given the same board, evaluations and noise, the search must grow the same tree as mctx."""

from functools import partial

import jax
import jax.numpy as jnp
import mctx
import numpy as np
import pytest

from board.game import sign_of
from infra.recipe.search import SearchSettings
from search.batched.mcts import Search
from search.batched.tree import node_at
from tests.diagrams import GO5, setup

LANES, SIMULATIONS = 24, 48
WEIGHTS = np.random.default_rng(0).normal(size=(25 * 16, 27)).astype(np.float32) / 6


def evaluate(planes):
    # No passes, so no game ends: there mctx adds nodes without end, and Kosumi adds none.
    outputs = planes.reshape(len(planes), -1) @ WEIGHTS
    return outputs[:, :26].at[:, 25].set(-30), jnp.tanh(outputs[:, 26])


def varied_states():
    rng = np.random.default_rng(1)
    diagrams = [rng.permutation(list("XO" + "." * 23)) for _ in range(LANES)]
    return GO5.start([setup(" ".join(marks), n % 2) for n, marks in enumerate(diagrams)])


def mctx_inputs(state):
    def outputs(position):
        logits, value = evaluate(GO5.planes(GO5.pack(position)))
        embedding = jax.tree.map(lambda leaf: jnp.moveaxis(leaf, -1, 0), position)
        return jnp.where(GO5.worth_searching(position), logits, -1e9), value, embedding

    def recurrent(_, key, action, embedding):
        position = GO5.step(jax.tree.map(lambda leaf: jnp.moveaxis(leaf, 0, -1), embedding), action)
        logits, value, embedding = outputs(position)
        return mctx.RecurrentFnOutput(
            reward=GO5.result(position).outcome * -sign_of(position.to_play),
            discount=-jnp.ones(LANES),
            prior_logits=logits,
            value=value,
        ), embedding

    logits, value, embedding = outputs(state.position)
    return mctx.RootFnOutput(prior_logits=logits, value=value, embedding=embedding), recurrent


def ours(search, state, key=None):
    decision, tree = jax.jit(partial(search.run, evaluate))(state, search.new_tree(state), key)
    return decision, node_at(tree, tree.lanes, tree.root)


def assert_same_root(root, theirs):
    summary = theirs.search_tree.summary()
    np.testing.assert_array_equal(root.visits, summary.visit_counts)
    np.testing.assert_allclose(root.values(jnp.zeros((LANES, 1))), summary.qvalues, atol=1e-5)
    assert (theirs.search_tree.parents > 0).sum() > LANES * SIMULATIONS / 4  # it went deep


@pytest.mark.slow
@pytest.mark.parametrize("considered", [5, 16])
def test_gumbel_search_agrees(considered, monkeypatch):
    state = varied_states()
    theirs = jax.jit(
        lambda: mctx.gumbel_muzero_policy(
            None,
            jax.random.key(0),
            *mctx_inputs(state),
            SIMULATIONS,
            invalid_actions=~GO5.legal(state),
            max_num_considered_actions=considered,
        )
    )()
    search = Search(GO5, SearchSettings(simulations=SIMULATIONS, considered_moves=considered))
    noise = theirs.search_tree.extra_data.root_gumbel
    monkeypatch.setattr(type(search.rule), "noise", lambda *_: noise)
    decision, root = ours(search, state, jax.random.key(0))
    assert_same_root(root, theirs)
    np.testing.assert_array_equal(decision.action, theirs.action)
    np.testing.assert_allclose(decision.policy, theirs.action_weights, atol=1e-4)


@pytest.mark.slow
def test_puct_agrees():
    def raw_values(tree, node):
        barred = tree.children_prior_logits[node] < -1e8
        return jnp.where(tree.children_visits[node] > 0, tree.qvalues(node), 0) - 9 * barred

    state = varied_states()
    theirs = jax.jit(
        lambda: mctx.muzero_policy(
            None,
            jax.random.key(0),
            *mctx_inputs(state),
            SIMULATIONS,
            invalid_actions=~GO5.legal(state),
            qtransform=raw_values,
            dirichlet_fraction=0.0,
            pb_c_init=1.5,
            pb_c_base=1e12,
        )
    )()
    settings = SearchSettings("puct", SIMULATIONS, first_play="draw", first_play_reduction=0)
    decision, root = ours(Search(GO5, settings), state)
    assert_same_root(root, theirs)
    np.testing.assert_allclose(decision.policy, theirs.action_weights, atol=1e-6)
