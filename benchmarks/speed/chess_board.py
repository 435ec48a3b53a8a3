"""Jitted chess steps a second over random games, as a ratio to pgx's on the same core.

    taskset -c 0 python -m benchmarks.speed.chess_board

Both do the same at each step: the legal mask, a random legal move, planes, the result of a game
that has ended, and a restart in its lane. pgx builds 119 planes and Kosumi 20, so Kosumi is also
timed while it builds six sets of them, for the last six positions.
"""

import json
from typing import Any

import jax
import jax.numpy as jnp
import pgx.chess
from jax import Array

from benchmarks.harness.timing import Workload, mean_rates
from benchmarks.speed.go_board import random_legal, restart_ended, stepping
from board.chess.game import Chess

BATCHES = (32, 256)
STEPS, TURNS = 32, 12  # a call goes on with the games of the last, so all phases are timed
ACTION_BITS = 13


def kosumi_board(batch: int, sets: int) -> Workload:
    game = Chess()
    fresh = game.start([game.new_setup()] * batch)

    def step(carry: Any, draw: Array) -> Any:
        state, earlier, _, points = carry
        state = game.play(state, random_legal(game.legal(state), draw, ACTION_BITS))
        points += game.result(state.position).outcome
        state = game.restart(game.is_over(state.position), fresh, state)
        recent = [game.pack(state.position), *earlier[:-1]]
        return state, recent, list(map(game.planes, recent)), points

    recent = [game.pack(fresh.position)] * sets
    return stepping(
        step, (fresh, recent, list(map(game.planes, recent)), jnp.zeros(batch)), STEPS, batch
    )


def pgx_board(batch: int) -> Workload:
    env = pgx.chess.Chess()
    fresh = jax.jit(jax.vmap(env.init))(jax.random.split(jax.random.key(0), batch))

    def step(carry: Any, draw: Array) -> Any:
        state, points = carry
        state = jax.vmap(env.step)(state, random_legal(state.legal_action_mask, draw, ACTION_BITS))
        return restart_ended(state, fresh), points + state.rewards[:, 0]

    return stepping(step, (fresh, jnp.zeros(batch)), STEPS, batch)


def main() -> None:
    for batch in BATCHES:
        boards = {"pgx": pgx_board(batch), "kosumi": kosumi_board(batch, 1)}
        rates = mean_rates(boards | {"kosumi, 120 planes": kosumi_board(batch, 6)}, TURNS)
        ratios = {
            name: [round(rate), round(rate / rates["pgx"], 1)] for name, rate in rates.items()
        }
        print(json.dumps({"batch": batch, "steps a second, and over pgx's": ratios}), flush=True)


if __name__ == "__main__":
    main()
