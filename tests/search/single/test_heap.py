"""The search against minimax, on a game in which a player may move twice in a row."""

from functools import cache

import jax.numpy as jnp
import numpy as np
import pytest

from board.game import Result, Shape, Symmetries, sign_of
from infra.recipe.search import AnalysisSettings
from nets.prediction import Prediction
from search.single.leaves import Leaves
from search.single.mcts import SingleSearch

AGAIN = 2, 5, 6  # whoever leaves so many moves again


class Heap:
    """Take one to three counters. Whoever takes the last one loses."""

    shape, most_moves = Shape(1, 3, 1, 1, 0), None
    symmetries = Symmetries(np.arange(3)[None], np.arange(3)[None])

    def step(self, position, action):
        left = position[0] - 1 - action
        return left, jnp.where(jnp.isin(left, np.array(AGAIN)), position[1], 1 - position[1])

    def worth_searching(self, position):
        return np.arange(3) < position[0].clip(1)[:, None]

    def to_play(self, position):
        return position[1]

    def is_over(self, position):
        return position[0] == 0

    def result(self, position):
        outcome = 1.0 * sign_of(position[1]) * self.is_over(position)
        return Result(outcome, 0 * outcome, jnp.zeros((len(outcome), 3)))

    def pack(self, position):
        return position[0]

    def planes(self, packed):
        return packed


@cache
def outcome(left, taken):
    """Give the mover's result, 1 or -1, and the plies after this move under the best play."""
    if not (left := left - taken):
        return -1, 0
    moves = (outcome(left, each) for each in (1, 2, 3) if each <= left)
    result, plies = max(moves, key=lambda each: (each[0], -each[0] * each[1]))
    return result if left in AGAIN else -result, plies + 1


@pytest.fixture(scope="module")
def leaves():
    def knows_nothing(_, planes):
        return Prediction(jnp.zeros((len(planes), 3)), jnp.zeros(len(planes)), None, None)

    return Leaves(Heap(), knows_nothing, (np.int32(0), np.int32(0)), 0, 1)


def searched(leaves, left, player=0):
    search = SingleSearch(leaves, None, AnalysisSettings(), width=8, seed=0)
    search.begin(leaves.row_of((np.int32(left), np.int32(player))))
    search.allow(range(3))
    while search.root.visits < 400:
        search.simulate(8)
    return search


@pytest.mark.parametrize("player", [0, 1])
@pytest.mark.parametrize("left", range(3, 10))
def test_it_proves_what_minimax_finds_and_wins_soonest_or_loses_latest(leaves, left, player):
    lines = searched(leaves, left, player).lines()
    results = [outcome(left, 1 + line.action)[0] for line in lines]
    assert [line.win_rate for line in lines] == [(1 + each) / 2 for each in results]
    assert results == sorted(results, reverse=True)
    for result in (1, -1):
        mates = [line.mate for line, each in zip(lines, results, strict=True) if each == result]
        assert mates == sorted(mates)
        assert all(result * mate > 0 for mate in mates)


def test_a_proof_is_kept_for_the_next_move(leaves):
    search = searched(leaves, 9)
    first, *rest = search.lines()[0].variation
    search.follow([first])
    assert search.lines()[0].variation == rest
    assert search.lines()[0].mate
