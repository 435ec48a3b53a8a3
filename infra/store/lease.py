"""Leases: a run has one learner and one evaluator, and each is the one that started last.

A role takes the next number in its log of leases, and holds it until the one after exists. Nothing
expires, so clocks do not matter and a restart need not wait. A holder looks for a successor before
each write, and again after each lasting one. If there is none by then, any successor will find what
was written. A write that slips out during a pause can create an object or leave a stale heartbeat,
but change nothing that lasts, and its writer then stops without having acknowledged anything.
"""

import json
import os
import socket
import uuid

from infra.errors import SupersededError
from infra.store.envelope import seal
from infra.store.folder import Store, gone
from infra.store.journal import Log


class LeasedStore:
    """A store with fencing: it takes a role's lease, and refuses writes once that has passed on."""

    def __init__(self, store: Store, role: str) -> None:
        self.location, self.poll_seconds = store.location, store.poll_seconds
        self._store, self._role = store, role
        leases = Log(store, f"{role}-leases")
        holder = {"host": socket.gethostname(), "process": os.getpid(), "id": uuid.uuid4().hex}
        number = leases.length()
        while not store.create(leases.name(number), seal(json.dumps(holder).encode())):
            number += 1
        self._own, self._successor = leases.name(number), leases.name(number + 1)

    def read(self, name: str) -> bytes | None:
        return self._store.read(name)

    def exists(self, name: str) -> bool:
        return self._store.exists(name)

    def names(self, folder: str, start: str = "") -> list[str]:
        return self._store.names(folder, start)

    def size(self) -> int:
        return self._store.size()

    def create(self, name: str, data: bytes) -> bool:
        self._check()
        created = self._store.create(name, data)
        self._check()  # the name may have been free only because retention had freed it
        if not self._store.exists(self._own):
            raise gone(f"{self.location}/{self._own}, and perhaps all the run,")
        return created

    def replace(self, name: str, data: bytes) -> None:
        self._check()
        self._store.replace(name, data)

    def delete(self, name: str) -> None:
        self._check()
        self._store.delete(name)

    def _check(self) -> None:
        if self._store.exists(self._successor):
            raise SupersededError(
                f"Another {self._role} has taken over {self.location}, so this one stops. "
                "A run has one learner and one evaluator."
            )
