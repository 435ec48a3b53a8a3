"""What a run should hold and does not, as far as listings, summaries and heartbeats can tell.

Retention deletes only the oldest shards, and candidates that never became champion, and only in a
run that has been told to. Anything else that is missing has been lost.
"""

import logging
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

from infra.run.layout import Run
from infra.store.folder import numbered
from infra.store.journal import Log
from nets.file import unretained

OLD_RESULTS = "Unless an evaluator has copied them into matches/, those results are lost."
COSTS = {
    "recipes": "The previous revision is used. If there is none, a network's recipe is used.",
    "games": "Those games cannot be exported or trained on.",
    "matches": "Unless a summary holds them, their scores are lost and their promotions undone.",
    "history": "Unless a summary holds them, the charts lack those points.",
    "yardsticks": OLD_RESULTS,
    "ladder": OLD_RESULTS,
    "records": "Those games are not trained on until `imitate` is given their files again.",
    "held-out-records": "Those games are left out of the report of `imitate`.",
}
"""What it costs to lose entries of each log."""
LOST_CHECKPOINT = "Training resumes from an earlier checkpoint, or else from a network."
MOST_WARNINGS = 5

logger = logging.getLogger(__name__)


class Fault(NamedTuple):
    """Something wrong with a stored object, or with a row of them."""

    name: str  # of the first
    kind: str  # missing, damaged, doubled or outdated
    cost: str
    last: str | None = None

    def __str__(self) -> str:
        what = f"{self.name} to {self.last} are" if self.last else f"{self.name} is"
        return f"{what} {self.kind}. {self.cost}"


def gaps(run: Run, lists_games: bool = True) -> Iterator[Fault]:
    """Evidence is read before the listing that it is held against, so a live run shows no gaps."""
    learner, evaluator = run.heartbeat("learner"), run.heartbeat("evaluator")
    lengths = learner.get("entries", {}) | evaluator.get("entries", {})
    lengths["recipes"] = 1 + max(beat.get("revision", 0) for beat in (learner, evaluator))
    for folder in (each for each in COSTS if lists_games or each != "games"):
        log = Log(run.store, folder)
        length = max([lengths.get(folder, 0), *log.summaries().values()])
        rows = list(_absent(log.numbers(), length))
        if folder == "games" and rows and rows[0][0] == 0 and rows[0][1] < length - 1:
            rows = rows[1:] if run.has_retention() else rows
        for first, last in rows:
            yield Fault(log.name(first), "missing", COSTS[folder], _other(log.name, first, last))
    yield from _lost_verdicts(run)
    yield from _lost_networks(run)
    published = [each.steps for each in run.history().totals.moments[-1:] if each.network]
    if published and max(run.checkpoints(), default=0) < published[0]:
        yield Fault(run.checkpoint_name(published[0]), "missing", LOST_CHECKPOINT)


def warn_of_gaps(run: Run, lists_games: bool = True) -> None:
    """A long run has so many shards that a role which is starting does not list them."""
    found = list(gaps(run, lists_games))
    for fault in found[:MOST_WARNINGS]:
        logger.warning("In %s, %s", run.location, fault)
    if found:
        logger.warning("`kosumi verify` lists every fault, and can repair some.")


def cost_of_network(number: int, champions: list[int]) -> str:
    if number == champions[-1]:
        return "It was the champion, so the previous champion takes its place."
    return "It cannot be played. No other network will get its number."


def _lost_verdicts(run: Run) -> Iterator[Fault]:
    """The first games of a match are stored apart from its verdict, and may outlast it."""
    played, standings = numbered(run.store, "match-games/", suffix="-gate"), run.standings()
    if lost := [each for each in played if each > standings.totals.newest]:
        cost = f"The verdicts up to network {lost[-1]} are lost, and any promotions among them."
        yield Fault(run.matches.name(standings.length), "missing", cost, "the end")


def _lost_networks(run: Run) -> Iterator[Fault]:
    newest, present = run.newest_network(), run.networks()
    standings = run.standings().totals
    excused = unretained(run, standings, range(newest))
    for first, last in _absent(sorted({*present, *excused}), newest + 1):
        worst = standings.champion if first <= standings.champion <= last else first
        cost = cost_of_network(worst, standings.champions)
        cost = cost if first == last else f"Network {worst} is among them. {cost}"
        yield Fault(run.network_name(first), "missing", cost, _other(run.network_name, first, last))


def _absent(present: Iterable[int], length: int) -> Iterator[tuple[int, int]]:
    """Yield the first and the last of each row of numbers that is not there."""
    for before, after in pairwise([-1, *present, length]):
        if after - before > 1:
            yield before + 1, after - 1


def _other(name: Callable[[int], str], first: int, last: int) -> str | None:
    return name(last) if last > first else None
