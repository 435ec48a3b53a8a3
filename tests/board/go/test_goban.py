import random

import jax
import numpy as np
import pytest

from board.errors import IllegalMoveError
from board.go.counting import count
from board.go.game import Go
from board.go.goban import Goban
from board.go.handicap import fixed_handicap
from board.go.notation import action_at, vertex
from board.go.rulesets import AGA, CHINESE, JAPANESE, NEW_ZEALAND, RULESETS, TROMP_TAYLOR
from board.go.settings import GoSettings
from board.go.setup import Setup
from tests.diagrams import after, goban, jitted

KO = """
    . X O . .
    X O . O .
    . X O . .
    . . . . .
    . . . . .
"""


@pytest.mark.slow
@pytest.mark.parametrize("planes", ["rich", "agz"])
def test_it_agrees_with_the_jitted_board_on_moves_planes_and_scores(planes):
    game, rng = Go(GoSettings(size=5, planes=planes)), random.Random(0)
    packed = jax.jit(game.pack)
    for _ in range(15):
        board, state = Goban.begin(5, 0.5), game.start([Setup(0.5, 100).text()])
        while not game.is_over(state.position)[0]:
            legal = board.legal_actions()
            assert legal == np.flatnonzero(jitted(game.legal)(state)[0]).tolist()
            if len(board.line()) < 99:  # the planes know of the move limit
                brought = jax.tree.map(lambda x: x[..., None], game.position_of(board))
                jax.tree.map(np.testing.assert_array_equal, packed(brought), packed(state.position))
            action = rng.choice(legal[:-1] * 5 + legal[-1:])
            board, state = board.play(action), jitted(game.play)(state, np.int32([action]))
        counted = count(board.with_terms(rules=TROMP_TAYLOR))
        assert counted.lead == jitted(game.result)(state.position).score[0]


def test_a_ko_cannot_be_retaken_at_once_but_a_longer_repetition_is_only_reported():
    taken = after(goban(KO), "C4")
    with pytest.raises(IllegalMoveError, match="ko"):
        after(taken, "B4")
    waited = after(taken, "pass pass")
    assert action_at("B4", 5) not in waited.legal_actions()
    assert after(waited, "B4").repeats()


def test_rules_differ_in_what_repeats_a_position():
    def refusal(rules, moves):
        board = after(goban(KO).with_terms(rules=rules), moves)
        return board.refusals().get(action_at("B4", 5))

    assert {refusal(rules, "C4") for rules in RULESETS.values()} == {"it retakes a ko at once"}
    assert refusal(AGA, "C4 pass pass") == "it repeats a position"
    assert refusal(JAPANESE, "C4 pass pass") is None
    # Black sends two, White takes them, and Black takes one back. Only the turn has changed.
    start = goban(". X . X .  O O X . ." + " ." * 15)
    for rules, repeats in ((CHINESE, True), (AGA, False)):
        end = after(start.with_terms(rules=rules), "A5 C5 B5")
        assert (end.stones, end.repeats()) == (start.stones, repeats)


def test_suicide_is_accepted_where_the_rules_allow_it_and_never_offered():
    board, corner = goban("X . O . .  O O . . ." + " ." * 15), action_at("B5", 5)
    with pytest.raises(IllegalMoveError, match="suicide"):
        board.play(corner)
    board = board.with_terms(rules=NEW_ZEALAND)
    assert (board.play(corner).points_of(0), board.play(corner).prisoners) == ([], (0, 2))
    assert corner not in board.legal_actions()
    assert corner not in board.refusals()


@pytest.mark.parametrize(
    ("black", "to_play", "moves", "handicap"),
    [
        ((6, 18), 1, [(1, 12), (0, 0)], 2),
        ((), 0, [(0, 6), (0, 18), (0, 8), (1, 12), (0, 0)], 3),
        ((), 0, [(0, 6), (1, 25), (0, 18)], 0),
        ((6, 18), 0, [], 0),  # a problem, with Black to play
    ],
)
def test_a_handicap_is_set_up_or_played_before_whites_first_turn(black, to_play, moves, handicap):
    board = Goban.begin(5, 0, black, to_play=to_play)
    for player, action in moves:
        board = board.turn_of(player).play(action)
    assert board.handicap() == handicap


@pytest.mark.parametrize(
    ("size", "stones", "points"),
    [
        (19, 3, "D4 Q16 D16"),
        (19, 7, "D4 Q16 D16 Q4 D10 Q10 K10"),
        (19, 8, "D4 Q16 D16 Q4 D10 Q10 K4 K16"),
        (9, 5, "C3 G7 C7 G3 E5"),
    ],
)
def test_fixed_handicaps_are_the_protocols(size, stones, points):
    assert [vertex(each, size) for each in fixed_handicap(size, stones)] == points.split()
