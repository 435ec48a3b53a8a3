"""When the bundled network passes and resigns, and what it takes for dead."""

import pytest

from board.go.goban import Goban
from board.go.notation import action_at
from players.go.analyst import GoAnalyst
from players.go.passing import PassPolicy, choose
from players.names import network_named
from players.player import RESIGN
from tests.diagrams import SETTLED, after, chance, goban

PASS = 81


@pytest.fixture(scope="module")
def analyst():
    return GoAnalyst(network_named("bundled"), simulations=64, seed=0)


def test_it_plays_on_when_the_opponent_passes_on_an_open_board(analyst):
    assert choose(analyst, after(Goban.begin(9, 7.5), "E5 pass"), PassPolicy(64)) != PASS


def test_it_finds_the_dead_stones(analyst):
    assert analyst.dead_stones(goban(SETTLED)) == {action_at(each, 9) for each in ("B5", "H5")}


def test_it_leaves_dead_stones_only_if_asked_and_passes_soon_after_taking_them(analyst):
    board = after(goban(SETTLED, to_play=1), "pass")
    assert choose(analyst, board, PassPolicy(64, leaves_dead=True)) == PASS
    for _ in range(8):
        if (action := choose(analyst, board, PassPolicy(64))) == PASS:
            break
        board = board.play(action).play(PASS)
    assert action == PASS
    assert board.diagram()[action_at("B5", 9)] != "O"


def test_it_passes_in_a_lost_game_too_or_resigns_if_allowed(analyst):
    board = goban(SETTLED.replace("O O X", "O O ."), to_play=1, komi=-20.5)
    assert choose(analyst, board, PassPolicy(64)) == PASS
    unsettled = goban(SETTLED, to_play=1, komi=-20.5)
    assert choose(analyst, unsettled, PassPolicy(200, resign_below=0.1)) == RESIGN


def test_the_bundled_network_takes_the_board_from_a_random_player(analyst):
    board, opponent = Goban.begin(9, 7.5), chance(seed=0)
    while board.passes < 2 and len(board.moves()) < 300:
        mine = board.to_play == 1
        board = board.play(choose(analyst, board, PassPolicy(8)) if mine else opponent.move(board))
    assert board.passes == 2
    assert board.score() < -30
