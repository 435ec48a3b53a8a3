"""Reading a user's text however it was saved, and writing a file whole or not at all."""

import json
import math
import os
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from charset_normalizer import from_bytes


def decoded(data: bytes, legacy_charsets: Sequence[str] = ("cp1252",)) -> str:
    """Valid Unicode is never guessed at: a guess can take chess's figurines for Japanese."""
    with suppress(UnicodeError):
        return data.decode(json.detect_encoding(data))
    guesses = from_bytes(
        data, cp_isolation=list(legacy_charsets), threshold=math.inf, preemptive_behaviour=False
    )
    return str(guesses.best() or data.decode(errors="replace"))


def write_file(path: Path, data: bytes, durable: bool = False) -> None:
    """Write all of a file or none. Unlike a failed `write`, the error names the path."""
    try:
        with staged(path, data, durable) as draft:
            draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None


@contextmanager
def staged(path: Path, data: bytes, durable: bool) -> Iterator[Path]:
    """Write the data to a hidden file beside `path`, for the block to rename or link."""
    draft = path.with_name(f".{uuid.uuid4().hex}")
    try:
        with draft.open("xb") as file:
            file.write(data)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        yield draft
    finally:
        draft.unlink(missing_ok=True)
