"""`kosumi verify`: read everything that a run holds, and say what is wrong and what that costs."""

import re
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any

from infra.errors import DamagedError
from infra.run.layout import ARRAYS, Run
from infra.run.records import Ledger, from_shard, last_network
from infra.store.envelope import unseal, unseal_arrays
from infra.store.journal import SUMMARIES, Journal
from infra.text import counted, printable
from kosumi.runs.gaps import COSTS, LOST_CHECKPOINT, Fault, cost_of_network, gaps
from nets.file import unretained

PARALLEL_READS = 8
NUMBER, STEP = "[0-9]{8}", f"[0-9]{{12}}{ARRAYS}"
LEASE = NUMBER, "That costs nothing."
FOLDERS = {
    **{folder: (NUMBER, cost) for folder, cost in COSTS.items()},
    "networks": (NUMBER + ARRAYS, ""),
    "origin": (f"[0-9a-f]{{32}}{ARRAYS}", "That costs nothing once network 0 is stored."),
    "checkpoints": (STEP, LOST_CHECKPOINT),
    "imitation": (STEP, LOST_CHECKPOINT),
    "match-games": (f"{NUMBER}-(gate|rating)", "The dashboard cannot show those games."),
    SUMMARIES: (f"({'|'.join(COSTS)})(-{NUMBER})?", "An older summary or the whole log is used."),
    "learner-leases": LEASE,
    "evaluator-leases": LEASE,
    "endings": (NUMBER, "The next learner finds again that the run has ended."),
    "heartbeats": ("learner|evaluator|start|clock", "That role's last state is not shown."),
}
"""What the objects in each are called, and what damage to one costs."""
ARRAY_KINDS = {"networks": "network", "origin": "network"} | dict.fromkeys(
    ("checkpoints", "imitation"), "checkpoint"
)
OUTDATED = "It was made while entries were missing, so the run's totals leave those out."


@dataclass
class Findings:
    """What a reading of a whole run has found."""

    faults: list[Fault] = field(default_factory=list)
    strays: list[str] = field(default_factory=list)  # which are no fault
    objects: int = 0
    size: int = 0  # in bytes
    games: int = 0  # that are intact
    games_lost: int = 0
    games_retired: int = 0  # by retention
    networks_retired: int = 0
    players: set[int] = field(default_factory=set)  # the networks that ended its games

    def to_json(self) -> dict[str, Any]:
        counts = {key: each for key, each in vars(self).items() if isinstance(each, int)}
        return counts | {"faults": [each._asdict() for each in self.faults], "strays": self.strays}

    def summary(self) -> str:
        read = f"{counted(self.objects, 'object')} of {self.size / 1e6:,.1f} MB in all"
        lines = [*map(str, self.faults), f"Read {read}, with {counted(self.games, 'intact game')}."]
        if self.games_lost:
            lines.append(f"Lost: {counted(self.games_lost, 'game')}.")
        if self.games_retired or self.networks_retired:
            games, candidates = self.games_retired, counted(self.networks_retired, "candidate")
            lines.append(f"Retention has deleted {counted(games, 'game')} and {candidates}.")
        if self.strays:
            lines.append(
                f"Ignored: {counted(len(self.strays), 'stray')}, such as {self.strays[0]}."
            )
        lines.append(f"Found {counted(len(self.faults), 'fault')}." if self.faults else "No fault.")
        return "\n".join(map(printable, lines))


class Recount:
    """A log's totals, added up again from the entries that are there now."""

    def __init__(self, journal: Journal[Any]) -> None:
        self._journal, self._totals = journal, type(journal.totals)()

    def add(self, number: int, payload: bytes) -> None:
        if number < self._journal.length:  # a live run has written more since
            self._totals.add(payload)

    def faults(self) -> list[Fault]:
        """A summary may know more than the entries, if some are lost, but never less."""
        if self._totals.count <= self._journal.totals.count:
            return []
        return [Fault(name, "outdated", OUTDATED) for name in self._journal.log.summaries()]


def verify(run: Run, tell: Callable[[int, int], None] = lambda done, total: None) -> Findings:
    found, seen = Findings(list(gaps(run))), Ledger()
    journals = {journal.log.folder: journal for journal in run.journals()}
    standings, moments = journals["matches"].totals, journals["history"].totals.moments
    expected = max([journals["games"].totals.games, *(each.games for each in moments[-1:])])
    recounts = {folder: Recount(journal) for folder, journal in journals.items()}
    names: list[str] = []
    for folder, (pattern, _) in FOLDERS.items():
        for name in run.store.names(folder):
            (names if re.fullmatch(f"{folder}/({pattern})", name) else found.strays).append(name)
    for done, (name, data) in enumerate(_read(run, names), start=1):
        tell(done, len(names))
        if data is None:  # a live run has no more need of it
            continue
        found.objects, found.size = found.objects + 1, found.size + len(data)
        folder, _, stem = name.partition("/")
        try:
            if folder in ARRAY_KINDS:
                unseal_arrays(ARRAY_KINDS[folder], data, name)
            elif payload := unseal(data, name):
                if folder in recounts:
                    recounts[folder].add(int(stem), payload)
                if folder == "games":
                    _count_games(name, payload, seen, found)
        except DamagedError:
            cost = FOLDERS[folder][1] or cost_of_network(int(stem[:8]), standings.champions)
            found.faults.append(Fault(name, "damaged", cost))
    for recount in recounts.values():
        found.faults += recount.faults()
    _account_for_games(run, expected, found)
    retired = unretained(run, standings, range(run.newest_network())) - {*run.networks()}
    found.networks_retired = len(retired)
    return found


def _read(run: Run, names: list[str]) -> Iterator[tuple[str, bytes | None]]:
    with ThreadPoolExecutor(PARALLEL_READS) as readers:
        for start in range(0, len(names), PARALLEL_READS):
            some = names[start : start + PARALLEL_READS]
            yield from zip(some, readers.map(run.store.read, some), strict=True)


def _count_games(name: str, payload: bytes, seen: Ledger, found: Findings) -> None:
    records = from_shard(payload)
    if doubled := len(records) - len(fresh := seen.unseen(records)):
        found.faults.append(
            Fault(name, "doubled", f"{counted(doubled, 'game')} in it came before.")
        )
    seen.add_games(fresh)
    found.games += len(fresh)
    found.players.update(filter(None, map(last_network, fresh)))


def _account_for_games(run: Run, expected: int, found: Findings) -> None:
    """Only totals are kept, so where retention and damage meet, their shares cannot be told."""
    absent = max(0, expected - found.games)
    is_explained = any(fault.name.startswith("games/") for fault in found.faults)
    if not (run.has_retention() and not run.store.exists(run.games.name(0))):
        found.games_lost = absent
    elif not is_explained:
        kept = run.fewest_retained_games()
        found.games_lost = min(absent, max(0, kept - found.games))
        found.games_retired = absent - found.games_lost
    if found.games_lost and not is_explained:
        found.faults.append(Fault("games/", "missing some shards", COSTS["games"]))
