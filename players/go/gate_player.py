"""A network as the evaluator's matches play it, so that its other games share their Elo."""

import jax
import numpy as np

from board.game import State
from board.go.game import NO_MOVE_LIMIT
from board.go.goban import Goban
from board.go.setup import Setup
from nets.resnet import Weights
from players.model import Model
from players.player import Player


class GatePlayer(Player):
    """It calls no stone dead, so a game that ends with some on the board is played out."""

    name = "the champion"

    def __init__(self, engine: Model) -> None:
        self.weights: Weights = {}
        self._game = engine.game
        self._best_move, self._play = jax.jit(engine.best_move), jax.jit(engine.game.play)

    def begin(self, goban: Goban) -> None:
        self._state, self._made = self._game.start([Setup(goban.komi, NO_MOVE_LIMIT).text()]), 0

    def move(self, goban: Goban, cleanup: bool) -> int:
        for _, action in goban.moves()[self._made :]:
            self._state = State(*self._play(self._state, np.array([action], np.int32)))
            self._made += 1
        position = self._state.position
        going_on = position._replace(passes=position.passes % 2)
        return int(self._best_move(self.weights, self._state._replace(position=going_on))[0])
