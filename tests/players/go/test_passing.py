"""When the bundled network passes and resigns, and what it takes for dead."""

import jax
import numpy as np
import pytest

from board.go.counting import count
from board.go.goban import Goban
from board.go.handicap import fixed_handicap
from board.go.notation import action_at, vertex
from board.go.ruled import RuledGo, area_komi
from board.go.rulesets import CHINESE, JAPANESE, TROMP_TAYLOR
from board.go.settings import GoSettings
from board.go.sgf import read_game
from players.analyst import Limits
from players.go.analyst import GoAnalyst
from players.go.passing import PassPolicy, choose
from players.names import network_named
from players.player import RESIGN
from tests.diagrams import SETTLED, after, chance, fault, goban, jitted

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
    assert count(board).lead < -30


def test_by_territory_it_fills_the_neutral_points_leaves_the_dead_and_passes(analyst):
    board = goban(SETTLED, komi=0.5).edited({action_at(each, 9): 0 for each in ("E9", "F1")})
    start = board = board.with_terms(rules=JAPANESE)
    while board.passes < 2 and len(board.moves()) < 10:
        board = board.play(choose(analyst, board, PassPolicy(200)))
    played = {vertex(action, 9) for _, action in board.moves()}
    # Each side may close its own border or break the other's, which comes to the same.
    assert played in ({"E9", "F1", "pass"}, {"E9", "F1", "D9", "G1", "pass"})
    dead = analyst.dead_stones(board)
    assert len(dead) == 2
    assert count(board, dead).lead == count(start, dead).lead


def test_the_network_is_shown_a_komi_that_makes_area_come_out_as_the_rules_count():
    board = after(Goban.begin(9, 0.5, fixed_handicap(9, 2), to_play=1, rules=JAPANESE), "A2 A1 B1")
    assert area_komi(board) == 0.5 + (3 - 2) + 0.5
    assert area_komi(board.with_terms(rules=CHINESE)) == 0.5 + 2
    game = RuledGo(GoSettings())
    for action in (PASS, 0):
        batch = jax.tree.map(lambda x: x[..., None], game.position_of(board))
        stepped = jitted(game.step)(batch, np.int32([action]))
        assert stepped.position.komi[0] == area_komi(board.play(action))


def test_the_last_pass_is_worth_the_count_with_the_dead_stones_off(analyst):
    board = read_game(fault("pass-with-dead-stones.sgf")).boards()[-2]
    best = analyst.analyse(board, Limits(nodes=100)).lines[0]
    assert (best.action, best.win_rate, best.lead) == (PASS, 0, -2.5)
    as_it_stands = analyst.analyse(board.with_terms(rules=TROMP_TAYLOR), Limits(nodes=100))
    assert (as_it_stands.lines[0].action, as_it_stands.lines[0].win_rate) == (PASS, 1)
