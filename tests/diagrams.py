"""Go positions drawn as text."""

import math
from functools import cache
from pathlib import Path

import jax
import numpy as np

from board.go.arena import GoArena
from board.go.game import Go
from board.go.goban import Goban
from board.go.notation import action_at
from board.go.settings import GoSettings
from board.go.setup import Setup
from players.player import RandomPlayer

FAULTS = Path(__file__).parent / "data" / "faults"
BLACK, WHITE = 0, 1
GO5 = Go(GoSettings(size=5))
jitted = cache(jax.jit)


def setup(diagram, to_play=BLACK, komi=0.5, move_limit=100):
    marks = diagram.split()
    black, white = (tuple(n for n, mark in enumerate(marks) if mark == side) for side in "XO")
    return Setup(komi, move_limit, black, white, to_play).text()


def position(diagram="", game=GO5, **details):
    return game.start([setup(diagram, **details)])


def play(state, moves, game=GO5):
    for move in moves.split():
        assert is_legal(state, move, game), move
        state = jitted(game.play)(state, np.array([action_at(move, 5)], np.int32))
    return state


def is_legal(state, move, game=GO5):
    return bool(jitted(game.legal)(state)[0, action_at(move, 5)])


def stones(state):
    return [".XO"[stone] for stone in np.sign(state.position.chains).ravel()]


def goban(diagram, to_play=BLACK, komi=0.5):
    marks = diagram.split()
    black, white = ([n for n, mark in enumerate(marks) if mark == side] for side in "XO")
    return Goban.begin(math.isqrt(len(marks)), komi, black, white, to_play)


def after(board, moves):
    for move in moves.split():
        board = board.play(action_at(move, board.size))
    return board


# Both sides live, and each has one dead stone of the other's: B5 and H5.
SETTLED = """
    . . X . X O . O .
    . X X X X O O O O
    X X . . X O . . O
    . X X X X O O O O
    . O X . X O O X .
    X X X X X O O O .
    . X . X X O . O O
    X X X X X O O O .
    . X . . X O . O .
"""


def chance(seed):
    """A random player of Go, on any board."""
    return RandomPlayer(GoArena(9, 0), seed)


def fault(name):
    """A small file that is easy to get wrong."""
    return (FAULTS / name).read_bytes()
