"""A network's compiled programs for one board, each for a batch of a fixed width."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

import jax
import numpy as np
from jaxtyping import Array, Bool

from board import game as games
from board.go.ruled import Ruled, RuledGo
from board.go.settings import GoSettings
from board.registry import GameSettings, arena_for, game_for
from infra.recipe.search import SearchSettings
from kosumi.api.positions import Position
from nets.architectures import network_for
from nets.file import NetworkFile
from nets.network import Weights
from nets.prediction import outputs
from players.probe import playing_form
from search.batched.lines import lines_of
from search.batched.mcts import ENDLESS, Search
from search.line import Line

MOST_SEARCHES = 32  # at once
MOST_EDGES = 2**23  # in their trees, of 16 bytes each


class PositionBatch(NamedTuple):
    """A batch of positions, with the moves that their games' own rules allow."""

    position: games.Position
    legal: Bool[Any, "batch actions"]


class BoardReader:
    """What a network needs to judge positions on one board. In Go they may have any rules."""

    def __init__(self, file: NetworkFile, settings: GameSettings) -> None:
        self.game = RuledGo(settings) if isinstance(settings, GoSettings) else game_for(settings)
        self._file, self._arena = file, arena_for(settings)
        self._recipe = replace(file.recipe, game=settings)
        self._network = network_for(file.recipe, self.game)
        self.names = self._arena.move_names()
        self.planes, self.outputs = jax.jit(self._planes), jax.jit(self._outputs)
        self._searches = cache(self._compile_a_search)

    def lanes(self, positions: Sequence[Position], width: int) -> PositionBatch:
        """Any lanes that are left over repeat the first."""
        legal, found = np.zeros((width, self.game.shape.actions), bool), []
        for lane, each in enumerate(positions):
            legal[lane, each._arena.legal_actions(each._board)] = True
            found.append(each._arena.position(self.game, each._board))
        legal[len(found) :] = legal[0]
        found += found[:1] * (width - len(found))
        return PositionBatch(jax.tree.map(lambda *parts: np.stack(parts, axis=-1), *found), legal)

    def under_the_usual_rules(self, position: games.Position) -> games.Position:
        """Take a batch that the game's own `Game` has played from the usual beginning."""
        if not isinstance(self.game, RuledGo):
            return position
        rules, ones = self._arena.first.rules, np.ones(position.to_play.shape, np.int32)
        return Ruled(position, ones * rules.by_territory, ones * rules.is_agreed)

    def searches_at_once(self, simulations: int) -> int:
        edges = simulations * (self.game.most_moves or self.game.shape.actions)
        return min(max(MOST_EDGES // edges, 1), MOST_SEARCHES)

    def search(self, positions: Sequence[Position], simulations: int) -> list[list[Line]]:
        weights, program = self._searches(simulations)
        lanes = self.lanes(positions, self.searches_at_once(simulations))
        tree = jax.device_get(program(weights, lanes))
        return [lines_of(tree, lane) for lane in range(len(positions))]

    def _planes(self, position: games.Position) -> Array:
        return self.game.planes(self.game.pack(position))

    def _outputs(self, weights: Weights, position: games.Position) -> dict[str, Array]:
        return outputs(self._network.predict(weights, self._planes(position)), self.game.shape)

    def _compile_a_search(self, simulations: int) -> tuple[Weights, Any]:
        """Choose moves by PUCT with the `[analysis]` settings, as the search of one position does.

        The tree holds one value for a move, so the score has no share in that: it is the win rate.
        """
        analysis = self._recipe.analysis
        network = playing_form(self._network, self._recipe, self.game)
        settings = SearchSettings(
            rule="puct",
            simulations=simulations,
            reuse_subtree=False,
            exploration=analysis.exploration,
            first_play_reduction=analysis.first_play_reduction,
        )
        search = Search(self.game, settings)

        def run(weights: Weights, lanes: PositionBatch) -> Any:
            def evaluate(planes: Array) -> tuple[Array, Array]:
                found = network.predict(weights, planes)
                return found.policy_logits / analysis.prior_temperature, found.expected_outcome()

            state = games.State(lanes.position, None)
            tree = search.new_tree(state)
            task = search.begin(state, tree, None, legal=lanes.legal)
            _, tree, _ = search.simulate(evaluate, state, tree, task, ENDLESS)
            return tree._replace(positions=None)

        return jax.device_put(network.prepared(self._file.weights)), jax.jit(run)
