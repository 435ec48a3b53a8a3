"""A stored network: asking it about a position, and its pure functions."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cache, partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, PRNGKeyArray

from board import outside
from board.game import Game, State
from board.registry import arena_for, game_for
from infra.errors import UserError
from infra.recipe.cpu import CpuSettings
from infra.recipe.search import MOST_SIMULATIONS, USUAL_SIMULATIONS
from kosumi.api.answers import Evaluation, Line, line_of
from kosumi.api.arguments import PATH, WHOLE, Kind, allowed_code, expect, optional
from kosumi.api.batches import Batches
from kosumi.api.games import Location
from kosumi.api.positions import Moves, Position
from kosumi.api.precision import each_in_32_bits, in_32_bits
from kosumi.api.replay import WIDTH
from nets.architectures import check_weights, network_for
from nets.network import Weights
from nets.prediction import Prediction
from players.analyst import Limits
from players.model import Model
from players.names import Effort, NetworkSpec, network_spec
from search.batched.rule import Decision

WEIGHTS = Kind((Mapping,), "a dict of arrays, as the network's `weights` are")
PLANES = Kind((jax.Array, np.ndarray, list, tuple), "an array")
STATE = Kind((State,), "a kosumi.State, as `state` gives")
KEY = optional(Kind((jax.Array, np.ndarray), "a key from jax.random.key"))


class TrainedNetwork:
    """A network with its weights. `load_network` gives one.

    A method that takes a position also takes the moves that lead to it from the usual beginning.
    """

    @in_32_bits
    def __init__(self, spec: NetworkSpec) -> None:
        check_weights(spec.file)
        self._spec, self.name, self.steps = spec, spec.name, spec.file.steps
        self.recipe: dict[str, Any] = spec.file.recipe.sections()
        self.weights: Weights = jax.tree.map(jnp.asarray, spec.file.weights)
        self.game: Game = game_for(spec.game)
        self._network = network_for(spec.file.recipe, self.game)
        self._batches, self._models = Batches(spec), cache(self._model)
        self._analyst = cache(lambda: spec.analyst(arena_for(spec.game), Effort(), seed=0))

    def __repr__(self) -> str:
        return f"<network {self.name}: {self._spec.game.title}, step {self.steps:,}>"

    def position(self, position: Position | Moves = ()) -> Position:
        return self._batches.position(position)

    @in_32_bits
    def planes(self, position: Position | Moves = ()) -> Float[np.ndarray, "height width planes"]:
        """Give what the network reads."""
        reader = self._batches.reader_of(position := self.position(position))
        return np.asarray(reader.planes(reader.lanes([position], 1).position))[0]

    @in_32_bits
    def evaluate(self, position: Position | Moves = ()) -> Evaluation:
        """Run the network once, in float32."""
        return next(self._batches.evaluate(self.weights, [self.position(position)], width=1))

    def evaluate_many(self, positions: Iterable[Position | Moves]) -> Iterator[Evaluation]:
        """Yield what `evaluate` would give for each, but run the network on batches."""
        evaluate = partial(self._batches.evaluate, self.weights, width=WIDTH)
        return each_in_32_bits(self._batches.in_order(self._batches.read(positions), evaluate))

    @in_32_bits
    def analyse(
        self, position: Position | Moves = (), simulations: int = USUAL_SIMULATIONS
    ) -> list[Line]:
        """Search afresh, as `kosumi analyse` does. The best is first. An ended game has none."""
        check_simulations(simulations)
        if (position := self.position(position))._has_ended:
            return []
        (analyst := self._analyst()).use(self._spec.file)  # which also resets its random draws
        found = analyst.analyse(position._board, Limits(nodes=simulations))
        return [line_of(position, line, found.has_lead) for line in found.lines]

    def analyse_many(
        self, positions: Iterable[Position | Moves], simulations: int = USUAL_SIMULATIONS
    ) -> Iterator[list[Line]]:
        """Yield the lines of each. They come from the batched search, which gives no `lead`."""
        check_simulations(simulations)
        analyse = partial(self._batches.analyse, simulations=int(simulations))
        return each_in_32_bits(self._batches.in_order(self._batches.read(positions), analyse))

    @in_32_bits
    def state(self, positions: Iterable[Position | Moves]) -> State:
        """Make a batch for `game` and `search`."""
        return self._batches.state(self._batches.read(positions))

    @in_32_bits
    def predict(
        self, weights: Weights, planes: Float[Array | np.ndarray, "batch height width planes"]
    ) -> Prediction:
        """The network as a pure function, for `jax.jit` and `jax.grad`."""
        expect(WEIGHTS, weights=weights)
        expect(PLANES, planes=planes)
        planes, wanted = jnp.asarray(planes), self.game.shape[:3]
        if planes.ndim != 4 or planes.shape[-1] != wanted[-1]:
            axes = ", ".join(map(str, wanted))
            raise UserError(f"planes must have the shape (batch, {axes}), not {planes.shape}.")
        return self._network.predict(weights, planes)

    @in_32_bits
    def search(
        self, weights: Weights, state: State, key: PRNGKeyArray | None = None, simulations: int = 32
    ) -> Decision:
        """The batched search as a pure function. It explores if it has a `key`."""
        expect(WEIGHTS, weights=weights)
        expect(STATE, state=state)
        expect(KEY, key=key)
        check_simulations(simulations)
        search = (model := self._models(simulations)).search
        return search.run(model.evaluator(weights), state, search.new_tree(state), key)[0]

    def _model(self, simulations: int) -> Model:
        return Model(replace(self._spec.file.recipe, cpu=CpuSettings(kernels=False)), simulations)


def load_network(player: Location = "bundled", allow: Iterable[str] = ()) -> TrainedNetwork:
    """Load a run's champion, RUN@N, a network file, or `bundled`. `allow` is as --allow."""
    expect(PATH, player=player)
    outside.allow(allowed_code(allow))
    return TrainedNetwork(network_spec(os.fspath(player)))


def check_simulations(simulations: int) -> None:
    expect(WHOLE, simulations=simulations)
    if not 1 <= simulations <= MOST_SIMULATIONS:
        raise UserError(f"simulations must be from 1 to {MOST_SIMULATIONS:,}, not {simulations}.")
