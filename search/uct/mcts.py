"""Search with no network: UCT (Kocsis and Szepesvári, "Bandit based Monte-Carlo planning").

Each node is a bandit whose arms are moves. A playout pulls an arm at each node until it leaves the
tree, adds a node there, plays on at random to the end, and rewards the arms of the winner.

The board is fast only in a batch, so a round makes several descents before it plays them all out.
A pull counts at once and its reward later, which sends the next descent another way.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Bool, Float, Int, PRNGKeyArray

from board.fusion import materialise
from board.game import Position, sign_of
from search.uct.bandits import Arms, Rule, choose
from search.uct.games import Playing

ROOT = UNEXPANDED = 0  # the root is nobody's child
DEEPEST = 32
WIDTHS, FEWEST_ROUNDS = (1, 8, 16, 32), 8  # other widths fill a CPU's vectors badly


class UctTree(NamedTuple):
    """A bandit for each node."""

    positions: Position  # with a lane for each node
    allowed: Bool[Array, "nodes actions"]
    features: Bool[Array, "nodes actions features"]
    pulls: Float[Array, "nodes actions"]
    rewards: Float[Array, "nodes actions"]  # of the player who would make the move
    children: Int[Array, "nodes actions"]


class Path(NamedTuple):
    """The nodes and moves of a descent."""

    nodes: Int[Array, "*batch deepest"]
    actions: Int[Array, "*batch deepest"]
    length: Int[Array, "*batch"]


def search(
    game: Playing,
    rule: Rule,
    count: int,
    root: Position,
    legal: Bool[Array, " actions"],
    key: PRNGKeyArray,
) -> tuple[Float[Array, " actions"], Float[Array, " actions"]]:
    """Make `count` playouts from a position in one lane. Return each move's pulls and rewards."""
    width = max(each for each in WIDTHS if each == 1 or each * FEWEST_ROUNDS <= count)
    rounds = -(-count // width)
    nodes, (allowed, features) = 1 + rounds * width, game.arms(root)
    allowed &= legal
    allowed = jnp.where(allowed.any(), allowed, legal & (legal.cumsum() == legal.sum()))  # a pass
    edges = jnp.zeros((nodes, len(legal)))
    tree = UctTree(
        jax.tree.map(lambda leaf: leaf.repeat(nodes, axis=-1), root),
        allowed.repeat(nodes, axis=0),
        features.repeat(nodes, axis=0),
        pulls=edges,
        rewards=edges,
        children=edges.astype(jnp.int32),
    )

    def one_round(number: Array, tree: UctTree) -> UctTree:
        def descend(pulls: Array, turn: Array) -> tuple[Array, Path]:
            turn_key = jax.random.fold_in(key, turn)
            return _descend(rule, tree._replace(pulls=pulls), count, turn < count, turn_key)

        turns = number * width + jnp.arange(width)
        pulls, paths = lax.scan(descend, tree.pulls, turns)
        tree, leaves = _expand(game, tree._replace(pulls=pulls), paths, 1 + turns)
        outcomes = game.outcomes(leaves, jax.random.fold_in(key, nodes + number))
        passed = jax.tree.map(lambda leaf: leaf[..., paths.nodes.ravel()], tree.positions)
        signs = sign_of(game.to_play(passed)).reshape(paths.nodes.shape)
        rewards = (1 + outcomes[:, None] * signs) / 2
        rewards *= jnp.arange(DEEPEST) < paths.length[:, None]
        return tree._replace(rewards=tree.rewards.at[paths.nodes, paths.actions].add(rewards))

    tree = lax.fori_loop(0, rounds, one_round, tree)
    return tree.pulls[ROOT], tree.rewards[ROOT]


def _descend(
    rule: Rule, tree: UctTree, horizon: int, is_wanted: Array, key: PRNGKeyArray
) -> tuple[Array, Path]:
    def pull(carry: tuple[Path, Array]) -> tuple[Path, Array]:
        (nodes, actions, depth), node = carry
        features = tree.features[node].astype(jnp.float32)
        arms = Arms(tree.pulls[node], tree.rewards[node], tree.allowed[node], features, horizon)
        action = choose(rule, arms, jax.random.fold_in(key, depth))
        path = Path(nodes.at[depth].set(node), actions.at[depth].set(action), depth + 1)
        return path, tree.children[node, action]

    def goes_on(carry: tuple[Path, Array]) -> Array:
        depth = carry[0].length
        return jnp.where(depth == 0, is_wanted, (carry[1] != UNEXPANDED) & (depth < DEEPEST))

    empty = Path(jnp.zeros(DEEPEST, jnp.int32), jnp.zeros(DEEPEST, jnp.int32), jnp.int32(0))
    path, _ = lax.while_loop(goes_on, pull, (empty, jnp.int32(ROOT)))
    return tree.pulls.at[path.nodes, path.actions].add(jnp.arange(DEEPEST) < path.length), path


def _expand(
    game: Playing, tree: UctTree, paths: Path, fresh: Int[Array, " batch"]
) -> tuple[UctTree, Position]:
    """Make each path's last move. Unless that ends the game, the position becomes a node."""
    ends = jnp.arange(len(fresh)), paths.length - 1
    parents, actions = paths.nodes[ends], paths.actions[ends]
    leaves = materialise(jax.tree.map(lambda leaf: leaf[..., parents], tree.positions))
    leaves = materialise(game.step(leaves, actions))
    links = jnp.where(game.is_over(leaves) | (paths.length == 0), UNEXPANDED, fresh)

    def put(array: Array, part: Array, axis: int) -> Array:
        return lax.dynamic_update_slice_in_dim(array, part, fresh[0], axis)

    allowed, features = game.arms(leaves)
    return tree._replace(
        positions=jax.tree.map(lambda array, part: put(array, part, -1), tree.positions, leaves),
        allowed=put(tree.allowed, allowed, 0),
        features=put(tree.features, features, 0),
        children=tree.children.at[parents, actions].max(links),
    ), leaves
