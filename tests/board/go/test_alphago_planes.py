"""AlphaGo's planes against a plain board that tries each move, and reads ladders by recursion."""

import contextlib
from itertools import accumulate

import jax
import numpy as np
import pytest

from board.errors import IllegalMoveError
from board.go.alphago.planes import WIDTHS
from board.go.game import Go
from board.go.goban import Goban, neighbours
from board.go.notation import action_at
from board.go.settings import GoSettings
from tests.diagrams import chance, goban

pytestmark = pytest.mark.slow

GAME = Go(GoSettings(size=7, planes="alphago"))
NAMES = (
    "colour",
    "age",
    "liberties",
    "captures",
    "self_atari",
    "after",
    "catches",
    "escapes",
    "sensible",
)
AROUND, BATCH = neighbours(7), 40
planes_of = jax.jit(lambda position: GAME.planes(GAME.pack(position)))


def features(boards):
    """Read each count back from its planes."""
    positions = map(GAME.position_of, (boards * BATCH)[:BATCH])
    planes = np.asarray(planes_of(jax.tree.map(lambda *x: np.stack(x, -1), *positions)))
    groups = np.split(planes.reshape(BATCH, 49, -1), np.cumsum(WIDTHS), axis=2)
    return {n: (g @ np.arange(1, g.shape[2] + 1)) for n, g in zip(NAMES, groups, strict=False)}


def after(board, point):
    with contextlib.suppress(IllegalMoveError):
        return board.play(point)
    return None


def chain_at(board, point):
    return next(chain for chain in board.chains() if point in chain)


def liberties(board, point):
    return board.liberties(chain_at(board, point))


def dies_fleeing(board, stone):
    beside = {n for point in chain_at(board, stone) for n in AROUND[point]}
    if any(board.stones[n] == 2 - board.to_play and len(liberties(board, n)) == 1 for n in beside):
        return False
    fled = after(board, *liberties(board, stone))
    return fled is None or dies_chased(fled, stone)


def dies_chased(board, stone):
    if len(free := liberties(board, stone)) != 2:
        return len(free) < 2
    return any((atari := after(board, each)) and dies_fleeing(atari, stone) for each in free)


def expected(board, point):
    if board.stones[point]:
        age = next(n for n, b in enumerate([*board.line()[::-1]]) if not b.stones[point])
        colour = 1 + (board.stones[point] != 1 + board.to_play)
        return [colour, age, len(liberties(board, point)), 0, 0, 0, 0, 0]
    if (played := after(board, point)) is None:
        return [3, 0, 0, 0, 0, 0, 0, 0]
    free = len(liberties(played, point))
    own, prey = (
        [n for n in AROUND[point] if board.stones[n] == side and len(liberties(board, n)) == count]
        for side, count in ((1 + board.to_play, 1), (2 - board.to_play, 2))
    )
    return [
        *(3, 0, 0, played.stones.count(0) - board.stones.count(0) + 2),
        *(len(chain_at(played, point)) * (free == 1), free),
        any(dies_fleeing(played, each) for each in prey),
        bool(own) and not dies_chased(played, point),
    ]


@pytest.mark.parametrize("seed", range(3))
def test_every_count_and_ladder_in_random_games(seed):
    mover = chance(seed)
    line = accumulate(range(79), lambda b, _: b.play(mover.move(b)), initial=Goban.begin(7, 0))
    found = features(boards := list(line)[1::2] if seed else list(line)[::2])
    wanted = np.minimum([[expected(board, point) for point in range(49)] for board in boards], 8)
    for place, name in enumerate(NAMES[:-1]):
        assert wanted[..., place].any()
        np.testing.assert_array_equal(found[name], wanted[..., place], name)


def test_a_ladder_works_unless_a_stone_is_in_its_way():
    ladder = """
        . . . . . . .
        . . . . . {} .
        . . . . . . .
        . . . . . . .
        . . . . . . .
        X O . . . . .
        . X X . . . .
    """
    catches = features([goban(ladder.format(each)) for each in ".O"])["catches"]
    assert catches[:2, action_at("B3", 7)].tolist() == [1, 0]


def test_a_real_eye_is_not_sensible_to_fill_but_a_false_one_is():
    board = goban("""
        . X . X O . .
        X X X O . . .
        . . . . . . .
        . O X X . . .
        . X . X . . .
        . X X . . . .
        . . . . . . .
    """)
    sensible = features([board])["sensible"][0]
    assert [sensible[action_at(each, 7)] for each in ("A7", "C7", "C3", "G1")] == [0, 1, 0, 1]
