"""The networks that the page can choose among, and taking turns at the one compiled search."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

from fastapi import HTTPException

from board.go.settings import GoSettings
from infra.errors import UserError
from infra.run.sections import read_game
from nets.file import NetworkFile
from players.names import network_named, run_named

WAIT_SECONDS = 60  # for a turn, which may be behind a compilation
MOST_WAITING = 8
USUAL_SIMULATIONS = 400


class Turns:
    """One request thinks at a time, and only a few may wait."""

    def __init__(self) -> None:
        self._turn, self._seats = threading.Lock(), threading.Semaphore(MOST_WAITING)

    @contextmanager
    def taken(self) -> Iterator[None]:
        with _held(self._seats, 0), _held(self._turn, WAIT_SECONDS):
            yield


class Opponents:
    def __init__(self, player: str) -> None:
        self.name, self._first = player, network_named(player)
        self.game = read_game(self._first.sections)
        found = run_named(player)
        self._run, self._asked_for = found[0] if found else None, found and found[1]
        self._turns = Turns()
        self._analysts: dict[tuple[Any, ...], Any] = {}  # one for each architecture
        self._in_use: NetworkFile | None = None
        self._network = lru_cache(maxsize=4)(self._read)

    def choices(self) -> dict[str, Any]:
        """Look again each time, as a live run has new ones."""
        if self._run is None:
            return {"networks": [], "champions": [], "network": None}
        champions = self._run.standings().totals.champions
        chosen = champions[-1] if self._asked_for is None else self._asked_for
        return {"networks": self._run.networks(), "champions": champions, "network": chosen}

    @contextmanager
    def analyst(self, number: int | None) -> Iterator[Any]:
        """Lend the analyst of this game, with these weights in it."""
        network = self._network(number)
        with self._turns.taken():
            if (kind := tuple(network.sections["network"].values())) not in self._analysts:
                self._analysts[kind] = self._new_analyst(network)
            elif network is not self._in_use:
                self._analysts[kind].use(network)
            self._in_use = network
            yield self._analysts[kind]

    def compile(self) -> None:
        with self.analyst(None):
            pass

    def _new_analyst(self, network: NetworkFile) -> Any:
        if isinstance(self.game, GoSettings):
            from players.go.analyst import Analyst

            return Analyst(network, USUAL_SIMULATIONS)
        from players.chess.network import ChessAnalyst

        return ChessAnalyst(network, USUAL_SIMULATIONS)

    def _read(self, number: int | None) -> NetworkFile:
        if number is None:
            return self._first
        if self._run is None:
            raise UserError(f"{self.name} is one network, with no others to choose from.")
        return NetworkFile.of_run(self._run, number)


@contextmanager
def _held(lock: Any, seconds: float) -> Iterator[None]:
    if not lock.acquire(timeout=seconds):
        raise HTTPException(503, "Kosumi is busy with other requests. Try again.")
    try:
        yield
    finally:
        lock.release()
