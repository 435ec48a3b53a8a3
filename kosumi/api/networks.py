"""A stored network: asking it about a position, and its pure functions."""

import os
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, PRNGKeyArray

from board import outside
from board.game import Game, State
from board.go.ruled import RuledGo
from board.go.settings import GoSettings
from board.registry import GameSettings, arena_for, game_for
from infra.errors import UserError
from infra.recipe.cpu import CpuSettings
from infra.recipe.search import MOST_SIMULATIONS, USUAL_SIMULATIONS
from kosumi.api.games import Location
from kosumi.api.positions import Moves, Position
from kosumi.api.precision import in_32_bits
from nets.architectures import check_weights, network_for
from nets.network import Weights
from nets.prediction import Prediction, outputs
from players.analyst import Limits
from players.model import Model
from players.names import Effort, NetworkSpec, network_spec
from search.batched.rule import Decision


class Evaluation(NamedTuple):
    """What a network says with no search, for the player to move. None for a missing head."""

    policy: dict[str, float]  # each legal move's chance, the likeliest first
    win_rate: float  # a draw counts a half
    lead: float | None  # in points
    ownership: Float[np.ndarray, "height width"] | None  # 1 is the mover's. Go's top row is first.


class Line(NamedTuple):
    """A move as the search judges it, for the player who would make it."""

    move: str
    visits: int
    win_rate: float
    lead: float | None
    variation: list[str]  # the move, and its expected sequel
    prior: float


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
        self._programs, self._models = cache(self._compile), cache(self._model)
        self._analyst = cache(lambda: spec.analyst(arena_for(spec.game), Effort(), seed=0))
        self._play = jax.jit(self.game.play)

    def __repr__(self) -> str:
        return f"<network {self.name}: {self._spec.game.title}, step {self.steps:,}>"

    def position(self, position: Position | Moves = ()) -> Position:
        if isinstance(position, Position):
            self._spec.check(position._game)
            return position
        arena = arena_for(self._spec.game)
        return Position(self._spec.game, arena, arena.first).play(position)

    @in_32_bits
    def planes(self, position: Position | Moves = ()) -> Float[np.ndarray, "height width planes"]:
        """Give what the network reads."""
        return self._outputs(self.position(position))["planes"]

    @in_32_bits
    def evaluate(self, position: Position | Moves = ()) -> Evaluation:
        """Run the network once, in float32."""
        found = self._outputs(position := self.position(position))
        legal = position._arena.legal_actions(position._board)
        chances = np.exp((logits := found["policy_logits"][legal]) - np.logaddexp.reduce(logits))
        ranked = np.argsort(-chances, kind="stable")
        policy = {position._named(legal[place]): float(chances[place]) for place in ranked}
        lead = float(found["lead"]) if "lead" in found else None
        return Evaluation(policy, float(found["win_rate"]), lead, found.get("ownership"))

    @in_32_bits
    def analyse(
        self, position: Position | Moves = (), simulations: int = USUAL_SIMULATIONS
    ) -> list[Line]:
        """Search afresh, as `kosumi analyse` does. The best is first. An ended game has none."""
        check_simulations(simulations)
        position = self.position(position)
        if position._arena.outcome(position._board) is not None:
            return []
        (analyst := self._analyst()).use(self._spec.file)  # which also resets its random draws
        found, lines = analyst.analyse(position._board, Limits(nodes=simulations)), []
        for line in found.lines:
            variation = list(_followed(position, line.variation).moves[len(position.moves) :])
            figures = (
                int(line.visits),
                float(line.win_rate),
                float(line.lead) if found.has_lead else None,
            )
            lines.append(Line(variation[0], *figures, variation, float(line.prior)))
        return lines

    @in_32_bits
    def state(self, positions: Iterable[Position | Moves]) -> State:
        """Make a batch for `game` and `search`."""
        lanes = []
        for position in map(self.position, positions):
            arena, board = position._arena, position._board
            actions = np.array(arena.actions(board), np.int32)[:, None]
            if position._game.sizes.rules != self.game.rules or (actions < 0).any():
                raise UserError(f"A batch holds only {self.game.rules}, with moves made in turn.")
            lanes.append(self.game.start([arena.setup(board)]))
            for action in actions:
                lanes[-1] = self._play(lanes[-1], action)
        return jax.tree.map(lambda *parts: jnp.concatenate(parts, axis=-1), *lanes)

    @in_32_bits
    def predict(
        self, weights: Weights, planes: Float[Array | np.ndarray, "batch height width planes"]
    ) -> Prediction:
        """The network as a pure function, for `jax.jit` and `jax.grad`."""
        return self._network.predict(weights, jnp.asarray(planes))

    @in_32_bits
    def search(
        self, weights: Weights, state: State, key: PRNGKeyArray | None = None, simulations: int = 32
    ) -> Decision:
        """The batched search as a pure function. It explores if it has a `key`."""
        check_simulations(simulations)
        model = self._models(simulations)
        return model.search.run(model.evaluator(weights), state, model.search.new_tree(state), key)[
            0
        ]

    def _model(self, simulations: int) -> Model:
        return Model(replace(self._spec.file.recipe, cpu=CpuSettings(kernels=False)), simulations)

    def _outputs(self, position: Position) -> dict[str, np.ndarray]:
        own, asked = self._spec.game, position._game
        if isinstance(own, GoSettings) and isinstance(asked, GoSettings):
            own = own.resized(asked.size)
        game, program = self._programs(own)
        return jax.device_get(
            program(self.weights, position._arena.position(game, position._board))
        )

    def _compile(self, settings: GameSettings) -> tuple[Game, Callable[..., Any]]:
        game = RuledGo(settings) if isinstance(settings, GoSettings) else self.game
        network = network_for(self._spec.file.recipe, game)

        def look(weights: Weights, position: Any) -> dict[str, Array]:
            planes = game.planes(game.pack(jax.tree.map(lambda leaf: leaf[..., None], position)))
            found = outputs(network.predict(weights, planes), game.shape) | {"planes": planes}
            return {name: array[0] for name, array in found.items()}

        return game, jax.jit(look)


def load_network(player: Location = "bundled", allow: Iterable[str] = ()) -> TrainedNetwork:
    """Load a run's champion, RUN@N, a network file, or `bundled`. `allow` is as --allow."""
    outside.allow(allow)
    return TrainedNetwork(network_spec(os.fspath(player)))


def check_simulations(simulations: int) -> None:
    if not 1 <= simulations <= MOST_SIMULATIONS:
        raise UserError(f"simulations must be from 1 to {MOST_SIMULATIONS:,}, not {simulations}.")


def _followed(position: Position, actions: list[int]) -> Position:
    """Stop where the search, which knows less of the game's history, has broken a rule."""
    for action in actions:
        if action not in position._arena.legal_actions(position._board):
            break
        position = position._after(action)
    return position
