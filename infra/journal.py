"""Numbered logs in the store, and running totals over them."""

import logging
from collections.abc import Iterable, Iterator
from typing import Generic, Protocol, TypeVar

from pydantic import TypeAdapter

from infra.envelope import seal, unseal
from infra.errors import DamagedError, SupersededError
from infra.store import Store

SUMMARY_PERIOD = 20  # entries

logger = logging.getLogger(__name__)


class Log:
    """Entries numbered from 0, without gaps. Each is written once, by whoever gets there first."""

    def __init__(self, store: Store, folder: str) -> None:
        self.store = store
        self.folder = folder

    def name(self, number: int) -> str:
        return f"{self.folder}/{number:08d}"

    def length(self, at_least: int = 0) -> int:
        while self.store.exists(self.name(at_least)):
            at_least += 1
        return at_least

    def read(self, number: int) -> bytes:
        data, name = (
            self.store.read(self.name(number)),
            f"{self.store.location}/{self.name(number)}",
        )
        if data is None:
            raise DamagedError(f"{name} is missing. Restore it from a copy.")
        return unseal(data, name)

    def readable(self, numbers: Iterable[int]) -> Iterator[bytes]:
        """Read entries, naming and passing over those that are damaged."""
        for number in numbers:
            try:
                yield self.read(number)
            except DamagedError as error:
                logger.warning("Passing over an entry: %s", error)

    def write(self, number: int, payload: bytes) -> None:
        if not self.store.create(self.name(number), seal(payload)):
            raise SupersededError(
                f"Another process wrote {self.store.location}/{self.name(number)} first, so this "
                "one stops. A run has one learner and one evaluator."
            )


class Totals(Protocol):
    def add(self, payload: bytes) -> None: ...


T = TypeVar("T", bound=Totals)


class Journal(Generic[T]):
    """A log with its totals. A stored summary of them saves reading all but the last entries."""

    def __init__(self, log: Log, kind: type[T]) -> None:
        self.log = log
        self._summary_name = f"summaries/{log.folder}"
        self._adapter: TypeAdapter[tuple[int, T]] = TypeAdapter(tuple[int, kind])  # type: ignore[valid-type]
        self.length, self.totals = self._summary() or (0, kind())
        self.catch_up()

    def _summary(self) -> tuple[int, T] | None:
        data = self.log.store.read(self._summary_name)
        try:
            return (data and self._adapter.validate_json(unseal(data, self._summary_name))) or None
        except DamagedError:
            return None  # the log itself has everything

    def catch_up(self) -> T:
        """Take in what another process has appended. The log's writer must not call this."""
        length = self.log.length(self.length)
        for payload in self.log.readable(range(self.length, length)):
            self.totals.add(payload)
        self.length = length
        return self.totals

    def append(self, payload: bytes) -> None:
        self.log.write(self.length, payload)
        self.totals.add(payload)
        self.length += 1
        if self.length % SUMMARY_PERIOD == 0:
            summary = self._adapter.dump_json((self.length, self.totals))
            self.log.store.replace(self._summary_name, seal(summary))
