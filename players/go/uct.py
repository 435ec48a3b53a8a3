"""UCT with random playouts, as a player of Go."""

from functools import partial

import jax
import numpy as np

from board.go.game import Go
from board.go.goban import Goban
from board.go.settings import GoSettings
from players.player import Player
from search.uct import mcts as uct
from search.uct.bandits import RULES


class UctPlayer(Player[Goban]):
    """Monte Carlo Go. It calls no stone dead, and plays on while it would lose by passing."""

    def __init__(self, name: str, playouts: int, rule: str, seed: int | None) -> None:
        self.name, self._draws = name, np.random.default_rng(seed)
        self._search = jax.jit(partial(uct.search, RULES[rule], playouts))

    def move(self, goban: Goban) -> int:
        position = Go(GoSettings(size=goban.size)).position_of(goban)
        legal = np.isin(np.arange(goban.pass_action + 1), goban.legal_actions())
        key = jax.random.key(self._draws.integers(2**31), impl="rbg")
        root = jax.tree.map(lambda leaf: np.asarray(leaf)[..., None], position)
        pulls, rewards = jax.device_get(self._search(root, legal, key))
        return int(np.argmax(pulls + rewards / (pulls + 1)))  # the most pulled, and then the best
