"""Where each part of a run lives in its store. docs/architecture.md has the table."""

import json
import logging
import time
from dataclasses import asdict, dataclass, replace
from typing import Any

from pydantic import TypeAdapter

from infra.errors import DamagedError, UserError
from infra.run.history import History
from infra.run.records import Ledger
from infra.run.standings import Standings
from infra.run.yardsticks import Tallies
from infra.store.envelope import seal, unseal
from infra.store.folder import Store, open_store
from infra.store.journal import Journal, Log
from infra.store.lease import LeasedStore

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Revision:
    """A run's recipe, with every setting filled in, and what the run began from."""

    number: int
    run_id: str
    sections: dict[str, dict[str, Any]]
    origin: str | None = None  # the player that became network 0
    games_from: str | None = None  # the id of the run whose games came first


_REVISION = TypeAdapter(Revision)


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
        self._revisions = self.recipes.grown_length(known) if known else self.recipes.length()
        return self._revisions - 1

    def revision(self, number: int | None = None) -> Revision:
        """Read a revision, by default the newest. The one before stands in for a damaged one."""
        number = self.newest_revision() if number is None else number
        try:
            return _REVISION.validate_json(self.recipes.read(number))
        except DamagedError as error:
            if number <= 0:
                raise
            logger.warning("Passing over a revision: %s", error)
            return replace(self.revision(number - 1), number=number)

    def add_revision(self, revision: Revision) -> None:
        self.recipes.write(revision.number, json.dumps(asdict(revision), indent=1).encode())

    def ledger(self) -> Journal[Ledger]:
        return Journal(self.games, Ledger)

    def standings(self) -> Journal[Standings]:
        return Journal(self.matches, Standings)

    def history(self) -> Journal[History]:
        return Journal(Log(self.store, "history"), History)

    def yardsticks(self) -> Journal[Tallies]:
        return Journal(Log(self.store, "yardsticks"), Tallies)

    @staticmethod
    def match_games_name(network: int, purpose: str) -> str:
        return f"match-games/{network:08d}-{purpose}"

    @staticmethod
    def network_name(number: int) -> str:
        return f"networks/{number:08d}.safetensors"

    @staticmethod
    def origin_name(run_id: str) -> str:
        return f"origin/{run_id}.safetensors"

    def networks(self, start: int = 0) -> list[int]:
        names = self.store.names("networks", self.network_name(start))
        stems = (name.split("/")[1].split(".")[0] for name in names)
        return [int(stem) for stem in stems if stem.isdecimal()]

    def newest_network(self) -> int:
        """Return -1 until the learner has published network 0."""
        if self._networks == 0:  # one listing, as old networks may have been deleted
            recent = self.networks(self.heartbeat("learner").get("network", 0))
            self._networks = 1 + max(recent or self.networks(), default=-1)
        while self.store.exists(self.network_name(self._networks)):
            self._networks += 1
        return self._networks - 1

    def beat(self, role: str, **facts: Any) -> None:
        payload = json.dumps({"time": time.time(), **facts}).encode()
        self.store.replace(f"heartbeats/{role}", seal(payload))

    def heartbeat(self, role: str) -> dict[str, Any]:
        """Return what a role last said of itself, which may be nothing."""
        try:
            return dict(json.loads(unseal(self.store.read(f"heartbeats/{role}") or b"", role)))
        except DamagedError:
            return {}
