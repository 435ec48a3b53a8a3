"""PUCT, AlphaGo Zero's rule: take the move whose value plus exploration bonus is highest."""

from dataclasses import dataclass

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int, PRNGKeyArray

from infra.recipe.search import SearchSettings
from search.batched.rule import Decision, Root, best
from search.batched.tree import BARRED, Node


@dataclass(frozen=True)
class Puct:
    """The `Rule` of AlphaGo Zero."""

    settings: SearchSettings

    def noise(
        self, key: PRNGKeyArray, allowed: Bool[Array, "batch actions"]
    ) -> Float[Array, "batch actions"]:
        # Normalised gamma draws are a Dirichlet draw. In logarithms, small ones do not underflow.
        draws = jax.random.loggamma(key, self.settings.noise_alpha, allowed.shape)
        return jax.nn.softmax(jnp.where(allowed, draws, BARRED))

    def at_root(self, root: Root) -> Int[Array, " batch"]:
        prior = jnp.exp(root.node.log_prior)
        if root.noise is not None:
            # It adds up to 1, or is all zero in a lane that is to have none.
            prior += self.settings.noise_share * (root.noise - prior * root.noise.sum(1)[:, None])
        return self._select(root.node, prior)

    def below_root(self, node: Node) -> Int[Array, " batch"]:
        return self._select(node, jnp.exp(node.log_prior))

    def _select(self, node: Node, prior: Float[Array, "batch actions"]) -> Int[Array, " batch"]:
        tried = jnp.where(node.visits > 0, prior, 0).sum(axis=1, keepdims=True)
        untried = -self.settings.first_play_reduction * jnp.sqrt(tried)
        if self.settings.first_play == "parent":
            untried += _mean_value(node)
        bonus = prior * jnp.sqrt(1 + node.total_visits) / (1 + node.visits)
        return best(node.values(untried) + self.settings.exploration * bonus, node.allowed)

    def decide(self, root: Root, key: PRNGKeyArray | None, move: Int[Array, " batch"]) -> Decision:
        node, settings = root.node, self.settings
        prior = jnp.exp(node.log_prior)
        policy = jnp.where(node.total_visits > 0, node.visits / node.total_visits, prior)
        most_visited = node.visits == node.visits.max(axis=1, keepdims=True)
        action = best(prior, node.allowed & most_visited)
        if key is not None and settings.temperature > 0:
            drawn = jnp.log(policy) + settings.temperature * jax.random.gumbel(key, policy.shape)
            action = jnp.where(move < settings.temperature_moves, best(drawn, node.allowed), action)
        return Decision(action, policy, _mean_value(node)[:, 0])


def _mean_value(node: Node) -> Float[Array, "batch 1"]:
    return (node.value + node.value_sum.sum(axis=1, keepdims=True)) / (1 + node.total_visits)
