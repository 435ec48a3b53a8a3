"""Writing a game down as it is played."""

from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import numpy as np
from jaxtyping import Float

from infra.run.records import Moves, write_moves
from infra.stubs.selfplay_pb2 import GameRecord

SMALLEST_SHARE = 1e-4  # of a policy target that is worth recording
MOST_DROPPED = 0.04  # of a target in all, which the learner still takes for a whole one


Target = tuple[np.ndarray, np.ndarray]
"""The actions that a policy target gives a share to, and their shares."""


def targets_of(policies: Float[Any, "... actions"]) -> list[Target]:
    """Thin out many at once, as calls to NumPy for each move would slow a small network."""
    rows, least = policies.reshape(-1, policies.shape[-1]), np.float32(SMALLEST_SHARE)
    if rows.shape[1] * SMALLEST_SHARE > MOST_DROPPED:
        moves = np.count_nonzero(rows, axis=1, keepdims=True).clip(1)
        least = np.minimum(least, MOST_DROPPED / moves)
    is_kept = rows >= least
    places, ends = np.flatnonzero(is_kept), is_kept.sum(axis=1).cumsum().tolist()
    actions, shares = (places % policies.shape[-1]).astype(np.uint16), policies.ravel()[places]
    return [(actions[start:end], shares[start:end]) for start, end in pairwise([0, *ends])]


@dataclass
class Recorder:
    """The record of a game in progress."""

    setup: str
    may_resign: bool
    moves: list[tuple[Any, ...]] = field(default_factory=list)
    win_values: list[float] = field(default_factory=list)

    def add(
        self,
        action: Any,
        network: int,
        simulations: int,
        value: Any,
        target: Target,
        win: Any = None,
    ) -> None:
        """`win` is the value without the margin's share, if it has one."""
        self.win_values.append(value if win is None else win)
        self.moves.append((action, network, simulations, value, len(target[0]), *target))

    def record(self, **ending: Any) -> GameRecord:
        record = GameRecord(setup=self.setup, may_resign=self.may_resign, **ending)
        *singles, actions, shares = zip(*self.moves, strict=True)
        arrays = [*map(np.array, singles), np.concatenate(actions), np.concatenate(shares)]
        write_moves(record, Moves._make(arrays))
        if (wins := np.array(self.win_values, "<f2").tobytes()) != record.root_values:
            record.win_values = wins
        return record
