"""Monte Carlo tree search, for a batch of games at once, in one compiled program.

A simulation descends to a move not yet tried, evaluates the position there, and backs the value
up. Lanes move in step, so a descent takes as long as the deepest lane's, and must be cheap: each
node already knows the move that it will try next. That move is chosen during the backup, the only
time a node's statistics change, where the paths of all lanes are packed into full batches.

A few leaves in a hundred end the game and need no network. So that these leave no empty seats,
the network's batch is a little smaller than the number of lanes. When too many lanes want a seat,
those furthest ahead wait a round. That changes no lane's result.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Bool, Float, Int, PRNGKeyArray

from board.fusion import materialise
from board.game import Game, Position, State, select, sign_of
from infra.recipe.search import SearchSettings
from nets.prediction import squashed_score
from search.batched import tree as trees
from search.batched.gumbel import Gumbel
from search.batched.listing import Listing, listed
from search.batched.puct import Puct
from search.batched.rule import Decision, Root, Rule
from search.batched.tree import BARRED, UNEXPANDED, Tree

LOGIT_LIMIT = 1e4
SIMULATIONS_PER_SPARE_ROUND = 9
SEARCHING_SHARE = 0.6  # of the lanes, as a rule, when settled games are hurried
ENDLESS = 2**31 - 1  # rounds

Evaluate = Callable[[Array], tuple[Array, ...]]
"""Maps planes to move logits and a value, from the view of the player to move.

If a value is partly a margin, that margin comes third.
"""

Rounds = Int[Array, ""] | int
"""A round is one call of the network, for one simulation in nearly every lane."""


class Task(NamedTuple):
    """The search for one move, which can be put down and taken up again."""

    allowed: Bool[Array, "batch actions"]
    noise: Float[Array, "batch actions"] | None
    new_visits: Float[Array, "batch actions"]
    remaining: Int[Array, " batch"]  # simulations
    moves: Listing  # the root's

    @property
    def is_done(self) -> Bool[Array, ""]:
        return ~self.remaining.any()


class Paths(NamedTuple):
    """The nodes that one descent has passed in each lane."""

    slots: Int[Array, "nodes batch"]  # from the root down
    length: Int[Array, " batch"]  # 0 in an empty tree


class Search:
    """The batched search of one game under one rule. Its methods are pure, and can be jitted."""

    def __init__(self, game: Game, settings: SearchSettings) -> None:
        self.game = game
        self.settings = settings
        self.rule: Rule = Gumbel(settings) if settings.rule == "gumbel" else Puct(settings)
        self.kept_nodes = settings.simulations if settings.reuse_subtree else 1

    def new_tree(self, state: State) -> Tree:
        capacity = self.kept_nodes + self.settings.simulations + 1  # a slot is always free
        most = self.game.most_moves
        return trees.empty_tree(
            state.position, most or self.game.shape.actions, capacity, listing=bool(most)
        )

    def advance(self, tree: Tree, action: Int[Array, " batch"]) -> Tree:
        """Follow a move that has been played."""
        if self.settings.reuse_subtree:
            return trees.keep_subtree(
                tree, tree.moves_at(tree.root).place_of(action), self.kept_nodes
            )
        return trees.cleared(tree)

    def run(
        self,
        evaluate: Evaluate,
        state: State,
        tree: Tree,
        key: PRNGKeyArray | None = None,
        move: Int[Array, " batch"] | int = 0,
    ) -> tuple[Decision, Tree]:
        """Search from `state`: exploring, as in self-play, if there is a `key`."""
        noise_key, move_key = (None, None) if key is None else jax.random.split(key)
        task = self.begin(state, tree, noise_key)
        task, tree, _ = self.simulate(evaluate, state, tree, task, ENDLESS)
        return self.decide(tree, task, move_key, move), tree

    def begin(
        self,
        state: State,
        tree: Tree,
        key: PRNGKeyArray | None,
        choices: Bool[Array, "batch actions"] | None = None,
        legal: Bool[Array, "batch actions"] | None = None,
    ) -> Task:
        """The root keeps to `choices`, which are by default all the moves worth searching.

        If the `legal` moves are given, the state needs no history.
        """
        worthy = self.game.worth_searching(state.position)
        moves = listed(worthy, self.game.most_moves)
        legal = moves.gather(self.game.legal(state) if legal is None else legal)
        allowed = legal & moves.marked(worthy if choices is None else choices)
        allowed = materialise(jnp.where(allowed.any(axis=1, keepdims=True), allowed, legal))
        return Task(
            allowed,
            noise=None if key is None else self.rule.noise(key, allowed),
            new_visits=jnp.zeros(allowed.shape),
            # An empty tree needs one evaluation more, of its root.
            remaining=self.settings.simulations + (tree.size == 0).astype(jnp.int32),
            moves=moves,
        )

    def hurried(self, task: Task, lanes: Bool[Array, " batch"]) -> Task:
        """Have these lanes only judge their roots, and take what is known with no noise."""
        return task._replace(
            noise=None if task.noise is None else task.noise * ~lanes[:, None],
            remaining=task.remaining - lanes * self.settings.simulations,
        )

    def simulate(
        self, evaluate: Evaluate, state: State, tree: Tree, task: Task, rounds: Rounds
    ) -> tuple[Task, Tree, Rounds]:
        """Go on until the task is done or the rounds are spent, and return those left over."""

        def one_round(carry: tuple[Task, Tree, Rounds]) -> tuple[Task, Tree, Rounds]:
            task, tree, rounds = carry
            first = self.rule.at_root(_root(tree, task))
            tree = tree._replace(next_action=tree.next_action.at[tree.lanes, tree.root].set(first))
            paths = _descend(tree)
            tree, value, served = self._expand(
                evaluate, state.position, tree, paths, task.remaining
            )
            paths = paths._replace(length=paths.length * served)
            visit = jax.nn.one_hot(first, task.allowed.shape[1]) * (paths.length > 0)[:, None]
            task = task._replace(
                new_visits=task.new_visits + visit, remaining=task.remaining - served
            )
            return task, self._back_up(tree, paths, value), rounds - 1

        def goes_on(carry: tuple[Task, Tree, Rounds]) -> Array:
            return ~carry[0].is_done & (carry[2] > 0)

        return lax.while_loop(goes_on, one_round, (task, tree, rounds))

    def decide(
        self, tree: Tree, task: Task, key: PRNGKeyArray | None, move: Int[Array, " batch"] | int
    ) -> Decision:
        place, policy, value = self.rule.decide(_root(tree, task), key, jnp.asarray(move))
        policy = task.moves.scatter(policy, self.game.shape.actions)
        return Decision(task.moves.action_at(place), policy, value)

    def win_value(self, tree: Tree, value: Float[Array, " batch"]) -> Float[Array, " batch"]:
        """Take the margin's share out of a root's value, which leaves the expected outcome."""
        share = self.settings.score_weight
        if share in (0, 1):
            return value
        margin = jnp.nan_to_num(tree.margin[tree.lanes, tree.root])
        return jnp.clip((value - share * margin) / (1 - share), -1, 1)

    def _expand(
        self,
        evaluate: Evaluate,
        root: Position,
        tree: Tree,
        paths: Paths,
        remaining: Int[Array, " batch"],
    ) -> tuple[Tree, Float[Array, " batch"], Bool[Array, " batch"]]:
        """Add the leaf of each path. Return its value for player 0, and the lanes served."""
        game, is_root = self.game, paths.length == 0
        parent = paths.slots[jnp.maximum(paths.length - 1, 0), tree.lanes]
        action = materialise(tree.next_action[tree.lanes, parent])
        leaf = game.step(trees.position_at(tree, parent), tree.moves_at(parent).action_at(action))
        leaf = materialise(select(is_root, root, leaf))

        ended = game.is_over(leaf) & ~is_root
        worthy = materialise(game.worth_searching(leaf))
        moves = listed(worthy, game.most_moves)
        need = remaining * ~ended
        seated, (logits, value, *margin) = self._evaluate_neediest(evaluate, leaf, moves, need)
        log_prior = _log_prior(jnp.nan_to_num(logits), moves.marked(worthy))
        result = game.result(leaf)
        final = squashed_score(result.score, game.shape)
        exact = result.outcome + self.settings.score_weight * (final - result.outcome)
        value = jnp.clip(jnp.nan_to_num(value), -1, 1)
        tree = trees.add_leaves(
            tree, seated, parent, action, leaf, log_prior, value, moves, *margin
        )
        value = jnp.where(ended, exact, value * sign_of(game.to_play(leaf)))
        return tree, value, seated | (ended & (remaining > 0))

    def _evaluate_neediest(
        self, evaluate: Evaluate, leaf: Position, moves: Listing, need: Int[Array, " batch"]
    ) -> tuple[Bool[Array, " batch"], tuple[Array, ...]]:
        """Seat the lanes with the most need in the network's batch, and say which they were."""
        simulations = self.settings.simulations
        evaluations = simulations + (not self.settings.reuse_subtree)  # in a lane, as a rule
        rounds = simulations + max(1, simulations // SIMULATIONS_PER_SPARE_ROUND)
        searching = len(need) * (SEARCHING_SHARE if self.settings.settled_value else 1)
        seats = math.ceil(searching * evaluations / rounds)
        _, lanes = lax.top_k(need.astype(jnp.float32), seats)
        packed = materialise(jax.tree.map(lambda part: part[lanes], self.game.pack(leaf)))
        logits, *scalars = evaluate(self.game.planes(packed))
        seat = jnp.full(len(need), -1).at[lanes].set(jnp.arange(seats))
        return (seat >= 0) & (need > 0), (
            moves.gather(logits, seat),
            *(each[seat] for each in scalars),
        )

    def _back_up(self, tree: Tree, paths: Paths, leaf_value: Float[Array, " batch"]) -> Tree:
        """Count the visit at each root, then lay the rest of all paths end to end."""
        batch, below = len(paths.length), jnp.maximum(paths.length - 1, 0)
        ends = jnp.cumsum(below)

        def visit(tree: Tree, lane: Array, slot: Array) -> Tree:
            """A `lane` out of range is skipped."""
            mover = self.game.to_play(trees.positions_in(tree, lane, slot))
            value = sign_of(mover) * leaf_value[lane]
            edge = lane, slot, tree.next_action[lane, slot]
            edge, value = materialise((edge, value))
            return tree._replace(
                visits=tree.visits.at[edge].add(1, mode="drop"),
                value_sum=tree.value_sum.at[edge].add(value, mode="drop"),
            )

        def update(turn: Array, tree: Tree) -> Tree:
            items = turn * batch + jnp.arange(batch)
            lane = jnp.searchsorted(ends, items, side="right", method="compare_all")
            height = ends[lane] - items  # the leaf's parent has height 1
            lane, slot = materialise((lane, paths.slots[paths.length[lane] - height, lane]))
            tree = visit(tree, lane, slot)
            chosen = self.rule.below_root(trees.node_at(tree, lane, slot))
            return tree._replace(
                next_action=tree.next_action.at[lane, slot].set(chosen, mode="drop")
            )

        tree = visit(tree, jnp.where(paths.length > 0, tree.lanes, batch), tree.root)
        updated: Tree = lax.fori_loop(0, (ends[-1] + batch - 1) // batch, update, tree)
        return updated


def _root(tree: Tree, task: Task) -> Root:
    node = trees.node_at(tree, tree.lanes, tree.root)
    node = node._replace(
        log_prior=_log_prior(node.log_prior, task.allowed),
        visits=node.visits * task.allowed,
        value_sum=node.value_sum * task.allowed,
    )
    return Root(node, task.new_visits, task.noise)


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
