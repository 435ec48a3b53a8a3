import json

import jax
import numpy as np
import pytest

from board.go import playouts
from board.go.arena import GoArena
from board.go.game import Go
from board.go.notation import vertex
from board.go.settings import GoSettings
from infra.errors import UserError
from players.names import Effort, parse
from tests.commands import kosumi
from tests.diagrams import goban

# Whoever takes the middle of the bottom row decides whether Black's group has two eyes.
STRAIGHT_THREE = """
    . O . O .
    O O O O O
    X X X X X
    X X X X X
    X . . . X
"""


def lanes(board, count):
    position = Go(GoSettings(size=board.size)).position_of(board)
    return jax.tree.map(lambda leaf: np.asarray(leaf)[..., None].repeat(count, -1), position)


def test_playouts_spare_eyes_even_of_a_group_that_is_two_chains():
    board = goban(
        """
        . X X O .
        X . X O O
        X X X O .
        X X X O O
        X X X O O
    """,
        komi=0.5,
    )
    assert playouts.outcomes(lanes(board, 8), jax.random.key(0)).tolist() == [1] * 8


@pytest.mark.slow
def test_playouts_follow_their_policy():
    start, key = lanes(goban(STRAIGHT_THREE, komi=0.5), 256), jax.random.key(0)
    vital = (np.arange(25) == 22).reshape(5, 5, 1)
    chance, keen = (playouts.outcomes(start, key, each) for each in (None, lambda _: 20.0 * vital))
    assert (chance > 0).mean() == pytest.approx(1 / 3, abs=0.1)
    assert (keen > 0).all()


@pytest.mark.slow
@pytest.mark.parametrize("rule", ["ucb1", "linucb"])
def test_it_finds_the_vital_point_for_either_side(rule):
    player = parse(f"uct:300:{rule}").player(GoArena(5, 0.5), Effort(), 0)
    board = goban(STRAIGHT_THREE, komi=0.5)
    assert [vertex(player.move(board.turn_of(side)), 5) for side in (0, 1)] == ["C1"] * 2


@pytest.mark.slow
def test_it_beats_random_moves(tmp_path):
    done = kosumi("match", "uct:256", "random", "--size=7", "--games=6", "--json", "--to", tmp_path)
    facts = json.loads(done.stdout)
    assert (facts["points"], facts["forfeits"]) == (6, [])


@pytest.mark.parametrize("name", ["uct:", "uct:0", "uct:many", "uct:1000000", "uct:10:best"])
def test_a_bad_name_is_explained(name):
    with pytest.raises(UserError, match=r"playouts|Choose from epsilon-first"):
        parse(name)
