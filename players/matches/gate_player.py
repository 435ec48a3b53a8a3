"""A network as the evaluator's matches play it, so that its other games share their Elo."""

import jax
import numpy as np

from board.arena import Arena, Board
from nets.network import Weights
from players.model import Model
from players.player import Player


class GatePlayer(Player[Board]):
    """A network with the batched search, in one lane. It calls no stone dead."""

    def __init__(
        self, name: str, model: Model, arena: Arena[Board], weights: Weights | None = None
    ) -> None:
        self.name, self.model = name, model
        self._game, self._arena = model.game, arena
        self._best_move, self._play = jax.jit(model.best_move), jax.jit(model.game.play)
        self._setup: str | None = None
        self._made: list[int] = []
        if weights is not None:
            self.use(weights)

    def use(self, weights: Weights) -> None:
        self._weights = jax.device_put(self.model.playing.prepared(weights))

    def move(self, board: Board) -> int:
        setup, actions = self._arena.setup(board), self._arena.actions(board)
        if (setup, actions[: len(self._made)]) != (self._setup, self._made):
            self._state, self._setup, self._made = self._game.start([setup]), setup, []
        for action in actions[len(self._made) :]:
            self._state = self._play(self._state, np.array([action], np.int32))
        self._made = actions
        state = self._state._replace(position=self._arena.resumed(self._state.position))
        return int(self._best_move(self._weights, state)[0])
