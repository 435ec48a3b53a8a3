"""What tells one tree search from another: how it spends its simulations, and what it concludes."""

from typing import NamedTuple, Protocol

import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int, PRNGKeyArray

from search.batched.tree import Node, first_largest


class Root(NamedTuple):
    """What a rule sees of each lane's root."""

    node: Node  # with every move that the game's history forbids barred
    new_visits: Float[Array, "batch actions"]  # those of this search, not of a subtree it kept
    noise: Float[Array, "batch actions"] | None


class Decision(NamedTuple):
    """What a search concludes."""

    action: Int[Array, " batch"]
    policy: Float[Array, "batch actions"]  # the training target
    value: Float[Array, " batch"]  # for the player to move


class Rule(Protocol):
    """A way to choose the moves of a simulation, and then the move to play."""

    def noise(
        self, key: PRNGKeyArray, allowed: Bool[Array, "batch actions"]
    ) -> Float[Array, "batch actions"]:
        """Draw what makes one game of self-play differ from the next."""

    def at_root(self, root: Root) -> Int[Array, " batch"]:
        """Choose the first move of the next simulation."""

    def below_root(self, node: Node) -> Int[Array, " batch"]:
        """Choose a later move of a simulation. This may depend on the node alone."""

    def decide(self, root: Root, key: PRNGKeyArray | None, move: Int[Array, " batch"]) -> Decision:
        """Choose the move to play, which is number `move` of its game."""


def best(
    scores: Float[Array, "batch actions"], among: Bool[Array, "batch actions"]
) -> Int[Array, " batch"]:
    return first_largest(jnp.where(among, scores, -jnp.inf))
