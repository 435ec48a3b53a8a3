"""How games of self-play begin."""

import numpy as np
import pytest

from board.go import starts
from board.go.counting import area
from board.go.game import Go
from board.go.goban import Goban
from board.go.settings import GoSettings
from board.go.setup import Setup

EMPTY_BOARD = Setup(7.5, 162)
WALLS = [point for row in range(9) for point in (9 * row + 4, 9 * row + 5)] + [81, 81]
"""Black fills the middle column and White the next, which leaves Black nine points ahead."""


def new_games(count=400, **settings):
    rng = np.random.default_rng(0)
    return [starts.new_game(GoSettings(**settings), rng) for _ in range(count)]


def forks(count, size=9, actions=WALLS, **settings):
    rng, settings = np.random.default_rng(0), GoSettings(size=size, **settings)
    return [starts.fork(settings, EMPTY_BOARD, actions, rng) for _ in range(count)]


def test_komi_varies_in_whole_points_unless_half_points_are_asked_for():
    assert {each.komi for each in new_games(komi_spread=1)} == {6.5, 7.5, 8.5}
    assert {each.komi for each in new_games(komi_spread=1, half_points=True)} == {
        6.5,
        7,
        7.5,
        8,
        8.5,
    }


@pytest.mark.parametrize(("size", "most"), [(9, 4), (13, 6), (19, 9)])
def test_a_share_of_games_has_a_handicap_that_suits_the_board(size, most):
    given = [each for each in new_games(size=size, handicap_share=0.5) if each.black]
    assert 160 < len(given) < 240
    assert {each.goban(size).handicap() for each in given} == set(range(2, most + 1))
    assert np.corrcoef([(len(each.black), each.komi) for each in given], rowvar=False)[0, 1] > 0.5


def test_a_board_with_no_star_points_has_no_handicap():
    assert set(new_games(20, size=5, handicap_share=1)) == {Setup(7.5, 50)}


def test_a_fork_is_a_late_position_with_a_komi_that_makes_its_result_close(monkeypatch):
    monkeypatch.setattr(starts, "PROBLEM_SHARE", 0)
    found = forks(100)
    assert {each.komi for each in found} == {8.5, 9.5}
    for each in found:
        moves = len(each.black + each.white)
        assert moves >= 8
        assert (each.black, each.white) == (tuple(WALLS[:moves:2]), tuple(WALLS[1:moves:2]))
        assert moves == 18 or each.to_play == moves % 2


def test_a_game_that_was_won_by_the_whole_board_is_not_forked(monkeypatch):
    monkeypatch.setattr(starts, "PROBLEM_SHARE", 0)
    assert sum(area(Goban.begin(9, 0).play(40), frozenset())) == 81
    assert forks(5, actions=[40, 81, 81]) == [None] * 5


@pytest.mark.parametrize("size", [5, 9, 19])
def test_problems_are_legal_positions_and_all_differ(monkeypatch, size):
    monkeypatch.setattr(starts, "PROBLEM_SHARE", 1)
    walls = [size * row + size // 2 + side for row in range(size) for side in (0, 1)]
    found = list(filter(None, forks(200, size, [*walls, size**2, size**2])))
    assert len({each.goban(size).stones for each in found}) > 0.9 * len(found) > 150


def test_a_fork_may_be_passed_at_once_though_a_new_game_may_not():
    game = Go(GoSettings(earliest_pass=40))
    setups = [game.new_setup(), forks(1, earliest_pass=40)[0].text()]
    assert game.worth_searching(game.start(setups).position)[:, -1].tolist() == [False, True]
