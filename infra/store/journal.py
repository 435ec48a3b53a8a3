"""Numbered logs in the store, and running totals over them."""

import logging
import re
from collections.abc import Iterable, Iterator
from typing import Generic, Protocol, TypeVar

from pydantic import TypeAdapter

from infra.errors import DamagedError, SupersededError
from infra.store.envelope import seal, unseal
from infra.store.folder import Store, numbered

SUMMARIES = "summaries"
SUMMARY_PERIOD = 20  # entries
KEPT_SUMMARIES = 3

logger = logging.getLogger(__name__)


class Log:
    """An append-only log, numbered from 0. Whoever gets to a number first writes it."""

    def __init__(self, store: Store, folder: str) -> None:
        self.store = store
        self.folder = folder

    def name(self, number: int) -> str:
        return f"{self.folder}/{number:08d}"

    def numbers(self, start: int = 0) -> list[int]:
        """List the entries that exist. Old ones may have been deleted."""
        return numbered(self.store, f"{self.folder}/", start=start)

    def length(self, at_least: int = 0) -> int:
        return max(self.numbers(at_least), default=at_least - 1) + 1

    def grown_length(self, known: int) -> int:
        """Follow the log from a length that it had. For polling, this is cheaper than a listing."""
        while self.store.exists(self.name(known)):
            known += 1
        return known

    def read(self, number: int) -> bytes:
        data, name = self.store.read(self.name(number)), self._place(number)
        if data is None:
            raise DamagedError(f"{name} is missing. Restore it from a copy.")
        return unseal(data, name)

    def readable(self, numbers: Iterable[int]) -> Iterator[bytes]:
        """Read entries, and pass over those that are empty, gone or damaged."""
        return filter(None, map(self.read_if_kept, numbers))

    def read_if_kept(self, number: int) -> bytes | None:
        """Return None for an entry that is gone. A damaged one is named, and reads as empty."""
        if (data := self.store.read(self.name(number))) is None:
            return None
        try:
            return unseal(data, self._place(number))
        except DamagedError as error:
            logger.warning("Skipping an entry: %s", error)
            return b""

    def write(self, number: int, payload: bytes) -> None:
        if not self.store.create(self.name(number), seal(payload)):
            raise SupersededError(
                f"Another process wrote {self._place(number)} first, so this one stops. "
                "A run has one learner and one evaluator."
            )

    def summary_name(self, length: int) -> str:
        return f"{SUMMARIES}/{self.folder}-{length:08d}"

    def summaries(self) -> dict[str, int]:
        """Give the entries that each covers, oldest first. An old run has one that does not say."""
        pattern = re.compile(f"{SUMMARIES}/{self.folder}(?:-([0-9]{{8}}))?")
        found = map(pattern.fullmatch, self.store.names(SUMMARIES))
        return {each[0]: int(each[1] or 0) for each in found if each}

    def _place(self, number: int) -> str:
        return f"{self.store.location}/{self.name(number)}"


class Totals(Protocol):
    """What the entries of a log add up to."""

    @property
    def count(self) -> int:
        """Give a number that is lower if an entry that matters has been left out."""

    def add(self, payload: bytes) -> None: ...


T = TypeVar("T", bound=Totals)


class Journal(Generic[T]):
    """A log with its totals. A stored summary of them saves reading all but the last entries."""

    def __init__(self, log: Log, kind: type[T]) -> None:
        self.log = log
        self._adapter: TypeAdapter[tuple[int, T]] = TypeAdapter(tuple[int, kind])  # type: ignore[valid-type]
        self.length, self.totals = self._newest_summary() or (0, kind())
        tail = log.numbers(self.length)
        if tail and (missing := tail[-1] + 1 - self.length - len(tail)):
            first = min(set(range(self.length, self.length + len(tail) + 1)) - set(tail))
            where = f"{log.store.location}/{log.name(first)}"
            logger.warning("%s is missing, one of %d entries passed over.", where, missing)
        self._take_in(tail)

    def catch_up(self) -> T:
        """Take in what another process has appended. The log's writer must not call this."""
        self._take_in(range(self.length, self.log.grown_length(self.length)))
        return self.totals

    def take_over(self) -> None:
        """Become the writer, by adding an empty entry where the last one would write next."""
        while not self.log.store.create(self.log.name(self.length), seal(b"")):
            self.catch_up()
        self._count(b"")

    def append(self, payload: bytes) -> None:
        self.log.write(self.length, payload)
        self._count(payload)

    def summarise(self) -> None:
        summary = self._adapter.dump_json((self.length, self.totals))
        self.log.store.create(self.log.summary_name(self.length), seal(summary))
        for name in list(self.log.summaries())[:-KEPT_SUMMARIES]:
            self.log.store.delete(name)

    def summarised(self) -> int:
        """Return how many entries every stored summary covers, so that no total needs them."""
        found = list(filter(None, self.log.summaries().values()))
        return min(found) if len(found) >= KEPT_SUMMARIES else 0

    def _count(self, payload: bytes) -> None:
        if payload:
            self.totals.add(payload)
        self.length += 1
        if self.length % SUMMARY_PERIOD == 0:
            self.summarise()

    def _take_in(self, numbers: range | list[int]) -> None:
        for payload in self.log.readable(numbers):
            self.totals.add(payload)
        if numbers:
            self.length = numbers[-1] + 1

    def _newest_summary(self) -> tuple[int, T] | None:
        for name in reversed(self.log.summaries()):
            try:
                if (data := self.log.store.read(name)) is not None:
                    place = f"{self.log.store.location}/{name}"
                    return self._adapter.validate_json(unseal(data, place))
            except DamagedError as error:
                logger.warning("Skipping a summary: %s", error)
        return None
