"""A network with one tree, for as long as there is time. Each game's analyst builds on this."""

import math
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator
from functools import partial

import jax
import numpy as np

from board.game import Position
from nets.file import NetworkFile
from nets.resnet import predict
from players.model import Model
from search.settings import MOST_SIMULATIONS
from search.single.leaves import Leaves, Playouts
from search.single.mcts import PRIOR_TEMPERATURE, SingleSearch

NARROW, WIDE = 8, 16  # leaves in a batch: more are faster, and fewer are better chosen
WIDE_FROM_SIMULATIONS = 800
FEWEST_ROUNDS = 16
MOST_VISITS = 3 * MOST_SIMULATIONS  # in a tree: about 400 MB on 9x9, and 1.5 GB on 19x19 or chess


class Searcher(ABC):
    def __init__(
        self,
        engine: Model,
        example: Position,
        network: NetworkFile,
        simulations: int,
        seed: int | None,
        playouts: Playouts | None = None,
    ) -> None:
        """Compile, with a batch that suits searches of about this many simulations."""
        self.architecture = engine.network.settings
        score_weight = engine.search.settings.score_weight
        ask = partial(predict, engine.network)
        self._leaves = Leaves(engine.game, ask, example, score_weight, PRIOR_TEMPERATURE, playouts)
        self._width, self._seed = WIDE if simulations >= WIDE_FROM_SIMULATIONS else NARROW, seed
        self.use(network)
        self.search.begin(self._leaves.row_of(example))

    def use(self, network: NetworkFile) -> None:
        """Take other weights of the same architecture."""
        weights = jax.device_put(network.weights)
        self.search = SingleSearch(self._leaves, weights, self._width, self._seed)
        self.forget()

    @abstractmethod
    def forget(self) -> None:
        """Keep nothing of the tree for the next position."""

    def rounds(
        self, actions: Collection[int], simulations: float = math.inf, share: float = 1
    ) -> Iterator[None]:
        """Spend a share of a move's simulations on these actions, and yield after each round."""
        search, remaining = self.search, max(1, np.round(share * simulations))
        search.allow(actions)
        seats = max(1, int(min(search.width, simulations / FEWEST_ROUNDS)))
        while True:
            remaining -= search.simulate(int(min(seats, remaining)))
            yield
            if remaining <= 0 or search.root.visits >= MOST_VISITS:
                return
