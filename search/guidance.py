"""A network as the search's evaluation of positions."""

from jaxtyping import Array

from board.game import Position
from nets.resnet import ResNet, Weights, predict
from search.mcts import Evaluate, Search


def guided_by(search: Search, network: ResNet, weights: Weights) -> Evaluate:
    def evaluate(position: Position) -> tuple[Array, Array]:
        prediction = predict(network, weights, search.game.planes(search.game.pack(position)))
        return prediction.policy_logits, prediction.utility(search.settings.score_weight)

    return evaluate
