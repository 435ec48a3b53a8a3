"""How well a network predicts the moves and results of games that it has not been trained on."""

from typing import Any, NamedTuple

import jax
import numpy as np
from jaxtyping import Array, Float

from board.game import Packed
from infra.stubs.selfplay_pb2 import ENDING_UNSPECIFIED
from learner.intake.validation import Replayed
from learner.supervised.dataset import Dataset
from learner.training.trainer import TrainingBoard
from nets.network import Weights
from players.matches.score import INTERVAL_DEVIATIONS

WIDTH = 128  # positions in each call


class Accuracy(NamedTuple):
    """How well held-out games were predicted."""

    games: int
    positions: int
    top_1: float
    top_1_error: float  # half of a 95% interval, which takes each game as one sample
    top_5: float
    value_error: float | None  # the mean square, with results from -1 to 1. None with no results.
    value_error_error: float | None = None  # half of its interval, likewise


class HeldOutTest:
    """A test on held-out games. An illegal move ranked first is a miss, unless the game bars it."""

    def __init__(self, board: TrainingBoard, dataset: Dataset) -> None:
        game, network, heads = board

        def answer(weights: Weights, packed: Packed, actions: Array) -> tuple[Array, Array]:
            prediction = network.predict(weights, game.planes(packed))
            logits = heads.trained_logits(prediction.policy_logits, packed)
            played = logits[np.arange(WIDTH), actions, None]
            return (~(logits < played)).sum(axis=1), prediction.expected_outcome()

        self._dataset, self._answer = dataset, jax.jit(answer)

    def measure(self, weights: Weights, most_positions: int) -> Accuracy | None:
        """Go through whole games, until there have been this many positions."""
        split, rows, positions = self._dataset.held_out, [], 0
        for games in self._dataset.replayed(split, split.shards):
            if games:
                rows += self._rows(weights, games)
                positions += sum(len(game.signs) for game in games)
            if positions >= most_positions:
                break
        if not rows:
            return None
        moves, first, among_five, judged, squares = np.array(rows).T
        value = _mean(squares, judged) if judged.any() else (None, None)
        top_5, _ = _mean(among_five, moves)
        return Accuracy(len(rows), positions, *_mean(first, moves), top_5, *value)

    def _rows(self, weights: Weights, games: list[Replayed]) -> list[tuple[Any, ...]]:
        """For each game: its moves, two counts of hits, moves with a result, and squared errors."""
        ends = np.cumsum([len(game.signs) for game in games])
        questions = jax.tree.map(
            lambda *parts: np.concatenate(parts),
            *((game.packed, game.moves.actions.astype(np.int32)) for game in games),
        )
        chunks = np.arange(-(-ends[-1] // WIDTH) * WIDTH).clip(max=ends[-1] - 1).reshape(-1, WIDTH)
        answers = [
            self._answer(weights, *jax.tree.map(lambda part: part[chunk], questions))  # noqa: B023
            for chunk in chunks
        ]
        ranks, values = (
            np.split(np.concatenate(each), ends) for each in zip(*answers, strict=True)
        )
        return list(map(_row, games, ranks, values))


def _mean(sums: np.ndarray, counts: np.ndarray) -> tuple[float, float]:
    """From each game's sum over its moves, give the mean for a move and half its interval."""
    mean = sums.sum() / counts.sum()
    return float(mean), float(
        INTERVAL_DEVIATIONS * np.linalg.norm(sums - mean * counts) / counts.sum()
    )


def _row(game: Replayed, ranks: np.ndarray, values: Float[np.ndarray, " moves"]) -> tuple[Any, ...]:
    has_result = game.record.ending != ENDING_UNSPECIFIED
    squares = np.square(values - game.signs * game.record.outcome).sum()
    hits = (ranks == 1).sum(), (ranks <= 5).sum()
    judged = (len(ranks), squares) if has_result else (0, 0)
    return len(ranks), *hits, *judged
