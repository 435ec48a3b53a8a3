"""The two stages of AlphaGo that learn from its own games, through the learner's training step.

Silver and others, "Mastering the game of Go with deep neural networks and tree search", 2016.
"""

import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import count
from typing import Any

import jax
import numpy as np

from board.game import Game, Packed
from board.registry import game_for
from infra.errors import DivergedError
from learner.training.trainer import Trainer, TrainingState
from learner.window.examples import Batch
from nets.architectures import network_for
from nets.file import NetworkFile
from nets.network import Weights
from players.go.policy_play import PolicyPlay

# Shares of the rate that learnt from records. A policy gradient is mostly noise: at five times this
# rate, the policy soon forgets as much as it learns.
POLICY_RATE, VALUE_RATE = 0.02, 0.3
POOL_PERIOD, LARGEST_POOL = 10, 50  # rounds between earlier selves, and how many are kept
LONGEST_OPENING = 0.9  # moves by the supervised policy, as a share of the points
SAMPLES_PER_GAME = 12  # of the value network's one position, under random symmetries
HELD_OUT_PERIOD = 20  # games
MOST_BYTES = 1 << 30  # of positions for the value network

Say = Callable[[str], None]


class Trainee:
    """A copy of a network in training, with lanes for it to play in."""

    def __init__(self, network: NetworkFile, seed: int, **changes: Any) -> None:
        self.game, self._network = game_for(network.recipe.game), network
        architecture = network_for(network.recipe, self.game)
        settings = network.recipe.learner
        self.settings = replace(settings, tied_steps=0, search_value_share=0, **changes)
        self.trainer = Trainer(replace(network.recipe.on(self.game.rules), learner=self.settings))
        self.state: TrainingState = self.trainer.begin(network.weights)
        self.lanes = PolicyPlay(self.game, architecture, network.recipe.actor.lanes, seed)
        self.rng, self.steps = np.random.default_rng(seed), 0

    def train(self, batch: Batch, rate: float) -> None:
        self.state, losses = self.trainer.cooled_step(self.state, batch, self.steps, rate)
        self.steps += 1
        if not np.isfinite(losses["total"]):
            raise DivergedError("A loss is not finite. Use a lower --set learner.learning_rate.")

    def weights(self) -> Weights:
        return jax.tree.map(np.array, self.state.average)

    def result(self) -> NetworkFile:
        return replace(self._network, weights=self.weights())


def reinforce(supervised: NetworkFile, seconds: float, say: Say, seed: int = 0) -> NetworkFile:
    """Play earlier selves, and make the moves of won games likelier and those of lost ones less."""
    deadline = time.monotonic() + seconds
    trainee = Trainee(supervised, seed, average_steps=1, weight_decay=0)
    pool, size, results = [supervised.weights], trainee.settings.batch_size, list[float]()
    rate = POLICY_RATE
    for number in count(1):
        opponent = pool[trainee.rng.integers(len(pool))]
        turns, outcome = trainee.lanes.duel(trainee.weights(), opponent, side=number % 2)
        packed, policy, action, is_real = jax.tree.map(lambda *x: np.concatenate(x), *turns)
        advantage = np.tile(outcome - outcome.mean(), len(turns))
        # The cross-entropy's gradient for this target is REINFORCE's, over the moves allowed.
        target = advantage[:, None] * ((action[:, None] == np.arange(policy.shape[1])) - policy)
        rows = trainee.rng.permutation(np.flatnonzero(is_real))
        for some in np.resize(rows, (max(1, len(rows) // size), size)):
            trainee.train(_batch(trainee, _rows(packed, some), policy=target[some]), rate)
        results.append((1 + outcome.mean()) / 2)
        if number % POOL_PERIOD == 0:
            pool = [*pool, trainee.weights()][-LARGEST_POOL:]
            recent = np.mean(results[-POOL_PERIOD:])
            say(f"{number * len(outcome):,} games: it now wins {recent:.0%} against the pool.")
        if (left := deadline - time.monotonic()) <= 0:
            break
        rate = POLICY_RATE * min(1, 2 * left / seconds)
    return trainee.result()


def learn_value(
    supervised: NetworkFile, reinforced: NetworkFile, seconds: float, say: Say, seed: int = 0
) -> NetworkFile:
    """Learn who wins from one position a game, as those of one game would be learnt by heart."""
    started, trainee = time.monotonic(), Trainee(supervised, seed, value_weight=1)
    games, size = [], trainee.settings.batch_size
    # A training sample costs about three moves, and a game has about a move for each point.
    playing = seconds / (1 + 3 * SAMPLES_PER_GAME / trainee.game.shape.points)
    for found in _positions(trainee, supervised.weights, reinforced.weights):
        games.append(found)
        held = len(games) * sum(each.nbytes for each in jax.tree.leaves(found))
        if time.monotonic() >= started + playing or held >= MOST_BYTES:
            break
        if len(games) % POOL_PERIOD == 0:
            say(f"{len(games) * trainee.lanes.width:,} games played.")
    packed, outcome = jax.tree.map(lambda *parts: np.concatenate(parts), *games)
    rows = np.arange(len(outcome))
    held_out, rows = rows[::HELD_OUT_PERIOD], rows[(rows % HELD_OUT_PERIOD > 0) | (len(rows) == 1)]
    steps = max(1, SAMPLES_PER_GAME * len(rows) // size)
    for step in range(steps):
        some = trainee.rng.choice(rows, size)
        batch = _batch(trainee, _rows(packed, some), outcome=outcome[some])
        trainee.train(batch, VALUE_RATE * min(1, 2 * (1 - step / steps)))
    batch = _batch(trainee, _rows(packed, held_out), outcome=outcome[held_out])
    loss = float(trainee.trainer.measure(trainee.state.average, batch)["value"])
    say(f"From {len(outcome):,} games, the value's held-out loss is {loss:.3f}.")
    return trainee.result()


def _positions(
    trainee: Trainee, supervised: Weights, reinforced: Weights
) -> Iterator[tuple[Packed, np.ndarray]]:
    """Yield the position after the one random move, and the result for the player to move there."""
    while True:
        length = int(trainee.rng.uniform(0, LONGEST_OPENING * trainee.game.shape.points))
        movers = [*[supervised] * length, None, reinforced]
        turns, outcome = trainee.lanes.play(
            lambda move, movers=movers: movers[min(move, len(movers) - 1)],  # type: ignore[misc]
            reinforced,
        )
        if len(turns) > length + 1 and (turn := turns[length + 1]).is_real.any():
            yield _rows((turn.packed, outcome * (-1) ** (length + 1)), turn.is_real)


def _rows(arrays: Any, rows: np.ndarray) -> Any:
    return jax.tree.map(lambda array: array[rows], arrays)


def _batch(
    trainee: Trainee,
    packed: Packed,
    policy: np.ndarray | None = None,
    outcome: np.ndarray | None = None,
) -> Batch:
    """What has no target counts for nothing."""
    game: Game = trainee.game
    zeros = np.zeros(size := len(packed[0]), np.float32)
    return Batch(
        packed,
        symmetry=trainee.rng.integers(len(game.symmetries.points), size=size, dtype=np.int32),
        policy=np.zeros((size, game.shape.actions), np.float32) if policy is None else policy,
        outcome=zeros if outcome is None else outcome,
        later_value=zeros,
        scored=zeros,
        score=zeros,
        ownership=np.zeros((size, game.shape.points), np.float32),
        judged=zeros + (outcome is not None),
    )
