"""The part of self-play that runs on the device: search, move and restart, in every lane."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Bool, Float, Int, PRNGKeyArray

from board.game import State, sign_of
from search.mcts import Evaluate, Search
from search.tree import Tree, cleared

NEVER_RESIGN = -2.0  # below every value


class Lanes(NamedTuple):
    state: State
    tree: Tree
    moves: Int[Array, " batch"]  # in each lane's game so far
    may_resign: Bool[Array, " batch"]
    key: PRNGKeyArray


class NextGames(NamedTuple):
    """What starts in a lane when its game ends."""

    state: State
    may_resign: Bool[Array, " batch"]


class Move(NamedTuple):
    """One move in each lane. A player that resigns does so after this move."""

    action: Int[Array, " batch"]
    policy: Float[Array, "batch actions"]
    value: Float[Array, " batch"]
    ended: Bool[Array, " batch"]
    resigned: Bool[Array, " batch"]
    outcome: Float[Array, " batch"]  # from player 0's view, where the game has ended
    score: Float[Array, " batch"]
    new_nodes: Int[Array, " batch"]


def begin(search: Search, games: NextGames, key: PRNGKeyArray) -> Lanes:
    moves = jnp.zeros(len(games.may_resign), jnp.int32)
    return Lanes(games.state, search.new_tree(games.state), moves, games.may_resign, key)


def play_moves(
    search: Search,
    evaluate: Evaluate,
    lanes: Lanes,
    next_games: NextGames,
    resign_below: Float[Array, ""] | float,
    count: int,
) -> tuple[Lanes, Move]:
    """Play `count` moves in each lane, and return them stacked."""
    game = search.game

    def play_one(lanes: Lanes, _: None) -> tuple[Lanes, Move]:
        key, search_key = jax.random.split(lanes.key)
        decision, tree = search.run(evaluate, lanes.state, lanes.tree, search_key, lanes.moves)
        state = game.play(lanes.state, decision.action)

        over = game.is_over(state.position)
        resigned = lanes.may_resign & (decision.value < resign_below) & ~over
        opponent_wins = sign_of(game.to_play(state.position))
        result = game.result(state.position)
        ended = over | resigned
        move = Move(
            action=decision.action,
            policy=decision.policy.astype(jnp.float16),
            value=decision.value,
            ended=ended,
            resigned=resigned,
            outcome=jnp.where(resigned, opponent_wins, result.outcome),
            score=result.score,
            new_nodes=tree.size - lanes.tree.size,
        )
        return Lanes(
            state=game.restart(ended, next_games.state, state),
            tree=cleared(search.advance(tree, decision.action), ended),
            moves=jnp.where(ended, 0, lanes.moves + 1),
            may_resign=jnp.where(ended, next_games.may_resign, lanes.may_resign),
            key=key,
        ), move

    return lax.scan(play_one, lanes, length=count)
