"""SGD, Adam and Muon. Each has a learning rate of 1: the real one scales each step's update."""

import jax
import optax
from jaxtyping import Array

from infra.recipe.learner import LearnerSettings
from nets.network import Network

ADAM_SECOND_MOMENT = 0.99
MUON_UPDATE_SIZE = 0.2  # Adam's usual root mean square, so that one learning rate suits both


def optimiser_for(network: Network, settings: LearnerSettings) -> optax.GradientTransformation:
    decay, momentum = settings.weight_decay, settings.momentum
    if settings.optimiser == "sgd":
        return optax.chain(optax.add_decayed_weights(decay), optax.sgd(1.0, momentum))
    if settings.optimiser == "adam":
        return optax.adamw(1.0, momentum, ADAM_SECOND_MOMENT, weight_decay=decay)

    def as_matrix(kernel: Array) -> optax.contrib.MuonDimensionNumbers | None:
        matrix = network.as_matrix(kernel)
        return optax.contrib.MuonDimensionNumbers(*matrix) if matrix else None

    return optax.contrib.muon(
        1.0,
        beta=momentum,
        weight_decay=decay,
        adam_b1=momentum,
        adam_b2=ADAM_SECOND_MOMENT,
        adam_weight_decay=decay,
        consistent_rms=MUON_UPDATE_SIZE,
        muon_weight_dimension_numbers=lambda params: jax.tree.map(as_matrix, params),
    )
