"""Board steps a second over whole random games, for Kosumi and for pgx.

Both do the same work at each step: the legal mask with superko, a uniformly random legal move,
AlphaGo Zero's 17 planes, the result of a game that has ended, and a restart in its lane.
"""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import pgx.go
from jax import Array, lax

from benchmarks.harness.timing import Workload
from board.game import State
from board.go.game import Go
from board.go.settings import GoSettings


def random_legal(legal: Array, draw: Array, bits: int = 9) -> Array:
    """Pick a legal move uniformly from one random word a lane, so that drawing costs little."""
    actions = jnp.arange(legal.shape[1], dtype=jnp.uint32)
    mixed = (actions + draw[:, None]) * jnp.uint32(0x9E3779B1)
    mixed = (mixed ^ (mixed >> 15)) * jnp.uint32(0x85EBCA6B)
    ranked = jnp.where(legal, (mixed | 1 << bits) >> bits << bits | actions, 0)
    return (ranked.max(axis=1) & (1 << bits) - 1).astype(jnp.int32)


def _move_limit(size: int) -> int:
    """Both boards have this one."""
    return 2 * size * size


def stepping(step: Callable[[Any, Array], Any], first: Any, steps: int, batch: int) -> Workload:
    def run(carry: Any) -> tuple[Any, int]:
        state, key = carry
        key, subkey = jax.random.split(key)
        draws = jax.random.bits(subkey, (steps, batch))
        state, _ = lax.scan(lambda state, draw: (step(state, draw), None), state, draws)
        return (state, key), steps * batch

    return Workload(run, (first, jax.random.key(0)))


def kosumi_board(size: int, batch: int) -> Workload:
    game = Go(GoSettings(size=size, planes="agz"))
    fresh = game.start([game.new_setup()] * batch)

    def planes_of(state: State) -> Array:
        return game.planes(game.pack(state.position))

    def step(carry: Any, draw: Array) -> Any:
        state, _, points = carry
        state = game.play(state, random_legal(game.legal(state), draw))
        points += game.result(state.position).outcome
        state = game.restart(game.is_over(state.position), fresh, state)
        # The planes are carried, as pgx's are, so that the compiler cannot leave them out.
        return state, planes_of(state), points

    return stepping(step, (fresh, planes_of(fresh), jnp.zeros(batch)), _move_limit(size), batch)


def restart_ended(state: Any, fresh: Any) -> Any:
    """Start a new pgx game in each lane that has ended."""

    def restart(ended: Array, new: Any, old: Any) -> Any:
        return jax.tree.map(lambda a, b: jnp.where(ended, a, b), new, old)

    return jax.vmap(restart)(state.terminated, fresh, state)


def pgx_board(size: int, batch: int) -> Workload:
    env = pgx.go.Go(size=size)
    fresh = jax.jit(jax.vmap(env.init))(jax.random.split(jax.random.key(0), batch))

    def step(carry: Any, draw: Array) -> Any:
        state, points = carry
        state = jax.vmap(env.step)(state, random_legal(state.legal_action_mask, draw))
        return restart_ended(state, fresh), points + state.rewards[:, 0]

    return stepping(step, (fresh, jnp.zeros(batch)), _move_limit(size), batch)
