"""Writing a game down as it is played."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from infra.run.records import Moves, write_moves
from infra.stubs.selfplay_pb2 import GameRecord

SMALLEST_SHARE = 1e-4  # of a policy target that is worth recording


@dataclass
class Recorder:
    """The record of a game in progress."""

    setup: str
    may_resign: bool
    moves: list[tuple[Any, ...]] = field(default_factory=list)

    def add(self, action: Any, network: int, simulations: int, value: Any, policy: Any) -> None:
        actions = np.flatnonzero(policy >= SMALLEST_SHARE).astype(np.uint16)
        made = action, network, simulations, value, len(actions)
        self.moves.append((*made, actions, policy[actions]))

    def record(self, **ending: Any) -> GameRecord:
        record = GameRecord(setup=self.setup, may_resign=self.may_resign, **ending)
        *singles, actions, shares = zip(*self.moves, strict=True)
        arrays = [*map(np.array, singles), np.concatenate(actions), np.concatenate(shares)]
        write_moves(record, Moves._make(arrays))
        return record
