"""Other people's games in a run's store, to learn from: each once, and a few held out."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice

import numpy as np

from board.game import Game
from board.records.example import Lesson
from infra.run.layout import Run
from infra.run.records import Moves, from_shard, move_count, to_shard, write_moves
from infra.store.journal import Log
from infra.stubs.selfplay_pb2 import ENDING_RESIGNATION, ENDING_UNSPECIFIED, GameRecord
from learner.intake.refusals import Refused
from learner.intake.validation import Replayed, Replayer

SHARD_GAMES = 256
TELLING_MOVES = 20  # games this long with the same moves are one, whatever komi is written


@dataclass
class Shelf:
    log: Log
    shards: list[int] = field(default_factory=list)
    games: int = 0
    positions: int = 0

    def count(self, number: int, records: Sequence[GameRecord]) -> None:
        self.shards.append(number)
        self.games += len(records)
        self.positions += sum(map(move_count, records))


class Library:
    """Only a 64-bit digest of each game stays in memory."""

    def __init__(self, run: Run, game: Game, held_out_share: float) -> None:
        self._game, self._held_out_share = game, held_out_share
        self._replayer = Replayer(game, strict=False)
        self.training = Shelf(Log(run.store, "records"))
        self.held_out = Shelf(Log(run.store, "held-out-records"))
        self._digests: set[int] = set()
        for shelf in (self.training, self.held_out):
            for number in shelf.log.numbers():
                shelf.count(number, records := from_shard(shelf.log.read_if_kept(number) or b""))
                self._digests.update(record.actor for record in records)

    def add(self, lessons: Iterable[tuple[str, Lesson]]) -> Iterator[tuple[str, str, str]]:
        """Store the games that are new. Yield the place of each other one, the reason, and more."""
        lessons, judge = iter(lessons), Replayer(self._game, strict=False, packs=False)
        while some := list(islice(lessons, SHARD_GAMES)):
            fresh = []
            for place, lesson in some:
                if (record := self._record(lesson)).actor in self._digests:
                    yield place, "duplicate", ""
                else:
                    self._digests.add(record.actor)
                    fresh.append((place, record))
            sound: tuple[list[GameRecord], ...] = [], []
            verdicts = judge.replay([record for _, record in fresh])
            for (place, record), verdict in zip(fresh, verdicts, strict=True):
                if isinstance(verdict, Refused):
                    yield place, "against Kosumi's rules", verdict.reason
                else:
                    sound[record.actor / 2**64 < self._held_out_share].append(record)
            for shelf, records in zip((self.training, self.held_out), sound, strict=True):
                if records:
                    number = max(shelf.shards, default=-1) + 1
                    shelf.log.write(number, to_shard(records))
                    shelf.count(number, records)

    def replayed(self, shelf: Shelf, shards: Iterable[int]) -> Iterator[list[Replayed]]:
        for payload in shelf.log.readable(shards):
            verdicts = self._replayer.replay(from_shard(payload))
            yield [each for each in verdicts if isinstance(each, Replayed)]

    def _record(self, lesson: Lesson) -> GameRecord:
        """The move made is the whole policy target. No ending is trusted to give a score."""
        actions = np.array(lesson.actions, np.uint16)
        record = GameRecord(
            actor=self._digest(lesson.setup, actions),
            rules=lesson.rules,
            setup=lesson.setup,
            ending=ENDING_UNSPECIFIED if lesson.outcome is None else ENDING_RESIGNATION,
            outcome=lesson.outcome or 0,
        )
        ones, zeros = np.ones_like(actions), np.zeros_like(actions)
        values = record.outcome * (-1) ** (lesson.first_player + np.arange(len(actions)))
        write_moves(record, Moves(actions, zeros, zeros, values, ones, actions, ones))
        return record

    def _digest(self, setup: str, actions: np.ndarray) -> int:
        """A game that has been turned or mirrored is the same game."""
        moves = min(each.tobytes() for each in self._game.symmetries.actions[:, actions])
        text = moves + setup.encode() * (len(actions) < TELLING_MOVES)
        return int.from_bytes(hashlib.blake2b(text, digest_size=8).digest())
