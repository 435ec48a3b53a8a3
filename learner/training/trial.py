"""Tracing a recipe's network and losses, which finds their faults and computes nothing."""

import jax

from board import outside
from board.registry import game_for
from infra.run.sections import Sections, read_game, read_section
from learner.settings import LearnerSettings
from learner.training.losses import Losses, losses, symmetric
from learner.window.examples import Batch, Layout
from nets.architectures import network_for
from nets.network import Weights


def trace_a_step(sections: Sections) -> None:
    outside.leave_accelerators_if_asked()
    game, settings = (
        game_for(read_game(sections)),
        read_section(sections, "learner", LearnerSettings),
    )
    network = network_for(sections, game)

    def measure(weights: Weights, batch: Batch) -> Losses:
        planes, batch = symmetric(game, batch)
        return losses(game, settings, network.predict(weights, planes), batch)

    jax.eval_shape(measure, network.weight_shapes(), Layout(game).blank(settings.batch_size))
