"""Self-play simulations a second, for Kosumi, for pgx with mctx, and the bare network.

Both sides run Gumbel search over 16 root moves with the same weights and AlphaGo Zero's planes,
under plain rules: any legal move, a pass at any time. Lanes start at evenly spread stages of random
games, so that a short run sees openings, endings and restarts in proportion. Kosumi counts the
nodes that it adds, which leaves out every simulation that reaches the end of a game. mctx is
credited with all of its simulations.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import jax
import jax.numpy as jnp
import mctx
import pgx.go
from jax import Array, lax

from benchmarks.harness.timing import Workload
from benchmarks.speed.go_board import random_legal, restart_ended
from board.fusion import materialise
from board.game import State
from board.go.game import Go
from board.go.settings import GoSettings
from infra.recipe.network import NetworkSettings
from infra.recipe.search import SearchSettings
from nets.architectures import architecture_for
from nets.heads import Heads
from players.selfplay import lanes
from search.batched.mcts import Search

SIZE = 9
CONSIDERED_MOVES = 16
BURN_IN_MOVES = 1000

Network = Callable[[Array], tuple[Array, Array]]


def _go(size: int) -> Go:
    return Go(GoSettings(size=size, planes="agz"))


@cache
def small_network(size: int = SIZE, blocks: int = 3, channels: int = 32) -> Network:
    network = architecture_for(
        NetworkSettings(blocks=blocks, channels=channels), Heads(_go(size).shape)
    )
    weights = network.random_weights(seed=0)

    def apply(planes: Array) -> tuple[Array, Array]:
        # Behind a barrier the weights are not constants to fold, just as they are not in an actor.
        prediction = network.predict(lax.optimization_barrier(weights), planes)
        return prediction.policy_logits, prediction.utility(0.0)

    return apply


def free_network(planes: Array) -> tuple[Array, Array]:
    """Cost next to nothing, but make the planes be built, and give trees an uneven shape."""
    points = materialise(planes)[..., 0].reshape(len(planes), -1)
    logits = jnp.pad(points, ((0, 0), (0, 1))) + jnp.sin(jnp.arange(points.shape[1] + 1))
    return logits, jnp.sin(points.sum(axis=1)) / 2


def bare_network(batch: int, network: Network | None = None, size: int = SIZE) -> Workload:
    calls, apply = 16, network or small_network()

    def run(planes: Array) -> tuple[Array, int]:
        def call(planes: Array, _: None) -> tuple[Array, None]:
            logits, value = apply(planes)
            return planes.at[:, 0, 0, 0].set(jnp.tanh(logits.sum(axis=1) + value)), None

        return lax.scan(call, planes, length=calls)[0], calls * batch

    shape = (batch, *_go(size).shape[:3])
    return Workload(run, jax.random.bernoulli(jax.random.key(0), 0.3, shape).astype(jnp.float32))


@cache
def _staggered_kosumi(batch: int, size: int) -> State:
    game = _go(size)
    fresh = game.start([game.new_setup()] * batch)

    def move(state: State, draw: Array) -> tuple[State, None]:
        state = game.play(state, random_legal(game.legal(state), draw))
        return game.restart(game.is_over(state.position), fresh, state), None

    return lax.scan(move, fresh, jax.random.bits(jax.random.key(1), (BURN_IN_MOVES, batch)))[0]


def kosumi_search(network: Network, simulations: int, batch: int, size: int = SIZE) -> Workload:
    game = _go(size)
    search = Search(
        game, SearchSettings(simulations=simulations, considered_moves=CONSIDERED_MOVES)
    )
    games = lanes.NextGames(game.start([game.new_setup()] * batch), jnp.zeros(batch, bool))

    def run(carry: Any) -> tuple[Any, Array]:
        played, moves = lanes.play_moves(
            search,
            network,
            carry[0],
            games,
            lanes.NEVER_RESIGN,
            count=1,
        )
        return (played, moves.policy[0]), moves.new_nodes.sum()

    first = lanes.begin(
        search, games._replace(state=_staggered_kosumi(batch, size)), jax.random.key(0)
    )
    return Workload(run, (first, jnp.zeros((batch, game.shape.actions), jnp.float16)))


@cache
def _staggered_pgx(batch: int, size: int) -> tuple[Any, Any]:
    env = pgx.go.Go(size=size)
    fresh = jax.jit(jax.vmap(env.init))(jax.random.split(jax.random.key(0), batch))

    def move(state: Any, draw: Array) -> tuple[Any, None]:
        state = jax.vmap(env.step)(state, random_legal(state.legal_action_mask, draw))
        return restart_ended(state, fresh), None

    draws = jax.random.bits(jax.random.key(1), (BURN_IN_MOVES, batch))
    return fresh, lax.scan(move, fresh, draws)[0]


def mctx_search(network: Network, simulations: int, batch: int, size: int = SIZE) -> Workload:
    step = jax.vmap(pgx.go.Go(size=size).step)
    fresh, first = _staggered_pgx(batch, size)

    def evaluate(state: Any) -> tuple[Array, Array]:
        logits, value = network(state.observation.astype(jnp.float32))
        return jnp.where(state.legal_action_mask, logits, -1e9), value * ~state.terminated

    def recurrent(_: None, key: Array, action: Array, state: Any) -> tuple[Any, Any]:
        mover, state = state.current_player, step(state, action)
        logits, value = evaluate(state)
        return mctx.RecurrentFnOutput(
            reward=state.rewards[jnp.arange(batch), mover],
            discount=jnp.where(state.terminated, 0.0, -1.0),
            prior_logits=logits,
            value=value,
        ), state

    def run(carry: Any) -> tuple[Any, int]:
        state, key, _ = carry
        key, subkey = jax.random.split(key)
        logits, value = evaluate(state)
        chosen = mctx.gumbel_muzero_policy(
            None,
            subkey,
            mctx.RootFnOutput(prior_logits=logits, value=value, embedding=state),
            recurrent,
            simulations,
            invalid_actions=~state.legal_action_mask,
            max_num_considered_actions=CONSIDERED_MOVES,
        )
        state = restart_ended(step(state, chosen.action), fresh)
        return (state, key, chosen.action_weights), simulations * batch

    return Workload(run, (first, jax.random.key(0), jnp.zeros((batch, size * size + 1))))
