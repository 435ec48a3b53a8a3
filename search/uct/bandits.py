"""Rules for choosing which arm of a bandit to pull next. UCT applies one at every node.

Each is a pure function of the pulls so far, so the tree needs to keep nothing else. Rewards run
from 0 to 1. The formulas are from Auer, Cesa-Bianchi and Fischer, "Finite-time analysis of the
multiarmed bandit problem", 2002, and Li and others, "A contextual-bandit approach to personalized
news article recommendation", 2010.
"""

from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int, PRNGKeyArray

EPSILON = 0.1
FIRST_SHARE = 0.3  # of the horizon, that epsilon-first explores for
DECAY = 2.0  # epsilon is this many pulls for each arm, over the pulls so far
EPOCH_GROWTH = 1.1  # UCB2's 1 + alpha
LINEAR_WIDTH = 0.7  # LinUCB's alpha
OWN_WEIGHT = 4.0  # pulls after which an arm's own rewards count as much as its features
GAMMA_PROPOSALS = 3  # all are refused about once in 10,000 draws, and the draw is then typical
FIRST = 1e3  # above every score


class Arms(NamedTuple):
    """What is known of a bandit's arms."""

    pulls: Float[Array, " arms"]
    rewards: Float[Array, " arms"]  # summed
    allowed: Bool[Array, " arms"]
    features: Float[Array, "arms features"]
    horizon: Float[Array, ""] | int  # the pulls that there will be in all

    @property
    def total(self) -> Float[Array, ""]:
        return jnp.maximum(self.pulls.sum(), 1)

    @property
    def means(self) -> Float[Array, " arms"]:
        """An arm that has not been pulled comes before all others."""
        return jnp.where(self.pulls > 0, self.rewards / jnp.maximum(self.pulls, 1), FIRST)


Rule = Callable[[Arms, PRNGKeyArray], Float[Array, " arms"]]
"""Scores the arms. One of the highest is pulled."""


def choose(rule: Rule, arms: Arms, key: PRNGKeyArray) -> Int[Array, ""]:
    """Break ties at random."""
    rule_key, tie_key = jax.random.split(key)
    scores = jnp.where(arms.allowed, rule(arms, rule_key), -jnp.inf)
    return jnp.where(scores == scores.max(), jax.random.uniform(tie_key, scores.shape), -1).argmax()


def epsilon_first(arms: Arms, key: PRNGKeyArray) -> Array:
    """Pull all arms alike for a while, and from then on the best."""
    return jnp.where(arms.total < FIRST_SHARE * arms.horizon, -arms.pulls, arms.means)


def epsilon_greedy(arms: Arms, key: PRNGKeyArray) -> Array:
    """Pull the best, but now and then any."""
    return jnp.where(jax.random.uniform(key) < EPSILON, 0, arms.means)


def decaying_epsilon(arms: Arms, key: PRNGKeyArray) -> Array:
    """The same, ever more rarely."""
    epsilon = DECAY * arms.allowed.sum() / arms.total
    return jnp.where(jax.random.uniform(key) < epsilon, 0, arms.means)


def ucb1(arms: Arms, key: PRNGKeyArray) -> Array:
    """Pull the arm that could plausibly be best."""
    return arms.means + jnp.sqrt(2 * jnp.log(arms.total) / jnp.maximum(arms.pulls, 1))


def ucb2(arms: Arms, key: PRNGKeyArray) -> Array:
    """A tighter bound, for the price of staying with an arm for an epoch, each a little longer.

    Epochs end when an arm's pulls are a power of the growth, rounded up.
    """
    pulls = jnp.maximum(arms.pulls, 1)
    last_end = jnp.ceil(EPOCH_GROWTH ** jnp.floor(jnp.log(pulls) / jnp.log(EPOCH_GROWTH)))
    bonus = jnp.sqrt(EPOCH_GROWTH * (1 + jnp.log(arms.total / pulls)) / (2 * pulls))
    return arms.means + bonus + FIRST * (last_end < pulls)


def thompson(arms: Arms, key: PRNGKeyArray) -> Array:
    """Pull each arm with the chance that it is the best."""
    wins, losses = _gamma(key, 1 + jnp.stack([arms.rewards, arms.pulls - arms.rewards]))
    return wins / (wins + losses)  # a draw from the beta distribution


def _gamma(key: PRNGKeyArray, shapes: Array) -> Array:
    """Draw by Marsaglia and Tsang's method, for shapes of 1 or more.

    JAX's own sampler loops over the elements, which on a CPU costs far more than the playouts.
    Here each makes a few proposals at once, of which each is accepted 95 times in 100 or more.
    """
    normal_key, uniform_key = jax.random.split(key)
    base, size = shapes - 1 / 3, (GAMMA_PROPOSALS, *shapes.shape)
    normal, uniform = jax.random.normal(normal_key, size), jax.random.uniform(uniform_key, size)
    factor = jnp.maximum(1 + normal / jnp.sqrt(9 * base), 0) ** 3
    is_accepted = jnp.log(uniform) < normal**2 / 2 + base * (1 - factor + jnp.log(factor))
    chosen = jnp.ones_like(base)
    for accepted, proposal in zip(is_accepted, factor, strict=True):
        chosen = jnp.where(accepted, proposal, chosen)
    return base * chosen


def linucb(arms: Arms, key: PRNGKeyArray) -> Array:
    """An upper bound from ridge regression, so that a pull teaches something of all similar arms.

    Beside the shared features each arm has one of its own, as in hybrid LinUCB. Those are solved
    for by hand, which leaves a system the size of the shared ones.
    """
    x, above = arms.features, arms.rewards - arms.pulls / 2
    trust = OWN_WEIGHT / (arms.pulls + OWN_WEIGHT)  # in the features
    inverse = jnp.linalg.inv(OWN_WEIGHT * jnp.eye(x.shape[1]) + (x.T * trust * arms.pulls) @ x)
    mean = trust * (above / OWN_WEIGHT + x @ inverse @ (x.T @ (trust * above)))
    variance = trust / OWN_WEIGHT + trust**2 * ((x @ inverse) * x).sum(axis=1)
    return mean + LINEAR_WIDTH * jnp.sqrt(variance)


RULES: dict[str, Rule] = {
    rule.__name__.replace("_", "-"): rule
    for rule in (epsilon_first, epsilon_greedy, decaying_epsilon, ucb1, ucb2, thompson, linucb)
}
