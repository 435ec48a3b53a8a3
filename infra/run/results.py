"""Games between a run's champions and players from outside it: rungs, and yardsticks."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from infra.store.folder import Store
from infra.store.journal import Log


@dataclass(frozen=True)
class Result:
    """A champion's score against one opponent. A yardstick is an opponent with no known Elo."""

    network: int
    opponent: str
    points: float
    games: int
    board: str | None = None  # its rules, if they are known
    simulations: int | None = None  # the champion's, if they are known
    ladder: str | None = None
    elo: float | None = None  # the rung's at the time, so that this can be read without the ladder
    player: str | None = None  # the yardstick's
    trouble: str | None = None  # why the last game against it could not be played


def with_result(totals: list[Result], new: Result) -> list[Result]:
    """Add a score to any earlier one of the same two players, and put the sum last."""

    def pairing(result: Result) -> Result:
        return replace(result, points=0, games=0, trouble=None)

    earlier = (each for each in totals if each.network == new.network)
    if same := next((each for each in earlier if pairing(each) == pairing(new)), None):
        new = replace(new, points=same.points + new.points, games=same.games + new.games)
    return [*(each for each in totals if each is not same), new]


def results_of_old_logs(store: Store) -> list[Result]:
    """Read the two logs in which older runs have these results.

    The next evaluator copies them into the log of matches, and they are not read after that.
    """

    def entries(folder: str) -> Iterator[dict[str, Any]]:
        log = Log(store, folder)
        return map(json.loads, log.readable(log.numbers()))

    totals: list[Result] = []
    for entry in entries("ladder"):
        board = entry["ladder"] if entry["ladder"] in ("go-9x9", "go-19x19") else None
        totals = with_result(totals, Result(opponent=entry.pop("rung"), board=board, **entry))
    for entry in entries("yardsticks"):
        games = 0 if entry["trouble"] else 1
        totals = with_result(totals, Result(opponent=entry.pop("name"), games=games, **entry))
    return totals
