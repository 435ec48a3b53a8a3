"""Search trees, one for each lane, as arrays that are updated in place.

A node's row holds the statistics of the moves out of it, from the view of its player to move.
Nodes never move. `order` lists a lane's slots: first those in use, oldest first, so that the root
leads and parents precede children, then the free ones. Keeping a subtree only rewrites `order`.
A position that ends the game gets no node: its value is exact, and there is nothing below it.
In a game that lists its moves, an "action" here and in the rules is a place in the node's list.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Bool, Float, Int

from board.fusion import materialise
from board.game import Position
from search.batched.listing import Listing

UNEXPANDED = -1
UNLISTED = Listing(None)
BARRED = -1e9  # the log prior of a move that must not be searched


class Tree(NamedTuple):
    """Search statistics for a batch of games."""

    positions: Position  # with the batch first, then the node
    value: Float[Array, "batch nodes"]  # the network's
    margin: Float[Array, "batch nodes"]  # the network's squashed score, if that is part of a value
    parent: Int[Array, "batch nodes"]
    action_in: Int[Array, "batch nodes"]
    next_action: Int[Array, "batch nodes"]  # the one that the next simulation will take from here
    log_prior: Float[Array, "batch nodes actions"]
    visits: Float[Array, "batch nodes actions"]
    value_sum: Float[Array, "batch nodes actions"]
    children: Int[Array, "batch nodes actions"]  # UNEXPANDED until first visited
    actions: Int[Array, "batch nodes actions"] | None  # of a game that lists them: see `Listing`
    order: Int[Array, "batch nodes"]
    size: Int[Array, " batch"]

    @property
    def lanes(self) -> Int[Array, " batch"]:
        return jnp.arange(len(self.size))

    @property
    def capacity(self) -> int:
        return self.order.shape[1]

    @property
    def root(self) -> Int[Array, " batch"]:
        return self.order[:, 0]

    def moves_at(self, node: Int[Array, " batch"]) -> Listing:
        return Listing(None if self.actions is None else self.actions[self.lanes, node])


class Node(NamedTuple):
    """What a selection rule sees of one node in each row."""

    value: Float[Array, "batch 1"]
    log_prior: Float[Array, "batch actions"]
    visits: Float[Array, "batch actions"]
    value_sum: Float[Array, "batch actions"]

    @property
    def allowed(self) -> Bool[Array, "batch actions"]:
        return self.log_prior > BARRED / 2

    @property
    def total_visits(self) -> Float[Array, "batch 1"]:
        return self.visits.sum(axis=1, keepdims=True)

    def values(self, untried: Float[Array, "batch 1"]) -> Float[Array, "batch actions"]:
        return jnp.where(self.visits > 0, self.value_sum / jnp.maximum(self.visits, 1), untried)


def first_largest(scores: Float[Array, "batch actions"]) -> Int[Array, " batch"]:
    """Return `scores.argmax(axis=1)`.

    A CPU does not vectorise that, so there it is two maxima. Elsewhere XLA may compute the scores
    twice and round them differently, and then none would equal their maximum.
    """

    def by_maxima(scores: Array) -> Array:
        countdown = jnp.arange(scores.shape[1] - 1, -1, -1.0)
        found = jnp.where(scores == scores.max(axis=1, keepdims=True), countdown, 0).max(axis=1)
        return (countdown[0] - found).astype(jnp.int32)

    return lax.platform_dependent(scores, cpu=by_maxima, default=lambda x: x.argmax(axis=1))


def empty_tree(position: Position, actions: int, capacity: int, listing: bool = False) -> Tree:
    batch = jax.tree.leaves(position)[0].shape[-1]
    nodes, edges = (batch, capacity), (batch, capacity, actions)
    return Tree(
        positions=jax.tree.map(
            lambda leaf: jnp.zeros(nodes + leaf.shape[:-1], leaf.dtype), position
        ),
        value=jnp.zeros(nodes),
        margin=jnp.zeros(nodes),
        parent=jnp.zeros(nodes, jnp.int32),
        action_in=jnp.zeros(nodes, jnp.int32),
        next_action=jnp.zeros(nodes, jnp.int32),
        log_prior=jnp.zeros(edges),
        visits=jnp.zeros(edges),
        value_sum=jnp.zeros(edges),
        children=jnp.full(edges, UNEXPANDED, jnp.int32),
        actions=jnp.zeros(edges, jnp.int32) if listing else None,
        order=jnp.broadcast_to(jnp.arange(capacity), nodes),
        size=jnp.zeros(batch, jnp.int32),
    )


def node_at(tree: Tree, lane: Int[Array, " rows"], slot: Int[Array, " rows"]) -> Node:
    rows = tree.value[..., None], tree.log_prior, tree.visits, tree.value_sum
    return materialise(Node(*(each.at[lane, slot].get(mode="clip") for each in rows)))


def positions_in(tree: Tree, lane: Int[Array, " rows"], slot: Int[Array, " rows"]) -> Position:
    """XLA gathers only the arrays that the caller goes on to read."""
    return jax.tree.map(lambda leaf: jnp.moveaxis(leaf[lane, slot], 0, -1), tree.positions)


def position_at(tree: Tree, slot: Int[Array, " batch"]) -> Position:
    return materialise(positions_in(tree, tree.lanes, slot))


def add_leaves(
    tree: Tree,
    adding: Bool[Array, " batch"],
    parent: Int[Array, " batch"],
    action: Int[Array, " batch"],
    position: Position,
    log_prior: Float[Array, "batch actions"],
    value: Float[Array, " batch"],
    moves: Listing = UNLISTED,
    margin: Float[Array, " batch"] | None = None,
) -> Tree:
    """Add a node in the marked lanes. In an empty tree it becomes the root."""
    slot = tree.order[tree.lanes, tree.size]  # free, so other lanes may write it too
    # XLA copies an array to update it unless it can tell that all reading of it has finished.
    # This ties the writes below to the evaluation, which comes after every read.
    slot, value = materialise((slot, value))

    def put(array: Array, entry: Array | int) -> Array:
        return array.at[tree.lanes, slot].set(entry, unique_indices=True)

    link = jnp.where(adding & (tree.size > 0), slot, UNEXPANDED)
    return tree._replace(
        positions=jax.tree.map(
            lambda array, leaf: put(array, jnp.moveaxis(leaf, -1, 0)), tree.positions, position
        ),
        value=put(tree.value, value),
        margin=tree.margin if margin is None else put(tree.margin, margin),
        parent=put(tree.parent, parent),
        action_in=put(tree.action_in, action),
        next_action=put(tree.next_action, first_largest(log_prior)),  # so every rule begins
        log_prior=put(tree.log_prior, log_prior),
        visits=put(tree.visits, 0),
        value_sum=put(tree.value_sum, 0),
        children=put(tree.children, UNEXPANDED).at[tree.lanes, parent, action].set(link),
        actions=jax.tree.map(put, tree.actions, moves.actions),
        size=tree.size + adding,
    )


def cleared(tree: Tree, lanes: Bool[Array, " batch"] | bool = True) -> Tree:
    return tree._replace(size=jnp.where(lanes, 0, tree.size))


def keep_subtree(tree: Tree, action: Int[Array, " batch"], most_nodes: int) -> Tree:
    """Make the root's child the root. Beyond `most_nodes`, its youngest descendants go too."""
    lanes, slots = tree.lanes[:, None], jnp.arange(tree.capacity)
    root, child = tree.root[:, None], tree.children[tree.lanes, tree.root, action][:, None]
    in_use = slots < tree.size[:, None]

    # Each node points at an ancestor, twice as far up at each turn, until it is one of the roots.
    def unsettled(ancestor: Array) -> Array:
        found = ancestor[lanes, tree.order]
        return (in_use & (found != root) & (found != child)).any()

    ancestor = jnp.where((slots == root) | (slots == child), slots, tree.parent)
    ancestor = lax.while_loop(unsettled, lambda ancestor: ancestor[lanes, ancestor], ancestor)

    below = in_use & (ancestor[lanes, tree.order] == child)
    rank = jnp.minimum(jnp.cumsum(below, axis=1), most_nodes + 1)
    kept = below & (rank <= most_nodes)
    rank = jnp.minimum(rank, most_nodes)
    size = rank[:, -1]
    place = jnp.where(kept, rank - 1, size[:, None] + slots - rank)

    cut_from = jnp.where(below & ~kept, tree.parent[lanes, tree.order], tree.capacity)
    cut = tree.children.at[lanes, cut_from, tree.action_in[lanes, tree.order]]
    return tree._replace(
        children=cut.set(UNEXPANDED, mode="drop"),
        order=jnp.zeros_like(tree.order).at[lanes, place].set(tree.order, unique_indices=True),
        size=size,
    )
