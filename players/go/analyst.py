"""A network that looks at one game of Go: what to play, who owns what, and what is dead."""

import math
import time

import numpy as np
from jaxtyping import Array, PRNGKeyArray

from board.go import playouts
from board.go.goban import Goban
from board.go.rules import Position
from nets.lineage.patterns import playout_policy
from nets.network import Weights
from players.network import NetworkAnalyst
from search.single.leaves import STAY, Playouts


class GoAnalyst(NetworkAnalyst[Goban]):
    """A network's analyst of Go, which can also judge life and death, and use playouts."""

    def final_ownership(self, goban: Goban, seconds: float = math.inf) -> np.ndarray:
        """Let the policy finish the game under each symmetry, with each side first in turn.

        Self-play captures every dead stone, so this works with no ownership head. If there is one,
        it has half of the say.
        """
        deadline, lanes = time.monotonic() + seconds, np.arange(self._width)
        starts = [self.arena.position(self.game, goban.turn_of(1 - p).turn_of(p)) for p in (0, 1)]
        rows = np.stack([self._leaves.row_of(starts[lane % 2]) for lane in lanes])
        turns = lanes % len(self.game.symmetries.points)
        evaluated = self._leaves.evaluate(self.search.weights, rows, STAY, turns)
        guess = evaluated.ownership.mean(axis=0)
        for _ in range(2 * goban.pass_action):
            ended = evaluated.values[:, -1] > 0
            if ended.all() or time.monotonic() >= deadline:
                break
            actions = np.where(ended, STAY, evaluated.priors.argmax(axis=1))
            evaluated = self._leaves.evaluate(self.search.weights, evaluated.rows, actions, turns)
        played = evaluated.ownership.mean(axis=0)
        return (guess + played) / 2 if self.architecture.ownership else played

    def dead_stones(self, goban: Goban, seconds: float = math.inf) -> frozenset[int]:
        return goban.dead_by(self.final_ownership(goban, seconds).tolist())

    def _playouts(self, share: float) -> Playouts | None:
        return Playouts(share, _played_out) if share else None


def _played_out(weights: Weights, position: Position, key: PRNGKeyArray) -> Array:
    """With no policy for playouts in the network, they are random."""
    tables = weights["params"].get("rollouts")
    return playouts.outcomes(position, key, playout_policy(tables) if tables else None)
