import random

import jax
import numpy as np
import pytest

from board.errors import IllegalMoveError
from board.go.game import Go
from board.go.goban import Goban
from board.go.handicap import fixed_handicap
from board.go.notation import action_at, vertex
from board.go.settings import GoSettings
from board.go.setup import Setup
from tests.diagrams import SETTLED, after, goban, jitted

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
        assert board.score() == jitted(game.result)(state.position).score[0]


def test_a_ko_cannot_be_retaken_at_once_but_a_longer_repetition_is_only_reported():
    taken = after(goban(KO), "C4")
    with pytest.raises(IllegalMoveError, match="ko"):
        after(taken, "B4")
    waited = after(taken, "pass pass")
    assert action_at("B4", 5) not in waited.legal_actions()
    assert after(waited, "B4").repeats()


def test_dead_stones_count_for_the_other_side():
    board = goban(SETTLED, komi=7.5)
    dead = {action_at(each, 9) for each in ("B5", "H5")}
    assert board.score(dead) == 45 - 36 - 7.5
    assert board.score() == (45 - 1 - 2 + 1) - (36 - 1 - 2 + 1) - 7.5  # their liberties are neutral
    assert board.dead_by([0.9 if point % 9 < 5 else -0.9 for point in range(81)]) == dead


def test_chains_that_share_their_last_liberties_are_in_seki():
    board = goban("""
        . O . X O
        X O O X O
        X X X X O
        O O O O O
        . O . O .
    """)
    seki = board.seki_with(frozenset())
    assert {vertex(point, 5) for point in seki} == {
        *("B5", "B4", "C4"),
        *("A4", "A3", "B3", "C3", "D3", "D4", "D5"),
    }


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
