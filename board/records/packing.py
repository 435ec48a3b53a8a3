"""Reading a file that may be packed, and telling one that is cut short from one that is altered."""

import bz2
import gzip
import io
import lzma
import tarfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self

from board.errors import RecordError

MOST_UNPACKED_BYTES = 8 << 30  # in one archive
OPENERS: dict[bytes, Callable[[Any], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
}


class Unpacked(io.RawIOBase):
    """A file's contents, which simply end where the file is cut short."""

    def __init__(self, file: io.BufferedReader) -> None:
        start = file.peek(max(map(len, OPENERS)))
        opener = next((each for mark, each in OPENERS.items() if start.startswith(mark)), None)
        self._file, self._source = file, opener(file) if opener else file
        self.is_packed, self.is_cut, self._size = bool(opener), False, 0

    @staticmethod
    def checked(path: Path) -> "Unpacked":
        """A checksum comes last, so read to it first. No altered game must get out before that."""
        if path.is_file():
            with Unpacked(path.open("rb")) as trial:
                while trial.is_packed and trial.read(1 << 20):
                    pass
        return Unpacked(path.open("rb"))

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            count: int = 0 if self.is_cut else self._source.readinto1(buffer)
        except EOFError:
            count, self.is_cut = 0, True
        self._size += count
        check_size(self._size * self.is_packed)
        return count

    def close(self) -> None:
        self._file.close()
        super().close()


class StrictMember(tarfile.TarInfo):
    """A member of a tar archive. `tarfile` would take a bad header for the archive's end."""

    @classmethod
    def frombuf(cls, buf: bytes | bytearray, encoding: str, errors: str) -> Self:
        if len(buf) < tarfile.BLOCKSIZE:
            raise cut_short()
        try:
            return super().frombuf(buf, encoding, errors)
        except tarfile.HeaderError as error:
            if any(buf):
                raise RecordError(
                    "cannot be read", f"not a tar archive from here: {error}"
                ) from None
            raise


def check_size(unpacked: int) -> None:
    if unpacked > MOST_UNPACKED_BYTES:
        raise RecordError("too large", f"an archive may unpack to {MOST_UNPACKED_BYTES >> 30} GB")


def cut_short() -> RecordError:
    return RecordError("cut short", "the file ends too soon, so games are missing. Fetch it again")
