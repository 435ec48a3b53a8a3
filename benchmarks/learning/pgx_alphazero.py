"""The method of pgx's AlphaZero example, for a budget of CPU time, against `uct:100`.

    python -m benchmarks.learning.pgx_alphazero othello --cpu-minutes 10

It alternates self-play under mctx's Gumbel search, at 32 simulations, with one pass of Adam over
those positions. The example's 6x128 network and 1,024 lanes are for accelerators, and would make
no update in this time, so the network is that of Kosumi's `pgx` recipe, and the batches are small.
"""

import argparse
import json
import time
from typing import Any

import jax
import jax.numpy as jnp
import mctx
import numpy as np
import optax
import pgx
from jaxtyping import Array

from board.jitted_arena import JittedArena, Lane
from board.pgx_games import PgxGame
from infra.recipe.network import NetworkSettings
from nets.architectures import architecture_for
from nets.heads import Heads
from players.matches.loop import play_match
from players.matches.score import Score
from players.names import Effort, parse
from players.player import Player

LANES, BATCH, SIMULATIONS, LEARNING_RATE = 16, 64, 32, 1e-3


class AlphaZero(Player[Lane]):
    """The trainer, and its player. For Othello and Hex, pgx's actions are Kosumi's too."""

    name = "pgx's AlphaZero"

    def __init__(self, name: str, match_simulations: int) -> None:
        self.game, self._env = PgxGame(name), pgx.make(name)
        shape = self.game.shape._replace(planes=self._env.observation_shape[-1])
        self._network = architecture_for(NetworkSettings(blocks=3, channels=32), Heads(shape))
        self._weights, self._adam = self._network.random_weights(0), optax.adam(LEARNING_RATE)
        self._decide = jax.jit(
            lambda w, s: self._search(w, s, jax.random.key(0), match_simulations, 0)
        )

    def move(self, board: Lane) -> int:
        state = jax.tree.map(lambda x: jnp.moveaxis(x, -1, 0), board.state.position.state)
        return int(self._decide(self._weights, state).action[0])

    def train(self, cpu_seconds: float) -> int:
        """Return the number of updates. Compiling is on the clock, as it is for Kosumi."""
        play, update, rng = jax.jit(self._selfplay), jax.jit(self._update), np.random.default_rng(0)
        memory, updates, started = self._adam.init(self._weights), 0, time.process_time()
        while time.process_time() - started < cpu_seconds:
            samples = jax.device_get(play(self._weights, jax.random.key(updates)))
            for rows in rng.permutation(len(samples[0]) // BATCH * BATCH).reshape(-1, BATCH):
                self._weights, memory = update(self._weights, memory, *(x[rows] for x in samples))
                updates += 1
        return updates

    def _judge(self, weights: Any, state: Any) -> tuple[Array, Array]:
        found = self._network.predict(weights, state.observation.astype(jnp.float32))
        logits = found.policy_logits - found.policy_logits.max(axis=1, keepdims=True)
        return jnp.where(state.legal_action_mask, logits, -1e9), jnp.tanh(found.value)

    def _step(self, state: Any, action: Array) -> tuple[Any, Array]:
        after = jax.vmap(self._env.step)(state, action)
        return after, after.rewards[jnp.arange(len(action)), state.current_player]

    def _search(self, weights: Any, state: Any, key: Array, simulations: int, noise: float) -> Any:
        def expand(weights: Any, _: Array, action: Array, state: Any) -> tuple[Any, Any]:
            state, reward = self._step(state, action)
            (logits, value), goes_on = self._judge(weights, state), 1.0 - state.terminated
            return mctx.RecurrentFnOutput(
                reward=reward, discount=-goes_on, prior_logits=logits, value=value * goes_on
            ), state

        logits, value = self._judge(weights, state)
        root = mctx.RootFnOutput(prior_logits=logits, value=value, embedding=state)
        barred = ~state.legal_action_mask
        return mctx.gumbel_muzero_policy(
            weights, key, root, expand, simulations, barred, gumbel_scale=noise
        )

    def _selfplay(self, weights: Any, key: Array) -> list[Array]:
        """A lane begins again when its game ends. An unfinished game teaches only the policy."""
        first = jax.vmap(self._env.init)(jax.random.split(key, LANES))

        def move(state: Any, key: Array) -> tuple[Any, tuple[Array, ...]]:
            decision = self._search(weights, state, key, SIMULATIONS, 1)
            after, reward = self._step(state, decision.action)
            going = jax.tree.map(
                lambda new, old: jnp.where(after.terminated, new.T, old.T).T, first, after
            )
            return going, (state.observation, decision.action_weights, reward, after.terminated)

        def back(later: Array, step: tuple[Array, Array]) -> tuple[Array, Array]:
            return (value := jnp.where(step[1], step[0], -later)), value

        keys = jax.random.split(key, self.game.shape.points + 2)
        seen, policy, reward, ended = jax.lax.scan(move, first, keys)[1]
        value = jax.lax.scan(back, jnp.zeros(LANES), (reward, ended), reverse=True)[1]
        is_known = jnp.cumsum(ended[::-1], axis=0)[::-1] > 0
        return [x.reshape(-1, *x.shape[2:]) for x in (seen, policy, value, is_known)]

    def _update(self, weights: Any, memory: Any, *samples: Array) -> tuple[Any, Any]:
        seen, policy, value, is_known = samples

        def loss(weights: Any) -> Array:
            found = self._network.predict(weights, seen.astype(jnp.float32))
            value_loss = optax.l2_loss(jnp.tanh(found.value), value) * is_known
            return jnp.mean(optax.softmax_cross_entropy(found.policy_logits, policy) + value_loss)

        changes, memory = self._adam.update(jax.grad(loss)(weights), memory)
        return optax.apply_updates(weights, changes), memory


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("game", choices=["othello", "hex"])
    parser.add_argument("--cpu-minutes", type=float, default=10)
    parser.add_argument("--games", type=int, default=100)
    parser.add_argument("--simulations", type=int, default=100, help="in the match")
    arguments = parser.parse_args()
    theirs = AlphaZero(arguments.game, arguments.simulations)
    updates, arena = theirs.train(60 * arguments.cpu_minutes), JittedArena(theirs.game)
    players, score = (
        (theirs, parse("uct:100").player(arena, Effort(), 1)),
        Score([theirs.name, "uct:100"]),
    )
    for end, ending, _ in play_match(arena, players, arguments.games, opening_moves=2, seed=0):
        score.add(ending, arena.actions(end))
    print(json.dumps(score.to_json() | {"updates": updates}))


if __name__ == "__main__":
    main()
