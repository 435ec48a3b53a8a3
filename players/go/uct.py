"""UCT with random playouts, as a player of Go."""

from functools import partial

import jax
import numpy as np

from board.go.game import Go
from board.go.goban import Goban
from board.go.settings import GoSettings
from infra.errors import UserError
from players.player import Player
from search.settings import MOST_SIMULATIONS
from search.uct import mcts as uct
from search.uct.bandits import RULES

USUAL_RULE = "ucb1"


class UctPlayer(Player):
    """It calls no stone dead, and does not pass while it has a sensible move and would lose."""

    def __init__(self, name: str, seed: int) -> None:
        """`name` is uct:PLAYOUTS or uct:PLAYOUTS:RULE."""
        count, _, rule = name.partition(":")[2].partition(":")
        if not (count.isdecimal() and len(count) < 8 and 1 <= int(count) <= MOST_SIMULATIONS):
            raise UserError(
                f"{name} needs from 1 to {MOST_SIMULATIONS:,} playouts, as in uct:1000."
            )
        if (rule := rule or USUAL_RULE) not in RULES:
            raise UserError(f"{name} has no such rule. Choose from {', '.join(RULES)}.")
        self.name, self._draws = name, np.random.default_rng(seed)
        self._search = jax.jit(partial(uct.search, RULES[rule], int(count)))

    def move(self, goban: Goban, cleanup: bool) -> int:
        position = Go(GoSettings(size=goban.size)).position_of(goban)
        legal = np.isin(np.arange(goban.pass_action + 1), goban.legal_actions())
        key = jax.random.key(self._draws.integers(2**31), impl="rbg")
        root = jax.tree.map(lambda leaf: np.asarray(leaf)[..., None], position)
        pulls, rewards = jax.device_get(self._search(root, legal, key))
        return int(np.argmax(pulls + rewards / (pulls + 1)))  # the most pulled, and then the best
