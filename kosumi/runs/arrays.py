"""A run's stored games as the arrays that training reads."""

from collections.abc import Iterator
from itertools import islice

import jax
import numpy as np

from board.registry import game_for
from infra.run.layout import Run
from infra.run.records import from_shard
from infra.run.sections import read_game
from infra.stubs.selfplay_pb2 import GameRecord
from learner.intake.validation import Replayed, Validator
from learner.training.losses import symmetric
from learner.window.examples import Layout

SHUFFLED_GAMES = 512  # at a time
PIECE = 256  # positions in each call of the compiled program
TARGETS = "policy", "outcome", "later_value", "score", "ownership", "scored"

Arrays = dict[str, np.ndarray]


def stored_games(run: Run) -> Iterator[GameRecord]:
    """Yield them oldest first. A damaged shard is named in a warning, and passed over."""
    for payload in run.games.readable(run.games.numbers()):
        yield from from_shard(payload)


def batches(run: Run, size: int, seed: int | None, turned: bool) -> Iterator[Arrays]:
    """Yield each position that teaches, once. The last batch may be short."""
    waiting: list[Arrays] = []
    for piece in _pieces(run, np.random.default_rng(seed), turned):
        waiting.append(piece)
        while sum(len(each["planes"]) for each in waiting) >= size:
            joined = _joined(waiting)
            yield {name: array[:size] for name, array in joined.items()}
            waiting = [{name: array[size:] for name, array in joined.items()}]
    if waiting and len((rest := _joined(waiting))["planes"]):
        yield rest


def _joined(pieces: list[Arrays]) -> Arrays:
    return {name: np.concatenate([each[name] for each in pieces]) for name in pieces[0]}


def _pieces(run: Run, rng: np.random.Generator, turned: bool) -> Iterator[Arrays]:
    game, records = game_for(read_game(run.revision().sections)), stored_games(run)
    validator, layout, unpack = Validator(game), Layout(game), jax.jit(lambda b: symmetric(game, b))
    while some := list(islice(records, SHUFFLED_GAMES)):
        if not (games := [each for each in validator.replay(some) if isinstance(each, Replayed)]):
            continue
        examples = layout.examples(games, held_out_share=0)
        order = rng.permutation(len(examples.rows))
        for start in range(0, len(order), PIECE):
            rows = order[start : start + PIECE]
            batch = layout.batch([(examples, np.resize(rows, PIECE))], rng)
            planes, batch = unpack(batch._replace(symmetry=batch.symmetry * turned))
            found = {"planes": planes} | {name: getattr(batch, name) for name in TARGETS}
            yield {name: np.asarray(array)[: len(rows)] for name, array in found.items()}
