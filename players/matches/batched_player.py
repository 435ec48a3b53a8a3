"""One side of a batched match: a model's move in every lane, in calls that are each short."""

from collections.abc import Generator
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Int, UInt32

from board.fusion import SHORT_ROWS
from board.game import State, sign_of
from infra.recipe.recipe import Recipe
from nets.network import Weights
from players.model import Model
from players.selfplay.pace import Pace
from search.batched.keys import new_key
from search.batched.mcts import Rounds, Task
from search.batched.rule import Decision, best
from search.batched.tree import Tree

KEPT_MODELS = 4  # with their compiled programs

Seeds: TypeAlias = UInt32[np.ndarray, " batch"]


class MoveResult(NamedTuple):
    """What came of a move in each lane."""

    state: State
    to_play: Int[Array, " batch"]
    is_over: Bool[Array, " batch"]
    outcome: Float[Array, " batch"]  # for the mover
    details: tuple[
        Decision, Array, Array, Array
    ]  # the win's value, and player 0's score and outcome


class BatchedPlayer:
    """A model that moves in all lanes at once. It is compiled for each kind of batch it meets."""

    def __init__(self, model: Model) -> None:
        self.model, self._begin_all = model, jax.jit(self._begin)
        self.think = jax.jit(self._think, donate_argnums=(2, 3), compiler_options=SHORT_ROWS)
        self._programs: dict[object, tuple[Any, Any, Pace]] = {}

    def shapes(self, fresh: State) -> tuple[State, Tree, Task]:
        width = len(self.model.game.to_play(fresh.position))
        return jax.eval_shape(self._begin_all, fresh, fresh, np.zeros(width, bool), None)

    def compiled(self, fresh: State) -> tuple[Any, Any, Pace]:
        """Return the programs that think and move, and the pace of the first."""
        width, game = len(self.model.game.to_play(fresh.position)), self.model.game
        if (kind := (width, jax.tree.structure(fresh))) not in self._programs:
            example = self.shapes(fresh)
            think = self.think.lower(self.model.playing.weight_shapes(), *example, np.int32(0))
            lots = np.zeros((width, game.shape.actions), np.float32)
            move = jax.jit(self._move, compiler_options=SHORT_ROWS).lower(*example, lots)
            self._programs[kind] = think.compile(), move.compile(), Pace()
        return self._programs[kind]

    def prepare(self, fresh: State, noise: bool) -> None:
        """Compile all that `take` needs, so that no match is charged for that."""
        width = len(self.model.game.to_play(fresh.position))
        self.compiled(fresh)
        seeds = np.zeros(width, np.uint32) if noise else None
        self._begin_all(fresh, fresh, np.zeros(width, bool), seeds)

    def take(
        self,
        weights: Weights,
        state: State,
        fresh: State,
        starting: np.ndarray,
        lots: np.ndarray,
        seeds: Seeds | None = None,
    ) -> Generator[None, None, MoveResult]:
        """Restart the `starting` lanes from `fresh`, and move. Yield after each call."""
        think, move, pace = self.compiled(fresh)
        state, tree, task = self._begin_all(state, fresh, starting, seeds)
        remaining = self.model.search.settings.simulations
        while remaining:
            with pace.call(needed=remaining) as rounds:
                tree, task = think(weights, state, tree, task, rounds)
                remaining = int(np.asarray(task.remaining).max())
            yield
        return move(state, tree, task, lots)

    def _begin(
        self, state: State, fresh: State, starting: Bool[Array, " batch"], seeds: Seeds | None
    ) -> tuple[State, Tree, Task]:
        search, state = self.model.search, self.model.game.restart(starting, fresh, state)
        tree = search.new_tree(state)
        task = search.begin(state, tree, None)
        if seeds is None:  # zeros, so that the same programs think and move with noise and without
            return state, tree, task._replace(noise=jnp.zeros(task.allowed.shape))
        keys = jax.vmap(new_key)(seeds)  # one for each lane, so that no game depends on another
        drawn = jax.vmap(search.rule.noise)(keys, task.allowed[:, None])
        return state, tree, task._replace(noise=drawn[:, 0])

    def _think(
        self, weights: Weights, state: State, tree: Tree, task: Task, rounds: Rounds
    ) -> tuple[Tree, Task]:
        evaluate = self.model.evaluator(weights)
        task, tree, _ = self.model.search.simulate(evaluate, state, tree, task, rounds)
        return tree, task

    def _move(
        self,
        state: State,
        tree: Tree,
        task: Task,
        lots: Float[Array, "batch actions"],  # in an opening, the greatest is played; else zeros
    ) -> MoveResult:
        game, decision = self.model.game, self.model.search.decide(tree, task, None, 0)
        action = jnp.where(lots.any(axis=1), best(lots, game.legal(state)), decision.action)
        mover = sign_of(game.to_play(state.position))
        state = game.play(state, action)
        result = game.result(state.position)
        win_value = self.model.search.win_value(tree, decision.value)
        details = decision._replace(action=action), win_value, result.score, result.outcome
        to_play, is_over = game.to_play(state.position), game.is_over(state.position)
        return MoveResult(state, to_play, is_over, result.outcome * mover, details)


def batched_player_for(recipe: Recipe, simulations: int) -> BatchedPlayer:
    """Networks that differ only in their weights, or in how they were trained, share programs."""
    playing = replace(
        Recipe.read({}),
        game=recipe.game,
        network=recipe.network,
        search=recipe.search.for_match(simulations),
        cpu=recipe.cpu,
    )
    return _player_of(playing)


@lru_cache(KEPT_MODELS)
def _player_of(recipe: Recipe) -> BatchedPlayer:
    return BatchedPlayer(Model(recipe))
