"""A run's stored games as the arrays that training reads."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache, partial
from itertools import islice

import jax
import numpy as np

from board.game import Game
from board.registry import GameSettings, game_for, under
from infra.run.layout import Run
from infra.run.records import from_shard
from infra.stubs.selfplay_pb2 import GameRecord
from kosumi.runs.gaps import warn_of_gaps
from learner.intake.validation import Replayed, Validator
from learner.training.losses import symmetric
from learner.window.examples import Layout

SHUFFLED_GAMES = 512  # at a time
PIECE = 256  # positions in each call of the compiled program
TARGETS = "policy", "outcome", "later_value", "score", "ownership", "scored"

Arrays = dict[str, np.ndarray]


def stored_games(run: Run) -> Iterator[GameRecord]:
    """Yield them oldest first. A shard that is damaged or missing is named in a warning."""
    warn_of_gaps(run)
    for payload in run.games.readable(run.games.numbers()):
        yield from from_shard(payload)


def batches(
    settings: GameSettings, records: Iterator[GameRecord], size: int, seed: int | None, turned: bool
) -> Iterator[Arrays]:
    """Yield each position that teaches, once. A batch is of one board, whose last may be short."""
    waiting = defaultdict[str, list[Arrays]](list)
    for board, piece in _pieces(settings, records, np.random.default_rng(seed), turned):
        waiting[board].append(piece)
        while sum(len(each["planes"]) for each in waiting[board]) >= size:
            joined = _joined(waiting[board])
            yield {name: array[:size] for name, array in joined.items()}
            waiting[board] = [{name: array[size:] for name, array in joined.items()}]
    yield from (rest for rest in map(_joined, waiting.values()) if len(rest["planes"]))


def _joined(pieces: list[Arrays]) -> Arrays:
    return {name: np.concatenate([each[name] for each in pieces]) for name in pieces[0]}


def _pieces(
    settings: GameSettings, records: Iterator[GameRecord], rng: np.random.Generator, turned: bool
) -> Iterator[tuple[str, Arrays]]:
    readers = cache(lambda rules: _Reader(game_for(under(settings, rules))))
    while some := list(islice(records, SHUFFLED_GAMES)):
        for rules in dict.fromkeys(record.rules for record in some):
            own = [record for record in some if record.rules == rules]
            yield from ((rules, piece) for piece in readers(rules).pieces(own, rng, turned))


class _Reader:
    """The compiled programs that turn one board's records into arrays."""

    def __init__(self, game: Game) -> None:
        self._validator, self._layout = Validator(game), Layout(game)
        self._unpack = jax.jit(partial(symmetric, game))

    def pieces(
        self, records: list[GameRecord], rng: np.random.Generator, turned: bool
    ) -> Iterator[Arrays]:
        games = [each for each in self._validator.replay(records) if isinstance(each, Replayed)]
        if not games:
            return
        examples = self._layout.examples(games, held_out_share=0)
        order = rng.permutation(len(examples.rows))
        for start in range(0, len(order), PIECE):
            rows = order[start : start + PIECE]
            batch = self._layout.batch([(examples, np.resize(rows, PIECE))], rng)
            planes, batch = self._unpack(batch._replace(symmetry=batch.symmetry * turned))
            found = {"planes": planes} | {name: getattr(batch, name) for name in TARGETS}
            yield {name: np.asarray(array)[: len(rows)] for name, array in found.items()}
