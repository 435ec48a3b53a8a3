"""Reading the games in some files, each by the reader of its format."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from board.errors import RecordError
from board.machine.files import decoded
from board.records.example import Record
from board.records.files import game_files
from board.registry import BUNDLED

READERS = {entry.suffix: entry.read_games for entry in BUNDLED.values()}
SNIFFED_CHARACTERS = 1 << 16
FIRST_SIGN = re.compile(
    r'(?P<sgf>\(\s*;|\([A-Z]+\[)|\[\s*\w+\s+"|^[^\w\n]*1\.\s*[a-hN]', re.MULTILINE
)


def games_in(
    paths: Iterable[Path], excluding: Path | None = None
) -> Iterator[tuple[str, int, Record | RecordError]]:
    """Yield each game's file, its number there, and the game or its fault."""
    last, number = None, 0
    for name, data in game_files(paths, excluding):
        number, last = number if name == last else 0, name
        for game in [data] if isinstance(data, RecordError) else _read(name, data):
            yield name, (number := number + 1), game


def _read(name: str, data: bytes) -> Iterator[Record | RecordError]:
    """Go by the suffix, or else by whichever format's first sign comes first."""
    if suffix := re.search(r"(\.sgf|\.pgn)s?(\.\w{2,3})?$", name.lower()):
        return READERS[suffix[1]](data)
    start = decoded(data)[:SNIFFED_CHARACTERS]
    sign = FIRST_SIGN.search(start.replace("\r", "\n"))
    return READERS[".pgn" if sign and not sign["sgf"] else ".sgf"](data)
