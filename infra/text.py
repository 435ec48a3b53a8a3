"""Users' text: paths, a protocol's lines, and names and numbers to show."""

import io
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO, TextIO

LONGEST_LINE = 1 << 16  # characters of a command: room for a game of 13,000 moves
CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")  # all but the tab and the newline


def lines_of(stream: BinaryIO) -> Iterator[str]:
    """Read a protocol's lines. Of one that is too long, keep only enough to tell that it is."""
    text = io.TextIOWrapper(stream, "utf-8", "replace", newline="\n")
    while line := (rest := text.readline(LONGEST_LINE + 1)):
        while rest and not rest.endswith("\n") and len(line) > LONGEST_LINE:
            rest = text.readline(LONGEST_LINE)
        yield line


def printable(text: str) -> str:
    """Escape what a terminal would act on."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


class _PlainText(io.TextIOWrapper):
    """A stream that escapes control characters, whichever name or message they come in."""

    def write(self, text: str) -> int:
        super().write(CONTROLS.sub(lambda found: printable(found[0]), text))
        return len(text)


def plain_text(stream: TextIO) -> TextIO:
    """Wrap a standard stream. What must move the cursor writes to `sys.__stdout__` instead."""
    if not isinstance(stream, io.TextIOWrapper):
        return stream
    errors = "backslashreplace"  # for a name that the terminal's encoding cannot show
    return _PlainText(
        stream.buffer, stream.encoding, errors, None, stream.line_buffering, stream.write_through
    )


def counted(number: int, noun: str) -> str:
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"


def listed(names: Iterable[str]) -> str:
    """Join one name or more, as in "a, b and c"."""
    *others, last = names
    return f"{', '.join(others)} and {last}" if others else last


def user_path(name: str | os.PathLike[str]) -> Path:
    """Expand a leading ~ as a shell does, which leaves that of an unknown user as it is."""
    return Path(os.path.expanduser(name))  # noqa: PTH111
