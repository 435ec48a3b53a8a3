import jax
import jax.numpy as jnp
import numpy as np
import pytest

from examples.connect_four import ConnectFour
from infra.recipe.search import SearchSettings
from search.batched.listing import EMPTY, listed
from search.batched.mcts import Search


def test_a_list_has_the_marked_actions_in_order_however_full():
    mask = np.random.default_rng(0).random((4, 1000)) < [[0], [0.01], [0.2], [0]]
    mask[3, -256:] = True
    moves = jax.jit(listed, static_argnums=1)(mask, 256)
    for row, marks in zip(moves.actions.tolist(), mask, strict=True):
        assert row == (np.flatnonzero(marks).tolist() + [EMPTY] * 256)[:256]
    numbers = jnp.arange(4000.0).reshape(4, 1000)
    assert (moves.scatter(moves.gather(numbers), 1000) == numbers * mask).all()


@pytest.mark.slow
@pytest.mark.parametrize("rule", ["gumbel", "puct"])
def test_a_search_that_lists_its_moves_decides_as_one_that_does_not(rule):
    weights = np.random.default_rng(0).normal(size=(126, 43)).astype(np.float32)

    def evaluate(planes):
        outputs = planes.reshape(len(planes), -1) @ weights / 3
        return outputs[:, 1:], jnp.tanh(outputs[:, 0])

    def decisions(most_moves):
        game = ConnectFour()
        game.most_moves = most_moves
        search = Search(game, SearchSettings(rule=rule, simulations=12))

        def move(carry, _):
            decision, tree = search.run(evaluate, *carry)
            return (
                game.play(carry[0], decision.action),
                search.advance(tree, decision.action),
            ), decision

        state = game.play(game.start([""] * 7), jnp.arange(7))
        return jax.lax.scan(move, (state, search.new_tree(state)), length=5)[1]

    for dense, short in zip(decisions(None), decisions(7), strict=True):
        np.testing.assert_allclose(dense, short, atol=1e-4)
