"""The store: named objects that appear whole or not at all."""

import errno
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Protocol

from board.machine import extras
from board.machine.files import staged, write_file
from infra.errors import UserError
from infra.text import user_path

BUCKET_SCHEMES = "gs://", "s3://"
NO_HARD_LINKS = (errno.EPERM, errno.ENOTSUP, errno.ENOSYS)


class Store(Protocol):
    """A place for named objects, each "folder/object". Any method may raise OSError."""

    location: str
    poll_seconds: float
    """How often it is reasonable to look for news, or to replace one object."""

    def read(self, name: str) -> bytes | None:
        """Return None if there is no such object."""

    def exists(self, name: str) -> bool: ...

    def names(self, folder: str, start: str = "") -> list[str]:
        """List a folder's objects in order, from the name `start` on."""

    def size(self) -> int:
        """Add up the bytes of all objects."""

    def create(self, name: str, data: bytes) -> bool:
        """Write durably, unless the name holds other data. Safe to repeat after a failure."""

    def replace(self, name: str, data: bytes) -> None:
        """Overwrite. Only for what can be lost, such as heartbeats."""

    def delete(self, name: str) -> None: ...


class FolderStore:
    """A `Store` in a folder, with a file for each object."""

    poll_seconds = 0.25

    def __init__(self, location: str) -> None:
        self.location = location
        self.root = user_path(location)
        self._has_written = False

    def read(self, name: str) -> bytes | None:
        try:
            return (self.root / name).read_bytes()
        except (FileNotFoundError, NotADirectoryError):
            return None

    def exists(self, name: str) -> bool:
        return (self.root / name).is_file()

    def names(self, folder: str, start: str = "") -> list[str]:
        try:
            with os.scandir(self.root / folder) as files:
                names = (f"{folder}/{f.name}" for f in files if f.name[0] != "." and f.is_file())
                return sorted(name for name in names if name >= start)
        except (FileNotFoundError, NotADirectoryError):
            return []

    def size(self) -> int:
        total = 0
        for path in self.root.glob("*/*"):
            with suppress(FileNotFoundError):  # a live run deletes as it goes
                total += path.stat().st_size
        return total

    def create(self, name: str, data: bytes) -> bool:
        path = self._prepared(name)
        with staged(path, data, durable=True) as draft:
            try:
                os.link(draft, path)  # unlike a rename, this fails if the name is taken
            except FileExistsError:
                if self.read(name) != data:
                    return False
            except OSError as error:
                if error.errno not in NO_HARD_LINKS:
                    raise
                reason = "is on a file system without hard links. Keep the run elsewhere."
                raise UserError(f"{self.location} {reason}") from None
        _sync_folder(path.parent)
        return True

    def replace(self, name: str, data: bytes) -> None:
        write_file(self._prepared(name), data)

    def delete(self, name: str) -> None:
        (self.root / name).unlink(missing_ok=True)

    def _prepared(self, name: str) -> Path:
        """Make an object's folder. Only the first write may make the store's own."""
        path = self.root / name
        if not path.parent.is_dir():
            if self._has_written and not self.root.is_dir():
                raise gone(self.location)
            path.parent.mkdir(parents=not self._has_written, exist_ok=True)
            _sync_folder(path.parent.parent)
        self._has_written = True
        return path


def gone(location: str) -> UserError:
    return UserError(
        f"{location} has been moved or deleted, so nothing more can be stored. "
        "If it was moved, go on under its new name."
    )


def numbered(
    store: Store, stem: str, digits: int = 8, suffix: str = "", start: int = 0
) -> list[int]:
    """List the numbers of the objects called `stem`, a number and `suffix`, and of no strays."""
    pattern = re.compile(f"{re.escape(stem)}([0-9]{{{digits}}}){re.escape(suffix)}")
    names = store.names(stem.partition("/")[0], f"{stem}{start:0{digits}d}")
    return [int(found[1]) for found in map(pattern.fullmatch, names) if found]


def _sync_folder(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def is_bucket(location: str) -> bool:
    return location.startswith(BUCKET_SCHEMES)


def open_store(location: str) -> Store:
    if location.startswith("s3://"):
        extras.require("s3")
        from infra.store.s3 import S3Store

        return S3Store(location)
    if is_bucket(location):
        from infra.store.bucket import BucketStore

        return BucketStore(location)
    if "://" in location:
        raise UserError(f"{location} is not a folder, gs://BUCKET/PREFIX or s3://BUCKET/PREFIX.")
    if not location:
        raise UserError("The run's name is empty. Give a folder.")
    return FolderStore(location)
