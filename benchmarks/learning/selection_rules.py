"""UCT's selection rules: regret on Bernoulli arms, and 9x9 Go against UCB1 at equal playouts.

python -m benchmarks.learning.selection_rules [--games N] [--playouts N]
"""

import argparse
import json

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from benchmarks.harness.duels import duel, player
from players.names import USUAL_RULE
from search.uct.bandits import RULES, Arms, Rule, choose

CHANCES = np.array([0.9, 0.8, 0.8, 0.8, 0.7, 0.7, 0.7, 0.6, 0.6, 0.6])  # as in Auer and others
PULLS, TRIALS = 5000, 50


def pulls_made(
    rule: Rule, chances: np.ndarray, features: np.ndarray, horizon: int, trials: int
) -> np.ndarray:
    """Return the arm of each pull of each trial."""
    allowed, nothing = jnp.ones(len(chances), bool), jnp.zeros(len(chances))

    def pull(arms: Arms, keys: Array) -> tuple[Arms, Array]:
        arm = choose(rule, arms, keys[0])
        reward = jax.random.bernoulli(keys[1], jnp.asarray(chances)[arm])
        pulls, rewards = arms.pulls.at[arm].add(1), arms.rewards.at[arm].add(reward)
        return arms._replace(pulls=pulls, rewards=rewards), arm

    first = Arms(nothing, nothing, allowed, jnp.asarray(features, float), jnp.float32(horizon))
    keys = jax.random.split(jax.random.key(0), (trials, horizon, 2))
    return np.asarray(jax.jit(jax.vmap(lambda keys: lax.scan(pull, first, keys)[1]))(keys))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=40)
    parser.add_argument("--playouts", type=int, default=1000)
    arguments = parser.parse_args()
    usual = player(f"uct:{arguments.playouts}", seed=0)
    for name, rule in RULES.items():
        arms = pulls_made(rule, CHANCES, np.ones((len(CHANCES), 1)), PULLS, TRIALS)
        regrets = (CHANCES.max() - CHANCES)[arms].sum(axis=1)
        error = 1.96 * regrets.std(ddof=1) / np.sqrt(TRIALS)
        figures = {"rule": name, "regret": round(regrets.mean()), "regret_error": round(error)}
        if name != USUAL_RULE:
            figures |= duel(player(f"{usual.name}:{name}", seed=1), usual, arguments.games)
        print(json.dumps(figures), flush=True)


if __name__ == "__main__":
    main()
