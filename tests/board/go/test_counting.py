import random

import numpy as np
import pytest

from board.go.arena import GoArena
from board.go.counting import area, count, seki
from board.go.goban import Goban
from board.go.life import likeliest_dead, plainly_dead
from board.go.notation import action_at, score_text, vertex
from board.go.rulesets import JAPANESE, RULESETS
from board.go.sgf import read_game
from tests.diagrams import SETTLED, after, fault, goban

DEAD = frozenset(action_at(each, 9) for each in ("B5", "H5"))
# Black's corner and White's corner each have one eye, and share the liberty at C7.
SEKI = """
    . X . O . O X
    X X X O O O X
    O O O X X X X
    . . O X . . .
    . . O X . . .
    . . O X . . .
    . . O X . . .
"""
# White's D4 is dead, though nothing parts it from the living stone at F4.
DEAD_ON_THE_BORDER = """
    . . . . X O .
    . . . . X O .
    . . . X X O .
    . . X O . O O
    . . . X X O .
    . . . . X O .
    . . . . X O .
"""


def ended(board, rules):
    return after(board.with_terms(rules=rules), "pass pass")


def test_dead_stones_count_for_the_other_side_unless_the_rules_have_no_agreement():
    board = goban(SETTLED, komi=7.5)
    assert count(board, DEAD).lead == 45 - 36 - 7.5
    as_it_stands = (45 - 1 - 2 + 1) - (36 - 1 - 2 + 1) - 7.5  # their liberties are neutral
    assert count(board).lead == as_it_stands
    assert count(ended(board, RULESETS["tromp-taylor"]), DEAD).points == (43, 34)


def test_territory_is_empty_points_and_prisoners():
    board = after(goban(SETTLED).with_terms(rules=JAPANESE), "A5 pass D5 pass pass")
    found = count(board, DEAD - {action_at("B5", 9)})
    assert found.prisoners == (1, 1)  # B5 was captured, and H5 is dead
    assert found.points == (45 - board.stones.count(1) + 1, 36 - board.stones.count(2))
    assert found.lead == count(ended(goban(SETTLED), JAPANESE), DEAD).lead - 2


def test_eyes_in_a_seki_count_by_area_and_not_by_territory():
    board = goban(SEKI, komi=0)
    assert {vertex(each, 7) for each in seki(board, ())} == {
        *("B7", "A6", "B6", "C6", "D7", "F7", "D6", "E6", "F6")
    }
    assert count(ended(board, JAPANESE)).points == (12, 8)
    assert count(board).points == (12 + 1 + 14, 8 + 1 + 12)


def test_a_seki_is_not_filled_by_two_moves_in_a_row():
    board = goban("""
        . . . . . . .
        . . . . . . .
        . . . . X X X
        . . . X X O O
        . X X O O O .
        X O O O . X O
        X X X O O X .
    """)
    assert {action_at(each, 7) for each in ("F1", "E1", "G2")} <= seki(board, ())
    assert count(ended(board, JAPANESE)).points[1] == 0


def test_an_unfinished_game_has_its_neutral_points_filled_and_its_cuts_protected():
    board = goban("""
        . . . X . O .
        . X X O O O .
        . X O O O . .
        . X X O . . .
        . . X O . . .
        . . X O . . .
        . . X O . . .
    """)
    board = board.with_terms(rules=JAPANESE)
    as_it_is = count(after(board, "pass pass")).points
    assert as_it_is == (12, 16)
    assert count(board).points == (11, 16)  # D7 must connect once E7 is filled
    assert seki(board, ()) == frozenset()


def test_a_japanese_record_is_counted_by_its_own_rules():
    end = read_game(fault("japanese-count.sgf")).end
    assert (count(end).lead, count(end.with_terms(rules=RULESETS["area"])).lead) == (-0.5, 0.5)


@pytest.mark.parametrize(
    ("rules", "points"),
    [("area", 0), ("chinese", 2), ("aga", 1), ("new-zealand", 0), ("korean", 0)],
)
def test_white_gets_the_rules_points_for_a_handicap(rules, points):
    board = goban(". . . . .  . X . . .  . . . . .  . . . X .  . . . . .", to_play=1)
    assert count(after(board, "C3").with_terms(rules=RULESETS[rules])).compensation == points


def test_a_doubtful_stone_is_dead_inside_a_territory_and_alive_on_its_border():
    board, ownership = goban(SETTLED), np.array([0.9 if p % 9 < 5 else -0.9 for p in range(81)])
    assert plainly_dead(board, ownership) == likeliest_dead(board, ownership) == DEAD
    ownership[list(DEAD)] = 0
    ownership[board.chain(action_at("F1", 9))] = 0.6
    assert plainly_dead(board, ownership) == set(board.chain(action_at("F1", 9)))
    ownership[board.chain(action_at("F1", 9))] = 0.1
    assert likeliest_dead(board, ownership) == DEAD


def test_a_chain_with_two_ways_to_connect_is_alive_whatever_the_ownership_says():
    board = goban("""
        . . . . X O .
        . X X X X O .
        . X O . O O .
        . X O . O . .
        . X X X O . .
        . X O . O . .
        . X X X O . .
    """)
    ownership = np.array([0.9 if point % 7 < 4 else -0.9 for point in range(49)])
    ownership[board.points_of(0)] = 0.9
    assert {vertex(each, 7) for each in plainly_dead(board, ownership)} == {"C5", "C4", "C2"}
    assert {vertex(each, 7) for each in likeliest_dead(board, ownership)} == {"C2"}


@pytest.mark.parametrize(
    ("rules", "unfinished", "passed"),
    [
        ("japanese", (21, 14), (0, 14)),
        ("chinese", (28, 21), (6, 21)),
        ("tromp-taylor", (6, 21), (6, 21)),
    ],
)
def test_players_close_the_borders_that_a_record_leaves_open(rules, unfinished, passed):
    board = goban("""
        . . . X O . .
        . . . X O . .
        . . . X O . .
        . . . . O . .
        . . . X O . .
        . . . X O . .
        . . . X O . .
    """).with_terms(rules=RULESETS[rules])
    assert count(board).points == unfinished
    assert count(after(board, "pass pass")).points == passed


def test_a_dead_stone_on_the_border_is_walled_in_and_its_point_counts():
    board = goban(DEAD_ON_THE_BORDER).with_terms(rules=JAPANESE)
    found = count(board, {action_at("D4", 7)})
    assert (found.points, found.prisoners) == ((24 + 1, 6), (1, 0))


@pytest.mark.parametrize("to_play", [0, 1])
def test_a_dead_stone_on_the_border_puts_no_group_in_seki(to_play):
    board, dead = goban(DEAD_ON_THE_BORDER, to_play=to_play), {action_at("D4", 7)}
    assert seki(board, dead) == frozenset()
    assert count(ended(board, JAPANESE), dead).points == (24, 6)


def test_a_stone_in_atari_is_connected_though_no_neutral_point_is_left():
    board = goban("""
        . . X O . O .
        . X . X O O .
        . . X X O . .
        . . . X O . .
        . . . X O . .
        . . . X O . .
        . . . X O . .
    """).with_terms(rules=JAPANESE)
    assert (count(after(board, "pass pass")).points[1], count(board).points[1]) == (13, 12)


def test_a_game_that_is_stopped_for_its_length_is_counted_as_it_stands():
    arena, rng, open_borders = GoArena(5, 0.5), random.Random(0), 0
    for _ in range(20):
        board = Goban.begin(5, 0.5)
        while not (ending := arena.ending(board, lambda _: frozenset())):
            board = board.play(rng.choice(board.legal_actions()[:-1] or [board.pass_action]))
        lead = sum(area(board)) - board.komi
        assert ending.result == score_text(lead)
        open_borders += count(board).lead != lead
    assert open_borders
