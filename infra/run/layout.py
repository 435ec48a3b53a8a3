"""Where each part of a run lives in its store. docs/architecture.md has the table."""

import contextlib
import hashlib
import json
import logging
import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from infra.errors import DamagedError, UserError
from infra.recipe.recipe import Recipe
from infra.run.history import History, Moment
from infra.run.records import Ledger
from infra.run.revision import Revision
from infra.run.standings import Standings
from infra.store.envelope import seal, unseal, unseal_arrays
from infra.store.folder import Store, numbered, open_store
from infra.store.journal import Journal, Log
from infra.store.lease import LeasedStore

CHECKPOINTS = "checkpoints"
ARRAYS = ".safetensors"
MOST_CLOCK_ERROR_SECONDS = 300  # between two machines

logger = logging.getLogger(__name__)


class Run:
    """A run in a store: its logs, networks and heartbeats."""

    def __init__(self, location: str, store: Store | None = None) -> None:
        self.location = location
        self.store = store or open_store(location)
        self.recipes = Log(self.store, "recipes")
        self.games = Log(self.store, "games")
        self.matches = Log(self.store, "matches")
        self._networks = 0
        self._revisions = 0
        self._passed_over: set[int] = set()  # revisions

    @classmethod
    def existing(cls, location: str) -> "Run":
        return cls(location).checked()

    def checked(self) -> "Run":
        if not self.exists():
            raise UserError(
                f"There is no run at {self.location}. `kosumi train` or `learner` starts one."
            )
        return self

    def leased(self, role: str) -> "Run":
        """Take this role over from whoever has it, and return the run as its holder writes it."""
        return Run(self.location, LeasedStore(self.store, role))

    def exists(self) -> bool:
        return self.newest_revision() >= 0

    def newest_revision(self) -> int:
        known = self._revisions
        if known:
            self._revisions = self.recipes.grown_length(known)
        else:  # a run that has lost its recipes is still a run
            self._revisions = self.recipes.length() or int(bool(self.networks()))
        return self._revisions - 1

    def revision(self, number: int | None = None) -> Revision:
        """Read a revision, by default the newest. The one before stands in for a damaged one."""
        number = self.newest_revision() if number is None else number
        try:
            return Revision.of(self.recipes.read(number))
        except DamagedError as error:
            stand_in = self.revision(number - 1) if number > 0 else self.recovered_revision()
            if stand_in is None:
                raise
            if number not in self._passed_over:
                self._passed_over.add(number)
                source = "The previous revision" if number else "The recipe in its first network"
                logger.warning("%s %s is used instead.", error, source)
            return replace(stand_in, number=number)

    def recovered_revision(self) -> Revision | None:
        """Rebuild revision 0 from the oldest intact network. All processes find the same id."""
        for name in map(self.network_name, self.networks()):
            with contextlib.suppress(DamagedError):
                data = self.store.read(name) or b""
                _, metadata = unseal_arrays("network", data, name)
                run_id = hashlib.sha256(data).hexdigest()[:32]
                return Revision(0, run_id, Recipe.read(metadata["recipe"]))
        return None

    def has_retention(self) -> bool:
        """Say whether it has ever been told to delete old games and candidates."""
        return self.fewest_retained_games() > 0

    def fewest_retained_games(self) -> int:
        revisions = map(self.revision, range(self.newest_revision() + 1))
        limits = (each.recipe.learner.retained_games for each in revisions)
        return min(filter(None, limits), default=0)

    def add_revision(self, revision: Revision) -> None:
        self.recipes.write(revision.number, revision.payload())

    def ledger(self) -> Journal[Ledger]:
        return Journal(self.games, Ledger)

    def standings(self) -> Journal[Standings]:
        return Journal(self.matches, Standings)

    def history(self) -> Journal[History]:
        return Journal(Log(self.store, "history"), History)

    def journals(self) -> list[Journal[Any]]:
        return [self.ledger(), self.standings(), self.history()]

    @staticmethod
    def match_games_name(network: int, purpose: str) -> str:
        return f"match-games/{network:08d}-{purpose}"

    @staticmethod
    def network_name(number: int) -> str:
        return f"networks/{number:08d}{ARRAYS}"

    @staticmethod
    def ending_name(revision: int) -> str:
        return f"endings/{revision:08d}"

    @staticmethod
    def origin_name(run_id: str) -> str:
        return f"origin/{run_id}{ARRAYS}"

    @staticmethod
    def checkpoint_name(step: int, folder: str = CHECKPOINTS) -> str:
        return f"{folder}/{step:012d}{ARRAYS}"

    def checkpoints(self, folder: str = CHECKPOINTS) -> list[int]:
        return numbered(self.store, f"{folder}/", 12, ARRAYS)

    def networks(self, start: int = 0) -> list[int]:
        return numbered(self.store, "networks/", 8, ARRAYS, start)

    def newest_network(self) -> int:
        """Give the highest number that has been used, even if its file is gone. At first, -1."""
        if self._networks == 0:
            noted = [moment.network for moment in self.history().totals.moments[-1:]]
            noted += self.heartbeat("learner").get("network", -1), self.standings().totals.newest
            known = max(noted) or -1  # network 0 is spoken of before it exists
            self._networks = 1 + max([known, *self.networks(max(known, 0))])
        while self.store.exists(self.network_name(self._networks)):
            self._networks += 1
        return self._networks - 1

    def training_seconds(self, moments: Sequence[Moment]) -> float:
        """Say how long its learners have run. `moments` are its history, which may be behind."""
        noted = moments[-1].seconds if moments else 0.0
        return max(noted, float(self.heartbeat("clock").get("seconds", 0)))

    def beat(self, role: str, **fields: Any) -> None:
        payload = json.dumps({"time": time.time(), **fields}).encode()
        self.store.replace(f"heartbeats/{role}", seal(payload))

    def heartbeat(self, role: str) -> dict[str, Any]:
        """Return what a role last said of itself, which may be nothing."""
        try:
            beat = dict(json.loads(unseal(self.store.read(f"heartbeats/{role}") or b"", role)))
        except DamagedError:
            return {}
        is_postdated = beat["time"] > time.time() + MOST_CLOCK_ERROR_SECONDS
        return beat | {"stopped": True} if is_postdated else beat  # it says nothing of now
