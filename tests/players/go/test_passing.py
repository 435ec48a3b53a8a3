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
from players.go.careless import careless
from players.go.passing import PassPolicy, choose
from players.names import network_named
from players.player import RESIGN
from tests import tiny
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


def test_it_connects_a_stone_in_atari_before_it_accepts_the_count(analyst):
    board = goban("""
        . . . O X X . . .
        . O . O O X X . .
        . X O X O X X . .
        . . . . O X X X X
        . . . . X O O X X
        . . O . . O O O X
        . X . O . . O O X
        . O O O . X . O X
        . X . X . . O . O
    """)
    board = after(board.with_terms(rules=JAPANESE), "pass")
    assert vertex(choose(analyst, board, PassPolicy(16)), 9) == "H1"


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


@pytest.mark.parametrize(("simulations", "temperature"), [(1, 6), (1, 0), (100, 0)])
@pytest.mark.parametrize(("name", "moves"), [("japanese", 55), ("area", 49)])
def test_it_soon_passes_against_a_lost_player_who_keeps_passing(
    analyst, name, moves, simulations, temperature
):
    board = read_game(fault(f"plays-on-{name}.sgf")).end.line()[moves]
    while board.passes < 2 and len(board.moves()) < moves + 12:
        best = choose(analyst, board, PassPolicy(simulations, leaves_dead=True))
        board = board.play(careless(analyst, board, best, temperature))
        board = board if board.passes else board.play(PASS)
    assert board.passes == 2
    assert count(board, analyst.dead_stones(board)).lead < -20


def test_it_stops_capturing_once_it_wins_either_way_unless_it_must_clean_up(analyst):
    board = read_game(fault("plays-on-area.sgf")).end.line()[61]
    assert choose(analyst, board, PassPolicy(16)) == PASS
    assert choose(analyst, board, PassPolicy(16, cleans_up=True)) != PASS
    assert choose(analyst, board.with_terms(komi=-40.5), PassPolicy(16)) != PASS


def test_a_clean_up_captures_what_it_calls_dead_however_far_ahead_it_is(analyst):
    board = read_game(fault("plays-on-area.sgf")).end.line()[61]
    assert analyst.dead_stones(board) & set(board.points_of(0))
    for _ in range(81):
        if (move := choose(analyst, board, PassPolicy(16, cleans_up=True))) == PASS:
            break
        board = board.play(move).play(PASS)
    assert move == PASS
    assert not analyst.dead_stones(board) & set(board.points_of(0))


def test_stones_in_atari_inside_a_territory_are_dead(analyst):
    end = read_game(fault("dead-in-atari.sgf")).end
    assert count(end, analyst.dead_stones(end)).lead == -65.5


@pytest.mark.parametrize(
    ("learnt", "black_owns", "is_trusted"),
    [("go-9x9", 0.7, False), ("go-9x9", 0.36, True), ("go-13x13", 0.36, False)],
    ids=["a lopsided game", "a closer one", "on a new size"],
)
def test_a_network_has_most_say_in_the_count_of_a_close_game_on_a_size_that_it_has_learnt(
    monkeypatch, learnt, black_owns, is_trusted
):
    file = tiny.network().having_learnt(["go-5x5", learnt])
    monkeypatch.setattr(GoAnalyst, "prepare", lambda *_: None)
    monkeypatch.setattr(GoAnalyst, "game", RuledGo(GoSettings()), raising=False)
    monkeypatch.setattr(GoAnalyst, "final_ownership", lambda *_: np.full(81, black_owns))
    monkeypatch.setattr(GoAnalyst, "_tactical_ownership", lambda *_: np.full(81, -1.4 * black_owns))
    board = goban("X . O" + " ." * 78)
    assert GoAnalyst(file, 1).dead_stones(board) == ({2} if is_trusted else {0})
