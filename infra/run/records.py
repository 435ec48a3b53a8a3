"""Games as they travel and rest, and the count of those that a run holds."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Int

from infra.stubs.selfplay_pb2 import GameRecord, Shard

MOST_MARKS = 65_536  # four times the streams that a learner admits


class Moves(NamedTuple):
    """The arrays of a `GameRecord`."""

    actions: Int[np.ndarray, " moves"]
    networks: Int[np.ndarray, " moves"]
    simulations: Int[np.ndarray, " moves"]
    root_values: Float[np.ndarray, " moves"]
    policy_sizes: Int[np.ndarray, " moves"]
    policy_actions: Int[np.ndarray, " entries"]
    policy_shares: Float[np.ndarray, " entries"]


WIRE_TYPES = dict(
    zip(Moves._fields, ("<u2", "<u4", "<u4", "<f2", "<u2", "<u2", "<f2"), strict=True)
)


def write_moves(record: GameRecord, moves: Moves) -> None:
    for name, array in moves._asdict().items():
        setattr(record, name, np.asarray(array, WIRE_TYPES[name]).tobytes())


def read_moves(record: GameRecord) -> Moves:
    """Raises ValueError if an array ends in the middle of a number."""
    return Moves._make(np.frombuffer(getattr(record, n), kind) for n, kind in WIRE_TYPES.items())


def win_rates(record: GameRecord) -> Float[np.ndarray, " moves"]:
    """Give the mover's chances at each move, as the search saw them."""
    return (1 + np.frombuffer(record.win_values or record.root_values, "<f2").astype(float)) / 2


def move_count(record: GameRecord) -> int:
    return len(record.actions) // np.dtype(WIRE_TYPES["actions"]).itemsize


def last_network(record: GameRecord) -> int | None:
    size = np.dtype(WIRE_TYPES["networks"]).itemsize
    return int.from_bytes(last, "little") if len(last := record.networks[-size:]) == size else None


def to_shard(records: Iterable[GameRecord]) -> bytes:
    # Messages that are joined are merged. This is several times faster than building a large one.
    return b"".join(Shard(games=[record]).SerializeToString() for record in records)


def from_shard(payload: bytes) -> list[GameRecord]:
    return list(Shard.FromString(payload).games)


@dataclass
class Ledger:
    """The totals of a run's log of games."""

    games: int = 0
    positions: int = 0
    marks: dict[int, int] = field(default_factory=dict)
    """Each actor's last sequence number. The actor that has been silent longest comes first."""

    @property
    def count(self) -> int:
        return self.games

    def add(self, payload: bytes) -> None:
        self.add_games(from_shard(payload))

    def add_games(self, records: Iterable[GameRecord]) -> None:
        for record in records:
            self.games += 1
            self.positions += move_count(record)
            self.marks.pop(record.actor, None)
            self.marks[record.actor] = record.sequence
        for actor in list(islice(self.marks, max(0, len(self.marks) - MOST_MARKS))):
            del self.marks[actor]

    def unseen(self, records: Iterable[GameRecord]) -> list[GameRecord]:
        """Leave out games that are stored already, or that occur twice."""
        marks: dict[int, int] = {}
        fresh = []
        for record in records:
            if record.sequence > marks.get(record.actor, self.marks.get(record.actor, 0)):
                marks[record.actor] = record.sequence
                fresh.append(record)
        return fresh
