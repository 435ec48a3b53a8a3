"""Self-play as one program for all local devices. Each has its own lanes, and they never talk."""

from functools import cached_property, partial

import jax
import numpy as np
from jax import lax
from jax.sharding import NamedSharding, PartitionSpec
from jaxtyping import Array

from board.fusion import RUNS_ONCE, SHORT_ROWS
from board.game import State
from infra.devices import BATCH, mesh_for
from nets.network import Weights
from players.model import Model
from players.selfplay import lanes
from players.selfplay.lanes import Lanes, Move, NextGames
from search.batched.keys import new_key

SIMULATIONS_PER_CALL = 64  # in each lane
MOST_MOVES_PER_CALL = 8


class LanesProgram:
    """The jitted `begin` and `play`. Between calls, `Lanes.key` holds a key for each device."""

    def __init__(self, model: Model, width: int) -> None:
        self.model, self.width = model, width
        search, game = model.search, model.game
        self.mesh = mesh_for(jax.local_devices(), width)
        self._everywhere = NamedSharding(self.mesh, whole := PartitionSpec())
        self.moves = min(
            max(SIMULATIONS_PER_CALL // search.settings.simulations, 1), MOST_MOVES_PER_CALL
        )

        def begin(games: NextGames, moves: Array, seed: Array) -> Lanes:
            key = jax.random.fold_in(new_key(seed), lax.axis_index(BATCH))
            begun = lanes.begin(search, games, key)
            return begun._replace(moves=moves, key=begun.key[None])

        def play(
            weights: Weights, now: Lanes, games: NextGames, resign_below: Array, rounds: Array
        ) -> tuple[Lanes, Move]:
            now, evaluate = now._replace(key=now.key[0]), model.evaluator(weights)
            now, moves = lanes.play_moves(
                search, evaluate, now, games, resign_below, self.moves, rounds
            )
            return now._replace(key=now.key[None]), moves

        first, second = PartitionSpec(BATCH), PartitionSpec(None, BATCH)
        last = jax.tree.map(
            lambda leaf: PartitionSpec(*[None] * (leaf.ndim - 1), BATCH),
            game.start([game.new_setup()] * width),
        )
        all_lanes = Lanes._make([last, *[first] * (len(Lanes._fields) - 1)])
        games = NextGames._make([last, first])
        self._games_sharding = jax.tree.map(partial(NamedSharding, self.mesh), games)
        spread = partial(jax.shard_map, mesh=self.mesh, check_vma=False)
        begin_all = spread(begin, in_specs=(games, first, whole), out_specs=all_lanes)
        self.begin = jax.jit(begin_all, compiler_options=RUNS_ONCE)
        inputs, outputs = (whole, all_lanes, games, whole, whole), (all_lanes, second)
        play_all = spread(play, in_specs=inputs, out_specs=outputs)
        self.play = jax.jit(play_all, donate_argnums=1, compiler_options=SHORT_ROWS)

    @cached_property
    def compiled_play(self) -> jax.stages.Compiled:
        game, zeros = self.model.game, np.zeros(self.width, np.int32)
        games = self.placed(game.start([game.new_setup()] * self.width), zeros > 0)
        weights, lanes = self.model.playing.weight_shapes(), self.begin(games, zeros, np.uint32(0))
        return self.play.lower(weights, lanes, games, np.float32(0), np.int32(0)).compile()

    def placed(self, state: State, may_resign: np.ndarray) -> NextGames:
        return jax.device_put(NextGames._make([state, may_resign]), self._games_sharding)

    def loaded(self, weights: Weights) -> Weights:
        """Turn a network's stored weights into those that `play` takes, on every device."""
        return jax.device_put(self.model.playing.prepared(weights), self._everywhere)
