"""UCT with random playouts, as a player."""

from functools import partial
from typing import Any

import jax
import numpy as np

from board.arena import Arena
from board.go.game import Go
from board.go.settings import GoSettings
from board.jitted_arena import JittedArena
from players.player import Player
from search.uct import mcts as uct
from search.uct.bandits import RULES
from search.uct.games import GO, plainly


class UctPlayer(Player[Any]):
    """Monte Carlo search. In Go it calls no stone dead, and plays on while a pass would lose."""

    def __init__(
        self, name: str, arena: Arena[Any], playouts: int, rule: str, seed: int | None
    ) -> None:
        self.name, self._arena, self._draws = name, arena, np.random.default_rng(seed)
        self._game = arena.game if isinstance(arena, JittedArena) else None
        playing = plainly(self._game) if self._game else GO
        self._search = jax.jit(partial(uct.search, playing, RULES[rule], playouts))

    def move(self, board: Any) -> int:
        game = self._game or Go(GoSettings(size=board.size))  # a page may change the size
        legal = np.isin(np.arange(game.shape.actions), self._arena.legal_actions(board))
        key = jax.random.key(self._draws.integers(2**31), impl="rbg")
        root = jax.tree.map(lambda x: np.asarray(x)[..., None], self._arena.position(game, board))
        pulls, rewards = jax.device_get(self._search(root, legal, key))
        return int(np.argmax(pulls + rewards / (pulls + 1)))  # the most pulled, and then the best
