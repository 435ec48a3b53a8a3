"""Every search against minimax, on 64 random games in which a player often moves twice in a row."""

from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from infra.recipe.search import AnalysisSettings, SearchSettings
from nets.prediction import Prediction
from search.batched.mcts import Search
from search.single.leaves import Leaves
from search.single.mcts import SingleSearch
from search.uct import mcts as uct
from search.uct.bandits import ucb1
from search.uct.games import plainly
from tests.games import MOVES, Maze

GAME = Maze()
ROOTS = np.arange(GAME.width)
STATE = GAME.start(ROOTS)
BEST = np.array([GAME.solved(root) for root in ROOTS])
SIGNS = 1 - 2 * GAME.players[ROOTS]


def check(actions, values):
    """The values are the mover's. They are means over moves that explore too, so are not exact."""
    assert [GAME.solved(node) for node in GAME.children[ROOTS, actions]] == BEST.tolist()
    assert np.asarray(values) == pytest.approx(BEST * SIGNS, abs=0.45)


def test_the_games_have_extra_turns_and_moves_that_lose():
    again = GAME.players[GAME.children[ROOTS]] == GAME.players[ROOTS, None]
    mistakes = np.vectorize(GAME.solved)(GAME.children[ROOTS]) != BEST[:, None]
    assert 0.4 < again.mean() < 0.6
    assert mistakes.any(axis=1).mean() > 0.5


@pytest.mark.parametrize("rule", ["gumbel", "puct"])
def test_the_batched_search_agrees(rule):
    def knows_nothing(planes):
        return jnp.zeros((len(planes), MOVES)), jnp.zeros(len(planes))

    search = Search(GAME, SearchSettings(rule=rule, simulations=600, reuse_subtree=False))
    decision, _ = jax.jit(partial(search.run, knows_nothing))(STATE, search.new_tree(STATE))
    check(np.asarray(decision.action), decision.value)


def test_the_search_of_one_position_agrees():
    def knows_nothing(_, planes):
        return Prediction(jnp.zeros((len(planes), MOVES)), jnp.zeros(len(planes)), None, None)

    positions = [STATE.position._make(np.int32([root, root])) for root in ROOTS]
    leaves, lines = Leaves(GAME, knows_nothing, positions[0], 0, 1), []
    for position in positions:
        search = SingleSearch(leaves, None, AnalysisSettings(), width=8, seed=0)
        search.begin(leaves.row_of(position))
        search.allow(range(MOVES))
        while search.root.visits < 600:
            search.simulate(8)
        lines.append(search.lines()[0])
    check([line.action for line in lines], [2 * line.win_rate - 1 for line in lines])


def test_uct_agrees():
    search = jax.jit(partial(uct.search, plainly(GAME), ucb1, 3000))
    found = [
        search(GAME.start([r]).position, np.ones(MOVES, bool), jax.random.key(0)) for r in ROOTS
    ]
    pulls, rewards = np.moveaxis(np.array(found), 1, 0)
    actions = pulls.argmax(axis=1)
    check(actions, 2 * rewards[ROOTS, actions] / pulls[ROOTS, actions] - 1)
