"""Gumbel search (Danihelka and others, "Policy improvement by planning with Gumbel", 2022).

Adding Gumbel noise to the logits and taking the top few samples moves without replacement. The
simulations then go to them by sequential halving: in turn, dropping the worse half after each
phase. The training target is the prior, moved towards the moves that turned out well. That
improves on the prior even with a handful of simulations, which visit counts do not.
"""

import math
from dataclasses import dataclass

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Int, PRNGKeyArray

from board.fusion import materialise
from infra.recipe.search import SearchSettings
from search.batched.rule import Decision, Root, best
from search.batched.tree import Node

VISIT_OFFSET = 50
TINY = 1e-8


@dataclass(frozen=True)
class Gumbel:
    """The `Rule` of Gumbel search."""

    settings: SearchSettings

    def noise(
        self, key: PRNGKeyArray, allowed: Bool[Array, "batch actions"]
    ) -> Float[Array, "batch actions"]:
        return jax.random.gumbel(key, allowed.shape)

    def at_root(self, root: Root) -> Int[Array, " batch"]:
        most, simulations = self.settings.considered_moves, self.settings.simulations
        plans = np.stack([halving_plan(moves + 1, simulations) for moves in range(most)])
        moves = jnp.minimum(root.node.allowed.sum(axis=1), most)
        done = root.new_visits.sum(axis=1).astype(jnp.int32)
        due = jnp.asarray(plans)[moves - 1, done]
        return self._best_with(root, materialise(due)[:, None])

    def below_root(self, node: Node) -> Int[Array, " batch"]:
        """Take the move whose share of the visits is furthest below the improved policy."""
        policy = jax.nn.softmax(self._improved_logits(node))
        return best(policy - node.visits / (1 + node.total_visits), node.allowed)

    def decide(self, root: Root, key: PRNGKeyArray | None, move: Int[Array, " batch"]) -> Decision:
        action = self._best_with(root, root.new_visits.max(axis=1, keepdims=True))
        if root.noise is not None and self.settings.late_noise < 1:
            action = self._best_with_less_noise(root, root.noise, move)
        policy = jax.nn.softmax(self._improved_logits(root.node))
        return Decision(action, policy, (policy * _completed_values(root.node)).sum(axis=1))

    def _best_with_less_noise(
        self, root: Root, noise: Float[Array, "batch actions"], move: Int[Array, " batch"]
    ) -> Int[Array, " batch"]:
        """The noise has chosen what to try. In the move played, it only makes the result less true.

        So it fades towards `late_noise`, by half in as many moves as the board has lines.
        """
        late, lines = self.settings.late_noise, math.sqrt(noise.shape[1])
        share = late + (1 - late) * 0.5 ** (move[..., None] / lines)
        tried = (root.new_visits > 0) | ~root.new_visits.any(axis=1, keepdims=True)
        return best(self._improved_logits(root.node) + share * noise, root.node.allowed & tried)

    def _best_with(self, root: Root, visits: Float[Array, "batch 1"]) -> Int[Array, " batch"]:
        scores = self._improved_logits(root.node) + (0 if root.noise is None else root.noise)
        return best(scores, root.node.allowed & (root.new_visits == visits))

    def _improved_logits(self, node: Node) -> Float[Array, "batch actions"]:
        values = _completed_values(node)
        low, high = values.min(axis=1, keepdims=True), values.max(axis=1, keepdims=True)
        weight = (VISIT_OFFSET + node.visits.max(axis=1, keepdims=True)) * self.settings.value_scale
        spread = jnp.maximum(high - low, max(TINY, self.settings.least_value_range))
        return node.log_prior + weight / spread * (values - low)


def _completed_values(node: Node) -> Float[Array, "batch actions"]:
    """Give untried moves a mix of the network's value and the values of the moves tried."""
    prior = jnp.where(node.visits > 0, jnp.maximum(jnp.exp(node.log_prior), TINY**4), 0)
    weighted = (prior * node.values(jnp.zeros_like(node.value))).sum(axis=1, keepdims=True)
    tried = weighted / jnp.maximum(prior.sum(axis=1, keepdims=True), TINY**4)
    return node.values((node.value + node.total_visits * tried) / (1 + node.total_visits))


def halving_plan(moves: int, simulations: int) -> Int[np.ndarray, " simulations"]:
    """For each simulation, say how many visits the move that it goes to has had so far."""
    phases = max(1, math.ceil(math.log2(moves)))
    widths: list[int] = []  # how many moves take part in each round of one visit apiece
    while sum(widths) < simulations:
        widths += [moves] * max(1, simulations // (phases * moves))
        moves = min(moves, max(2, moves // 2))
    return np.repeat(np.arange(len(widths)), widths)[:simulations]
