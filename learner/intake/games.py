"""Taking games in: validate them, store them, and only then add them to the window."""

import logging
import threading
from collections.abc import Iterator, Sequence, Sized
from concurrent.futures import ThreadPoolExecutor

from board.registry import GameSettings, game_for
from infra.recipe.learner import LearnerSettings
from infra.run.layout import Run
from infra.run.records import from_shard, last_network, to_shard
from infra.stubs.selfplay_pb2 import GameRecord
from learner.intake.refusals import Refused
from learner.intake.resignation import Resignation
from learner.intake.retention import Retention
from learner.intake.workers import Validated, ValidationWorkers
from learner.window.buffer import Window
from learner.window.examples import Layout

RELOAD_GAMES = 256  # at a time
PARALLEL_READS = 8

logger = logging.getLogger(__name__)


class Intake:
    """The path from a game's arrival to the window. One thread may `take` during the `reload`."""

    def __init__(
        self, run: Run, boards: Sequence[GameSettings], settings: LearnerSettings, steps: int = 0
    ) -> None:
        """The network's `steps` may be from an earlier run, and its window then goes on growing."""
        self.settings = settings
        self.window = Window(*map(game_for, boards))
        self.resign_below: float | None = None
        self.oldest_network = 0  # a game that ended under an older one is stale
        self.outcomes = [0, 0, 0]  # of the games taken: player 0's wins, draws and losses
        self._journal = run.ledger()
        self._journal.take_over()
        self.ledger = self._journal.totals
        trained_on = int(steps * settings.batch_size / settings.samples_per_position)
        self.earlier_positions = max(0, trained_on - self.ledger.positions)
        self.retention = Retention(run, self._journal)
        self._earlier_shards = self._journal.length
        self.validators = ValidationWorkers(boards)
        self._resignation = Resignation()

    @property
    def false_resignations(self) -> float | None:
        threshold = self.resign_below
        return None if threshold is None else self._resignation.false_share(threshold)

    @property
    def shards(self) -> int:
        return self._journal.length

    def admit_only(self, boards: Sequence[GameSettings]) -> None:
        """Take games of these boards from now on, and train on no others."""
        if [board.sizes.rules for board in boards] != list(self.window.layouts):
            self.window.layouts = {game.rules: Layout(game) for game in map(game_for, boards)}
            self.validators.boards = boards

    def reload(self, stop: threading.Event | None = None) -> None:
        """Fill the window from the shards that were there before, newest first, until full."""
        for records in self._earlier_games():
            if stop and stop.is_set():
                return
            records = [each for each in records if each.rules in self.window.layouts]
            validated = self.validators.validate_here(records, self.settings.held_out_share)
            for record, reason, _ in _refused(records, [validated]):
                logger.warning(
                    "Skipping stored game %016x-%d: %s.", record.actor, record.sequence, reason
                )
            if not self._admit(validated, older=True):
                return

    def take(self, records: Sequence[GameRecord]) -> list[Refused]:
        """When this returns, each record is durable, exactly once, or else is refused."""
        oldest, recent, stale = self.oldest_network, [], []
        for record in self.ledger.unseen(records):
            if (network := last_network(record)) is not None and network < oldest:
                reason = f"it ended under network {network}, and the oldest allowed is {oldest}"
                stale.append(Refused(record, reason, "stale"))
            else:
                recent.append(record)
        runs = self.validators.validate(recent, self.settings.held_out_share)
        faulty = {place for validated in runs for place in validated.faults}
        if games := [record for place, record in enumerate(recent) if place not in faulty]:
            shard = self._journal.length
            self._journal.append(to_shard(games))
            self._note(shard, games)
            for record in games:
                self.outcomes[1 - record.outcome] += 1
            for validated in runs:
                self._admit(validated, older=False)
        return stale + _refused(recent, runs)

    def _earlier_games(self) -> Iterator[list[GameRecord]]:
        """Yield runs of games, the newest run first, each in the order in which it was stored."""
        log, waiting = self._journal.log, list[GameRecord]()
        with ThreadPoolExecutor(PARALLEL_READS) as readers:
            left: Sequence[int] = range(self._earlier_shards)
            while left:
                numbers, left = left[: -PARALLEL_READS - 1 : -1], left[:-PARALLEL_READS]
                payloads = list(readers.map(log.read_if_kept, numbers))
                if None in payloads:  # by retention, or not. Only a listing tells what is left.
                    left = [each for each in log.numbers() if each < numbers[-1]]
                for number, payload in zip(numbers, payloads, strict=True):
                    records = from_shard(payload or b"")
                    self._note(number, records)
                    waiting = records + waiting
                    while len(waiting) >= RELOAD_GAMES:
                        yield waiting[-RELOAD_GAMES:]
                        del waiting[-RELOAD_GAMES:]
        yield waiting

    def _note(self, shard: int, games: Sized) -> None:
        if self.settings.retained_games:
            self.retention.note(shard, len(games))

    def _admit(self, validated: Validated, older: bool) -> bool:
        """Return whether the window had room."""
        self._resignation.add(validated.cases, older)
        self.resign_below = self._resignation.threshold(self.settings.false_resignations)
        terms = self.settings, self.earlier_positions + self.ledger.positions, older
        fitted = [self.window.put(examples, *terms) for examples in validated.examples]
        return all(fitted)


def _refused(records: Sequence[GameRecord], runs: Sequence[Validated]) -> list[Refused]:
    return [Refused(records[place], *fault) for run in runs for place, fault in run.faults.items()]
