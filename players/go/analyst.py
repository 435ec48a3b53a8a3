"""A network that looks at one game of Go: what to play, who owns what, and what is dead."""

import math
import time
from typing import NamedTuple

import numpy as np
from jaxtyping import Array, PRNGKeyArray

from board.go import playouts
from board.go.game import Go
from board.go.goban import Goban
from board.go.rules import Position
from nets.file import NetworkFile
from nets.lineage.patterns import playout_policy
from nets.resnet import Weights
from players.model import Model
from players.network import Searcher
from search.single.leaves import STAY, Playouts
from search.single.mcts import Line


class Analysis(NamedTuple):
    lines: list[Line]  # the best first
    ownership: np.ndarray | None  # Black's. None if the network has no such head


class Analyst(Searcher):
    def __init__(self, network: NetworkFile, simulations: int, seed: int | None = None) -> None:
        engine = Model(network.sections)
        assert isinstance(engine.game, Go)
        self.game = engine.game
        empty = self.game.position_of(Goban.begin(self.game.settings.size, 0))
        share = engine.search.settings.rollout_share
        super().__init__(
            engine,
            empty,
            network,
            simulations,
            seed,
            Playouts(share, _played_out) if share else None,
        )

    def forget(self) -> None:
        self._goban: Goban | None = None

    def look_at(self, goban: Goban) -> list[int]:
        """Make this the root, with what is known of it. Return the moves worth searching there."""
        self.search.follow(self._moves_to(goban))
        self._goban = goban
        self.search.begin(self._leaves.row_of(self.game.position_of(goban)))
        worthy = [each for each in goban.legal_actions() if self.search.root.priors[each]]
        return worthy or [goban.pass_action]

    def analysis(self) -> Analysis:
        ownership = self.search.ownership if self.architecture.ownership else None
        return Analysis(self.search.lines(), ownership)

    def analyse(self, goban: Goban, simulations: int, seconds: float = math.inf) -> Analysis:
        deadline = time.monotonic() + seconds
        for _ in self.rounds(self.look_at(goban), simulations):
            if time.monotonic() >= deadline:
                break
        return self.analysis()

    def final_ownership(self, goban: Goban, seconds: float = math.inf) -> np.ndarray:
        """Let the policy finish the game under each symmetry, with each side first in turn.

        Self-play captures every dead stone, so this works with no ownership head. If there is one,
        it has half of the say.
        """
        deadline, lanes = time.monotonic() + seconds, np.arange(self._width)
        starts = [self.game.position_of(goban.turn_of(1 - p).turn_of(p)) for p in (0, 1)]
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

    def _moves_to(self, goban: Goban) -> list[int] | None:
        """Return the moves that lead here from the root, if it is an earlier turn of this game."""
        if (root := self._goban) is None or root.komi != goban.komi:
            return None
        old, new = root.moves(), goban.moves()
        players = [player for player, _ in new[len(old) :]] + [goban.to_play]
        alternate = all(each == (root.to_play + turn) % 2 for turn, each in enumerate(players))
        same_game = new[: len(old)] == old and goban.line()[len(old)].stones == root.stones
        return [action for _, action in new[len(old) :]] if alternate and same_game else None


def _played_out(weights: Weights, position: Position, key: PRNGKeyArray) -> Array:
    """With no policy for playouts in the network, they are random."""
    tables = weights["params"].get("rollouts")
    return playouts.outcomes(position, key, playout_policy(tables) if tables else None)
