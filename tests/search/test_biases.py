import pytest

from board.go.goban import Goban
from board.go.notation import action_at
from players.analyst import Analyst
from search.biases import TRUST, Bias, Witness
from tests import tiny
from tests.diagrams import after
from tests.search.test_single import nodes_below

EMPTY = Goban.begin(5, 0.5)


@pytest.fixture(scope="module")
def analyst():
    return Analyst(tiny.network(), simulations=64, seed=0)


def test_an_error_found_under_one_node_corrects_a_new_leaf_of_the_same_exchange():
    bias, searched, leaf = Bias(), Witness("hane", 0.5), Witness("hane", 0.6)
    searched.revise(bias, 0.5, visits=1)
    assert searched.corrected == 0.5
    searched.revise(bias, 0.5 + 0.4, visits=2)
    searched.revise(bias, searched.corrected + 9 * -0.5, visits=10)  # replaces its earlier say
    leaf.revise(bias, 0.6, visits=1)
    assert leaf.corrected == pytest.approx(0.6 - TRUST)


def test_corrections_reach_the_root_and_survive_a_move(analyst):
    board = after(EMPTY, "C3")
    for _ in range(2):
        board = board.play(analyst.analyse(board, 300).lines[0].action)
    nodes = [node for node in nodes_below(analyst.search.root) if node.witness]
    assert sum(node.witness.corrected != node.witness.verdict for node in nodes) > 20
    for node in nodes:
        below = sum(child.utility for child in node.children)
        assert node.utility == pytest.approx(node.witness.corrected - below, abs=1e-6)


def test_an_exchange_is_told_by_the_stones_and_ataris_near_its_move(analyst):
    def near_a1(moves):
        row = analyst.search.leaves.row_of(analyst.game.position_of(after(EMPTY, moves)))
        return analyst._locality(row, action_at("A1", 5))

    assert near_a1("B2 E5") == near_a1("B2 E4") != near_a1("E5 B2")
    assert near_a1("C1 B1 E5 C2") != near_a1("C1 B1 D1 C2")
