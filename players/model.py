"""A game, a network's architecture and a search, put together as a recipe says."""

import jax.numpy as jnp
from jaxtyping import Array, Int

from board.game import State
from board.registry import game_for
from infra.recipe.recipe import Recipe
from nets.architectures import network_for
from nets.network import Weights
from players.probe import playing_form
from search.batched.mcts import Evaluate, Search


class Model:
    """A game, a network and the batched search. Weights are an argument, and never compiled in.

    `network` takes weights as they are stored. The search uses `playing`, the fastest form of it on
    this machine, so the methods here take what `playing.prepared` makes of those.
    """

    def __init__(self, recipe: Recipe, simulations: int | None = None) -> None:
        """Search as in self-play, or else afresh at each move with this many simulations."""
        self.game = game_for(recipe.game)
        self.network = network_for(recipe, self.game)
        self.playing = playing_form(self.network, recipe, self.game)
        settings = recipe.search if simulations is None else recipe.search.for_match(simulations)
        self.search = Search(self.game, settings)

    def evaluator(self, weights: Weights) -> Evaluate:
        def evaluate(planes: Array) -> tuple[Array, ...]:
            prediction, share = (
                self.playing.predict(weights, planes),
                self.search.settings.score_weight,
            )
            found = prediction.policy_logits, prediction.utility(share)
            return found if prediction.score is None else (*found, jnp.tanh(prediction.score))

        return evaluate

    def best_move(self, weights: Weights, state: State) -> Int[Array, " batch"]:
        tree = self.search.new_tree(state)
        return self.search.run(self.evaluator(weights), state, tree)[0].action
