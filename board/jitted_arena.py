"""An arena for a game that has only its jitted rules, as one from outside Kosumi does."""

from typing import NamedTuple

import jax
import numpy as np

from board.arena import Arena, DeadStones, Ending
from board.errors import IllegalMoveError
from board.game import Game, Position, State
from board.records.writer import Header, RecordWriter


class Lane(NamedTuple):
    """A board that is a batch of one game."""

    state: State
    actions: tuple[int, ...] = ()


class JittedArena(Arena[Lane]):
    """Any `Game`, from its usual setup."""

    def __init__(self, game: Game) -> None:
        self._setup, self._longest = game.new_setup(), game.longest_game
        self._play, self._legal = jax.jit(game.play), jax.jit(game.legal)
        self._is_over, self._result = jax.jit(game.is_over), jax.jit(game.result)
        self.first = Lane(game.start([self._setup]))

    def setup(self, board: Lane) -> str:
        return self._setup

    def actions(self, board: Lane) -> list[int]:
        return list(board.actions)

    def to_play(self, board: Lane) -> int:
        return len(board.actions) % 2

    def legal_actions(self, board: Lane) -> list[int]:
        return np.flatnonzero(self._legal(board.state)).tolist()

    def play(self, board: Lane, action: int) -> Lane:
        if action not in self.legal_actions(board):
            raise IllegalMoveError(f"action {action}, which is illegal")
        return Lane(self._play(board.state, np.array([action], np.int32)), (*board.actions, action))

    def ending(self, board: Lane, dead_stones: DeadStones) -> Ending | None:
        if not self._is_over(board.state.position)[0] and len(board.actions) < self._longest:
            return None
        outcome = float(self._result(board.state.position).outcome[0])
        return Ending((1 + outcome) / 2, RecordWriter().result(outcome, None))

    def written(self, board: Lane, ending: Ending, players: tuple[str, str]) -> bytes:
        header = Header("match", players, ending.result)
        return RecordWriter().written(self._setup, board.actions, header)

    def position(self, game: Game, board: Lane) -> Position:
        return jax.tree.map(lambda leaf: np.asarray(leaf)[..., 0], board.state.position)
