"""A game, a network's architecture and a search, put together as a recipe says."""

from dataclasses import replace
from typing import Any

import jax
import jax.numpy as jnp
from jaxtyping import Array, Int

from board.game import State
from board.registry import game_for
from infra.run.sections import Sections, read_game, read_section
from nets.architectures import architecture_for
from nets.resnet import Weights, predict
from nets.settings import NetworkSettings
from search.batched.mcts import Evaluate, Search
from search.settings import SearchSettings

SIMULATIONS_PER_CONSIDERED_MOVE = 16  # with more to spend, a match looks at more moves
MOST_CONSIDERED_MOVES = 16


class Model:
    """Weights are an argument of everything here, so that new ones need no recompiling."""

    def __init__(self, sections: Sections, simulations: int | None = None) -> None:
        """Search as in self-play, or else afresh at each move with this many simulations."""
        self.game = game_for(read_game(sections))
        architecture = read_section(sections, "network", NetworkSettings)
        self.network = architecture_for(architecture, self.game.shape, self.game.komi_plane)
        settings = read_section(sections, "search", SearchSettings)
        if simulations is not None:
            affordable = min(simulations // SIMULATIONS_PER_CONSIDERED_MOVE, MOST_CONSIDERED_MOVES)
            considered = min(max(settings.considered_moves, affordable), simulations)
            settings = replace(settings, simulations=simulations, considered_moves=considered)
            settings = replace(settings, reuse_subtree=False, settled_value=0)
            if settings.match_value_scale:
                settings = replace(
                    settings, value_scale=settings.match_value_scale, least_value_range=0
                )
        self.search = Search(self.game, settings)

    def evaluator(self, weights: Weights) -> Evaluate:
        def evaluate(planes: Array) -> tuple[Array, Array]:
            prediction = predict(self.network, weights, planes)
            return prediction.policy_logits, prediction.utility(self.search.settings.score_weight)

        return evaluate

    def best_move(self, weights: Weights, state: State) -> Int[Array, " batch"]:
        tree = self.search.new_tree(state)
        return self.search.run(self.evaluator(weights), state, tree)[0].action

    def weight_shapes(self) -> Any:
        """Stand in for weights, to compile before there are any."""
        planes = jax.ShapeDtypeStruct((1, *self.game.shape[:3]), jnp.float32)
        return jax.eval_shape(lambda x: self.network.init(jax.random.key(0), x), planes)
