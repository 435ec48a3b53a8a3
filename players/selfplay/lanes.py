"""The part of self-play that runs on the device: search, move and restart, in every lane."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Bool, Float, Int, PRNGKeyArray

from board.game import State, select, sign_of
from search.batched.mcts import ENDLESS, Evaluate, Rounds, Search, Task
from search.batched.tree import Tree, cleared

NEVER_RESIGN = -2.0  # below every value


class Lanes(NamedTuple):
    """All that self-play keeps on the device between calls."""

    state: State
    tree: Tree
    task: Task
    moves: Int[Array, " batch"]  # in each lane's game so far
    may_resign: Bool[Array, " batch"]
    key: PRNGKeyArray


class NextGames(NamedTuple):
    """What starts in a lane when its game ends."""

    state: State
    may_resign: Bool[Array, " batch"]


class Move(NamedTuple):
    """One move in each lane. A player that resigns does so after this move."""

    made: Bool[Array, " batch"]  # if not, the search goes on, and the rest means nothing
    action: Int[Array, " batch"]
    policy: Float[Array, "batch actions"]
    value: Float[Array, " batch"]
    win_value: Float[Array, " batch"]
    ended: Bool[Array, " batch"]
    resigned: Bool[Array, " batch"]
    outcome: Float[Array, " batch"]  # from player 0's view, where the game has ended
    score: Float[Array, " batch"]
    new_nodes: Int[Array, " batch"]
    searched: Bool[Array, " batch"] | bool = True  # unless the move was hurried


def begin(search: Search, games: NextGames, key: PRNGKeyArray) -> Lanes:
    moves, tree = jnp.zeros(len(games.may_resign), jnp.int32), search.new_tree(games.state)
    key, noise_key = jax.random.split(key)
    task = search.begin(
        games.state, tree, noise_key, search.game.worth_playing(games.state.position)
    )
    return Lanes(games.state, tree, task, moves, games.may_resign, key)


def play_moves(
    search: Search,
    evaluate: Evaluate,
    lanes: Lanes,
    next_games: NextGames,
    resign_below: Float[Array, ""] | float,
    count: int,
    rounds: Rounds = ENDLESS,
) -> tuple[Lanes, Move]:
    """Play `count` moves in each lane, or as many as the rounds allow, and return them stacked."""

    def move(lanes: Lanes) -> tuple[Lanes, Move]:
        return _move(search, lanes, next_games, resign_below)

    def turn(carry: tuple[Lanes, Rounds], _: None) -> tuple[tuple[Lanes, Rounds], Move]:
        lanes, rounds = carry
        size = lanes.tree.size
        task, tree, rounds = search.simulate(evaluate, lanes.state, lanes.tree, lanes.task, rounds)
        lanes = lanes._replace(tree=tree, task=task)
        unmade = jax.tree.map(jnp.zeros_like, jax.eval_shape(move, lanes)[1])
        # A loop of one turn or none updates the tree in place, where a `cond` would copy it.
        lanes, made = lax.fori_loop(
            0, task.is_done.astype(jnp.int32), lambda _, carry: move(carry[0]), (lanes, unmade)
        )
        return (lanes, rounds), made._replace(new_nodes=tree.size - size)

    (lanes, _), moves = lax.scan(turn, (lanes, rounds), length=count)
    return lanes, moves


def _move(
    search: Search, lanes: Lanes, next_games: NextGames, resign_below: Float[Array, ""] | float
) -> tuple[Lanes, Move]:
    """Make the moves that the search has chosen, and set it to work on the next."""
    game, settings = search.game, search.settings
    key, move_key, noise_key = jax.random.split(lanes.key, 3)
    decision = search.decide(lanes.tree, lanes.task, move_key, lanes.moves)
    state = game.play(lanes.state, decision.action)
    searched = lanes.task.new_visits.any(axis=1)
    made = jnp.ones_like(searched)
    if settings.settled_value and game.shape.pass_action is not None:
        # A pass can end the game, and a hurried move is never trained on, so nothing would correct
        # a wrong one. Such a lane stays where it is, and searches in the next turn.
        made = searched | (decision.action != game.shape.pass_action)
        state = select(made, state, lanes.state)

    moves = lanes.moves + made
    over = game.is_over(state.position) | (moves >= game.longest_game)  # its result is a draw
    resigned = made & lanes.may_resign & (decision.value < resign_below) & ~over
    opponent_wins = -sign_of(game.to_play(lanes.state.position))
    result = game.result(state.position)
    ended = over | resigned
    move = Move(
        made=made,
        action=decision.action,
        policy=decision.policy.astype(jnp.float16),
        value=decision.value,
        win_value=search.win_value(lanes.tree, decision.value),
        ended=ended,
        resigned=resigned,
        outcome=jnp.where(resigned, opponent_wins, result.outcome),
        score=result.score,
        new_nodes=jnp.zeros_like(lanes.moves),
        searched=searched,
    )
    state = game.restart(ended, next_games.state, state)
    tree = cleared(search.advance(lanes.tree, decision.action), ended | ~made)
    task = search.begin(state, tree, noise_key, game.worth_playing(state.position))
    if settings.settled_value:
        key, hurry_key = jax.random.split(key)
        is_settled = (jnp.abs(decision.value) >= settings.settled_value) & made & ~ended
        is_spared = jax.random.bernoulli(hurry_key, settings.settled_share, ended.shape)
        task = search.hurried(task, is_settled & ~is_spared)
    return Lanes(
        state=state,
        tree=tree,
        task=task,
        moves=jnp.where(ended, 0, moves),
        may_resign=jnp.where(ended, next_games.may_resign, lanes.may_resign),
        key=key,
    ), move
