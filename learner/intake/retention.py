"""Bounding the store: deleting old games, and candidates that never became champion."""

from infra.run.layout import Run
from infra.run.records import Ledger, from_shard
from infra.run.standings import Standings
from infra.store.journal import Journal

MOST_READS = 200  # in one sweep, of shards whose size is not known


class Retention:
    """A sweeper of what the run no longer needs."""

    def __init__(self, run: Run, journal: Journal[Ledger]) -> None:
        self._run, self._journal = run, journal
        self._games: dict[int, int] = {}  # in each shard that is known and not deleted
        self._first_shard: int | None = None
        self._first_network = 0  # those before it are deleted, or were champions

    def note(self, shard: int, games: int) -> None:
        self._games[shard] = games

    def sweep(self, kept_games: int, standings: Standings) -> None:
        """Keep at least the newest `kept_games`, and whatever a total or a match may need."""
        log = self._journal.log
        if self._first_shard is None:
            self._first_shard = min(log.numbers(), default=0)
        needed = min(
            self._oldest_holding(kept_games, self._first_shard), self._journal.summarised()
        )
        for shard in range(self._first_shard, needed):
            log.store.delete(log.name(shard))
            self._games.pop(shard, None)
            self._first_shard = shard + 1

        # The evaluator never goes back to a candidate before its last.
        champions, last = set(standings.champions), standings.last_candidate
        if self._first_network < last:
            for number in self._run.networks(self._first_network):
                if number < last and number not in champions:
                    self._run.store.delete(self._run.match_games_name(number, "gate"))
                    self._run.store.delete(self._run.network_name(number))
            self._first_network = last

    def _oldest_holding(self, games: int, first: int) -> int:
        """Return the oldest shard with one of the newest `games`, or `first` if not yet known."""
        reads = 0
        for shard in reversed(range(first, self._journal.length)):
            if shard not in self._games:
                if (reads := reads + 1) > MOST_READS:
                    break
                self.note(shard, len(from_shard(self._journal.log.read_if_kept(shard) or b"")))
            if (games := games - self._games[shard]) <= 0:
                return shard
        return first
