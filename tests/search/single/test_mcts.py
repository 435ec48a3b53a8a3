import jax
import jax.numpy as jnp
import numpy as np
import pytest

from board.go.goban import Goban
from board.go.notation import action_at
from infra.recipe.search import AnalysisSettings
from nets.prediction import Prediction
from players.analyst import Limits
from players.go.analyst import GoAnalyst
from search.single.leaves import STAY, Leaves
from search.single.mcts import SingleSearch
from tests import tiny
from tests.diagrams import GO5, after, goban

EMPTY = Goban.begin(5, 0.5)


def knows_stones(_, planes):
    """A network that likes the points where the mover has stones, and says that it owns them."""
    own = planes[..., 0].reshape(len(planes), -1)
    return Prediction(jnp.pad(3 * own, ((0, 0), (0, 1))), jnp.zeros(len(own)), None, own)


@pytest.fixture(scope="module")
def leaves():
    return Leaves(GO5, knows_stones, GO5.position_of(EMPTY), score_weight=0, temperature=1)


@pytest.fixture(scope="module")
def analyst():
    return GoAnalyst(tiny.network(), simulations=64, seed=0)


def nodes_below(node):
    return [node, *(each for child in node.children for each in nodes_below(child))]


def searched(leaves, board, simulations, **changes):
    search = SingleSearch(leaves, None, AnalysisSettings(**changes), width=8, seed=0, proves=False)
    search.begin(leaves.row_of(GO5.position_of(board)))
    search.allow(board.legal_actions())
    while simulations:
        simulations -= search.simulate(simulations)
    return search


def test_answers_are_turned_back_from_every_symmetry(leaves):
    board = after(EMPTY, "B5 E1")
    rows = [leaves.row_of(GO5.position_of(board))] * 8
    evaluated = leaves.evaluate(None, rows, STAY, np.arange(8))
    assert (evaluated.ownership.argmax(axis=1) == action_at("B5", 5)).all()
    moved = leaves.evaluate(None, rows, action_at("C3", 5), np.arange(8))
    assert (moved.ownership.argmin(axis=1) == action_at("E1", 5)).all()


def test_each_round_fills_the_batch_with_distinct_leaves_and_takes_back_its_losses(leaves):
    search = searched(leaves, EMPTY, 200)
    nodes = nodes_below(search.root)
    assert len(nodes) - 1 == search.evaluations > 190
    assert search.root.visits == 201
    for node in nodes:
        assert node.waiting == 0
        assert node.exact or node.visits == 1 + sum(child.visits for child in node.children)
        assert len({child.action for child in node.children}) == len(node.children)
    assert search.simulate(100) >= 8


@pytest.mark.parametrize(("komi", "passes"), [(0.5, True), (30.5, False)])
def test_it_ends_a_game_that_it_has_won_and_not_one_that_it_has_lost(leaves, komi, passes):
    board = after(goban("X" + " ." * 24, to_play=1, komi=komi), "pass")
    best = searched(leaves, board, 200).lines()[0]
    assert (best.action == board.pass_action) == passes
    assert (best.win_rate == 1) == passes


def test_the_tree_is_kept_from_move_to_move_and_only_then(analyst):
    board = after(EMPTY, "C3")
    best = analyst.analyse(board, Limits(nodes=300)).lines[0]
    analyst.look_at(onward := board.play(best.action))
    assert analyst.search.root.visits == best.visits > 1
    for unrelated in (onward.turn_of(1), board, board.with_terms(komi=3), after(EMPTY, "C2")):
        analyst.analyse(onward, Limits(nodes=20))
        analyst.look_at(unrelated)
        assert analyst.search.root.visits == 1


def test_a_network_that_gives_nan_still_plays_a_legal_move():
    network = tiny.network()
    broken = jax.tree.map(lambda x: x * np.nan, network.weights)
    analyst = GoAnalyst(type(network)(broken, network.recipe, 0), 16)
    board = after(EMPTY, "C3")
    assert analyst.analyse(board, Limits(nodes=16)).lines[0].action in board.legal_actions()


def test_more_exploration_spreads_the_visits(leaves):
    board = after(goban("X" + " ." * 24, to_play=1, komi=0.5), "pass")  # where a pass wins
    keen, idle = (searched(leaves, board, 200, exploration=c).lines()[0].visits for c in (1, 100))
    assert keen > 4 * idle


@pytest.mark.parametrize(("scale", "is_broader"), [(0.02, False), (3, True)])
def test_with_a_usual_spread_it_explores_less_where_values_agree_and_more_where_they_differ(
    scale, is_broader
):
    def likes_some_points(_, planes):
        lead = (planes[..., 0] - planes[..., 1])[:, 1:4, 1:4].sum(axis=(1, 2))
        never_passing = jnp.zeros((len(planes), 26)).at[:, -1].set(-30)
        return Prediction(never_passing, scale * lead, None, None)

    leaves = Leaves(GO5, likes_some_points, GO5.position_of(EMPTY), score_weight=0, temperature=1)
    fixed, scaled = (searched(leaves, EMPTY, 300, usual_spread=each) for each in (0, 0.17))
    assert (scaled.root.doubt(0.17) > 1) == is_broader
    most = [max(child.visits for child in each.root.children) for each in (fixed, scaled)]
    assert most[1] < most[0] if is_broader else most[1] > most[0]
