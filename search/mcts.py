"""Monte Carlo tree search, for a batch of games at once, in one compiled program.

A simulation descends to a move not yet tried, evaluates the position there, and backs the value
up. Lanes move in step, so a descent takes as long as the deepest lane's, and must be cheap: each
node already knows the move that it will try next. That move is chosen during the backup, the only
time a node's statistics change, where the paths of all lanes are packed into full batches.
"""

from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Bool, Float, Int, PRNGKeyArray

from board.fusion import materialise
from board.game import Game, Position, State, select, sign_of
from nets.prediction import squashed_score
from search import tree as trees
from search.gumbel import Gumbel
from search.puct import Puct
from search.rule import Decision, Root, Rule
from search.settings import SearchSettings
from search.tree import BARRED, UNEXPANDED, Tree

LOGIT_LIMIT = 1e4

Evaluate = Callable[[Position], tuple[Float[Array, "batch actions"], Float[Array, " batch"]]]
"""Gives move logits and a value, from the view of the player to move."""


class Paths(NamedTuple):
    slots: Int[Array, "nodes batch"]  # from the root down
    length: Int[Array, " batch"]  # 0 in an empty tree


class Search:
    def __init__(self, game: Game, settings: SearchSettings) -> None:
        self.game = game
        self.settings = settings
        self.rule: Rule = Gumbel(settings) if settings.rule == "gumbel" else Puct(settings)
        self.kept_nodes = settings.simulations if settings.reuse_subtree else 1

    def new_tree(self, state: State) -> Tree:
        capacity = self.kept_nodes + self.settings.simulations
        return trees.empty_tree(state.position, self.game.shape.actions, capacity)

    def advance(self, tree: Tree, action: Int[Array, " batch"]) -> Tree:
        """Follow a move that has been played."""
        if self.settings.reuse_subtree:
            return trees.keep_subtree(tree, action, self.kept_nodes)
        return trees.cleared(tree)

    def run(
        self,
        evaluate: Evaluate,
        state: State,
        tree: Tree,
        key: PRNGKeyArray | None = None,
        move: Int[Array, " batch"] | int = 0,
    ) -> tuple[Decision, Tree]:
        """Search from `state`. With a `key` it explores, as in self-play; without, it plays best.

        An empty tree needs one more evaluation, of its root. If other lanes have kept a subtree,
        that takes the place of a simulation, so that the batch does not wait for it.
        """
        legal = self.game.legal(state)
        allowed = legal & self.game.worth_searching(state.position)
        allowed = materialise(jnp.where(allowed.any(axis=1, keepdims=True), allowed, legal))
        noise_key, move_key = (None, None) if key is None else jax.random.split(key)
        noise = None if noise_key is None else self.rule.noise(noise_key, allowed)

        def root_of(tree: Tree, new_visits: Array) -> Root:
            node = trees.node_at(tree, tree.lanes, tree.root)
            node = node._replace(
                log_prior=_log_prior(node.log_prior, allowed),
                visits=node.visits * allowed,
                value_sum=node.value_sum * allowed,
            )
            return Root(node, new_visits, noise)

        def simulate(_: Array, carry: tuple[Tree, Array]) -> tuple[Tree, Array]:
            tree, new_visits = carry
            first = self.rule.at_root(root_of(tree, new_visits))
            new_visits += jax.nn.one_hot(first, allowed.shape[1]) * (tree.size > 0)[:, None]
            tree = tree._replace(next_action=tree.next_action.at[tree.lanes, tree.root].set(first))
            paths = _descend(tree)
            tree, value = self._expand(evaluate, state.position, tree, paths)
            return self._back_up(tree, paths, value), new_visits

        rounds = self.settings.simulations + (tree.size == 0).all()
        tree, new_visits = lax.fori_loop(0, rounds, simulate, (tree, jnp.zeros(allowed.shape)))
        return self.rule.decide(root_of(tree, new_visits), move_key, jnp.asarray(move)), tree

    def _expand(
        self, evaluate: Evaluate, root: Position, tree: Tree, paths: Paths
    ) -> tuple[Tree, Float[Array, " batch"]]:
        """Add the position at the end of each path, and return its value to its player."""
        game, is_root = self.game, paths.length == 0
        parent = paths.slots[jnp.maximum(paths.length - 1, 0), tree.lanes]
        action = materialise(tree.next_action[tree.lanes, parent])
        leaf = materialise(
            select(is_root, root, game.step(trees.position_at(tree, parent), action))
        )

        logits, value = evaluate(leaf)
        log_prior = _log_prior(jnp.nan_to_num(logits), game.worth_searching(leaf))
        value = jnp.clip(jnp.nan_to_num(value), -1, 1)
        over, result = game.is_over(leaf), game.result(leaf)
        margin = squashed_score(result.score, game.shape)
        exact = result.outcome + self.settings.score_weight * (margin - result.outcome)
        value = jnp.where(over, exact * sign_of(game.to_play(leaf)), value)
        adding = is_root | ~over
        return trees.add_leaves(tree, adding, parent, action, leaf, log_prior, value), value

    def _back_up(self, tree: Tree, paths: Paths, leaf_value: Float[Array, " batch"]) -> Tree:
        """Lay all paths end to end, and update their nodes a batch at a time."""
        batch = len(paths.length)
        ends = jnp.cumsum(paths.length)

        def update(turn: Array, carry: tuple[Array, Array, Array]) -> tuple[Array, Array, Array]:
            visits, value_sum, next_action = carry
            items = turn * batch + jnp.arange(batch)
            lane = jnp.searchsorted(ends, items, side="right", method="compare_all")
            height = ends[lane] - items  # 1 for the leaf's parent
            slot = paths.slots[paths.length[lane] - height, lane]
            value = jnp.where(height % 2 == 1, -1, 1) * leaf_value[lane]
            # Past the last path, `lane` is out of range, and what is written there is dropped.
            lane, slot, action, value = materialise((lane, slot, next_action[lane, slot], value))
            visits = visits.at[lane, slot, action].add(1, mode="drop")
            value_sum = value_sum.at[lane, slot, action].add(value, mode="drop")
            node = trees.node_at(tree._replace(visits=visits, value_sum=value_sum), lane, slot)
            chosen = self.rule.below_root(node)
            return visits, value_sum, next_action.at[lane, slot].set(chosen, mode="drop")

        turns = (ends[-1] + batch - 1) // batch
        start = tree.visits, tree.value_sum, tree.next_action
        visits, value_sum, next_action = lax.fori_loop(0, turns, update, start)
        return tree._replace(visits=visits, value_sum=value_sum, next_action=next_action)


def _descend(tree: Tree) -> Paths:
    """Follow each node's next action until it leads to no node."""

    def go_down(carry: tuple[Paths, Array, Array, Array]) -> tuple[Paths, Array, Array, Array]:
        paths, depth, slot, going = carry
        paths = Paths(paths.slots.at[depth].set(slot), paths.length + going)
        child = tree.children[tree.lanes, slot, tree.next_action[tree.lanes, slot]]
        going &= child != UNEXPANDED
        return paths, depth + 1, jnp.where(going, child, slot), going

    paths = Paths(jnp.broadcast_to(tree.root, tree.order.T.shape), jnp.zeros_like(tree.size))
    start = paths, jnp.int32(0), tree.root, tree.size > 0
    return lax.while_loop(lambda carry: carry[-1].any(), go_down, start)[0]


def _log_prior(
    logits: Float[Array, "batch actions"], allowed: Bool[Array, "batch actions"]
) -> Float[Array, "batch actions"]:
    """Normalise over the allowed moves, each of which stays above every barred one."""
    logits = jnp.where(allowed, jnp.clip(logits, -LOGIT_LIMIT, LOGIT_LIMIT), BARRED)
    return jax.nn.log_softmax(logits)
