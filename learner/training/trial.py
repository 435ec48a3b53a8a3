"""Tracing a recipe's network and losses, which finds their faults and computes nothing."""

import jax

from board import outside
from board.registry import game_for
from infra.recipe.recipe import Recipe
from learner.training.losses import Losses, losses, symmetric
from learner.window.examples import Batch, Layout
from nets.architectures import network_for
from nets.heads import heads_for
from nets.network import Weights


def trace_a_step(recipe: Recipe) -> None:
    outside.leave_accelerators_if_asked()
    game, settings = game_for(recipe.game), recipe.learner
    network, heads = network_for(recipe, game), heads_for(recipe.game, game.shape)

    def measure(weights: Weights, batch: Batch) -> Losses:
        planes, batch = symmetric(game, batch)
        return losses(heads, settings, network.predict(weights, planes), batch)

    jax.eval_shape(measure, network.weight_shapes(), Layout(game).blank(settings.batch_size))
