"""Other people's games in a run's store, to learn from: each once, and a few held out."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice

import numpy as np

from board.game import Game
from board.records.example import Example
from infra.run.layout import Run
from infra.run.records import Moves, from_shard, move_count, to_shard, write_moves
from infra.store.journal import Log
from infra.stubs.selfplay_pb2 import ENDING_RESIGNATION, ENDING_UNSPECIFIED, GameRecord
from learner.intake.refusals import Refused
from learner.intake.validation import Replayed, Validator

SHARD_GAMES = 256
TELLING_MOVES = 20  # games this long with the same moves are one, whatever komi is written


@dataclass
class Split:
    """The games to train on, or those held out."""

    log: Log
    shards: list[int] = field(default_factory=list)
    games: int = 0
    positions: int = 0

    def count(self, number: int, records: Sequence[GameRecord]) -> None:
        self.shards.append(number)
        self.games += len(records)
        self.positions += sum(map(move_count, records))


class Dataset:
    """A run's records. Only a 64-bit digest of each game stays in memory."""

    def __init__(self, run: Run, game: Game, held_out_share: float) -> None:
        self._game, self._held_out_share = game, held_out_share
        self._validator = Validator(game, strict=False)
        self.training = Split(Log(run.store, "records"))
        self.held_out = Split(Log(run.store, "held-out-records"))
        self._digests: set[int] = set()
        for split in (self.training, self.held_out):
            for number in split.log.numbers():
                split.count(number, records := from_shard(split.log.read_if_kept(number) or b""))
                self._digests.update(record.actor for record in records)

    def add(self, examples: Iterable[tuple[str, Example]]) -> Iterator[tuple[str, str, str]]:
        """Store the games that are new. Yield the place of each other one, the reason, and more."""
        examples, judge = iter(examples), Validator(self._game, strict=False, packs=False)
        while some := list(islice(examples, SHARD_GAMES)):
            fresh = []
            for place, example in some:
                if (record := self._record(example)).actor in self._digests:
                    yield place, "duplicate", ""
                else:
                    self._digests.add(record.actor)
                    fresh.append((place, record))
            legal: tuple[list[GameRecord], ...] = [], []
            replays = judge.replay([record for _, record in fresh])
            for (place, record), replay_of in zip(fresh, replays, strict=True):
                if isinstance(replay_of, Refused):
                    yield place, "against Kosumi's rules", replay_of.reason
                else:
                    legal[record.actor / 2**64 < self._held_out_share].append(record)
            for split, records in zip((self.training, self.held_out), legal, strict=True):
                if records:
                    number = max(split.shards, default=-1) + 1
                    split.log.write(number, to_shard(records))
                    split.count(number, records)

    def replayed(self, split: Split, shards: Iterable[int]) -> Iterator[list[Replayed]]:
        for payload in split.log.readable(shards):
            replays = self._validator.replay(from_shard(payload))
            yield [each for each in replays if isinstance(each, Replayed)]

    def _record(self, example: Example) -> GameRecord:
        """The move made is the whole policy target. No ending is trusted to give a score."""
        actions = np.array(example.actions, np.uint16)
        record = GameRecord(
            actor=self._digest(example.setup, actions),
            rules=example.rules,
            setup=example.setup,
            ending=ENDING_UNSPECIFIED if example.outcome is None else ENDING_RESIGNATION,
            outcome=example.outcome or 0,
        )
        ones, zeros = np.ones_like(actions), np.zeros_like(actions)
        values = record.outcome * (-1) ** (example.first_player + np.arange(len(actions)))
        write_moves(record, Moves(actions, zeros, zeros, values, ones, actions, ones))
        return record

    def _digest(self, setup: str, actions: np.ndarray) -> int:
        """A game that has been turned or mirrored is the same game."""
        moves = min(each.tobytes() for each in self._game.symmetries.actions[:, actions])
        text = moves + setup.encode() if len(actions) < TELLING_MOVES else moves
        return int.from_bytes(hashlib.blake2b(text, digest_size=8).digest())
