"""The store: named objects that appear whole or not at all."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Protocol

from infra.errors import UserError


class Store(Protocol):
    """Names have the form "folder/object"."""

    location: str

    def read(self, name: str) -> bytes | None:
        """Return None if there is no such object."""

    def exists(self, name: str) -> bool: ...

    def names(self, folder: str) -> list[str]:
        """List a folder's objects in order."""

    def create(self, name: str, data: bytes) -> bool:
        """Write durably, unless the name is taken. Of several writers, exactly one gets True."""

    def replace(self, name: str, data: bytes) -> None:
        """Overwrite. Only for what can be lost, such as heartbeats and summaries."""

    def delete(self, name: str) -> None: ...


class FolderStore:
    def __init__(self, location: str) -> None:
        self.location = location
        self.root = Path(location).expanduser()

    def read(self, name: str) -> bytes | None:
        try:
            return (self.root / name).read_bytes()
        except (FileNotFoundError, NotADirectoryError):
            return None

    def exists(self, name: str) -> bool:
        return (self.root / name).is_file()

    def names(self, folder: str) -> list[str]:
        paths = (self.root / folder).glob("[!.]*")
        return sorted(f"{folder}/{path.name}" for path in paths)

    def create(self, name: str, data: bytes) -> bool:
        path = self.root / name
        with _staged(path, data, durable=True) as staged:
            try:
                os.link(staged, path)  # unlike a rename, this fails if the name is taken
            except FileExistsError:
                return False
        _sync_folder(path.parent)
        return True

    def replace(self, name: str, data: bytes) -> None:
        path = self.root / name
        with _staged(path, data, durable=False) as staged:
            staged.replace(path)

    def delete(self, name: str) -> None:
        (self.root / name).unlink(missing_ok=True)


@contextmanager
def _staged(path: Path, data: bytes, durable: bool) -> Iterator[Path]:
    if not path.parent.is_dir():
        path.parent.mkdir(parents=True, exist_ok=True)
        _sync_folder(path.parent.parent)
    staged = path.with_name(f".{uuid.uuid4().hex}")
    try:
        with staged.open("xb") as file:
            file.write(data)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        yield staged
    finally:
        staged.unlink(missing_ok=True)


def _sync_folder(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def open_store(location: str) -> Store:
    if "://" in location:
        raise UserError(f"{location} is not a folder, and this version keeps runs only in folders.")
    if not location:
        raise UserError("The run's name is empty. Give a folder.")
    return FolderStore(location)
