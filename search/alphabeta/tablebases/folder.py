"""A folder of solved endings, and the same in memory.

Each is a file such as KQKR.dtm: Kosumi's header with its version and checksum, a line with the
ending's name, and then its entries, compressed with zlib.
"""

import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Self

import chess
import numpy as np

from board.chess.bitboards.boards import position_of
from board.chess.bitboards.compiler import entry_point
from board.chess.bitboards.position import BitboardPosition
from board.chess.bitboards.structs import Array
from infra.errors import DamagedError, UserError
from infra.store.envelope import seal, unseal
from infra.store.folder import FolderStore
from infra.text import user_path
from search.alphabeta.tablebases.endings import ABSENT, MATERIALS, NOT_FOUND, probe
from search.alphabeta.tablebases.materials import Material, every_material
from search.alphabeta.tablebases.retrograde import solve

SUFFIX = ".dtm"
COMPRESSION_LEVEL = 3


class Tablebases:
    """Solved endings in memory."""

    def __init__(self, materials: Iterable[Material] = ()) -> None:
        """Make room for some endings, end to end."""
        self.starts, size = np.full(MATERIALS, ABSENT), 0
        for material in materials:
            self.starts[material.numbers], size = size, size + material.size
        self.entries = np.zeros(size, np.uint8)

    @classmethod
    def read(cls, folder: Path) -> Self:
        folder = user_path(folder)
        materials = [each for each in every_material() if _path(folder, each).is_file()]
        if not materials:
            raise UserError(f"There are no tablebases in {folder}. Run kosumi tablebases {folder}")
        for material in materials:
            if lacking := [each for each in material.sequels() if each not in materials]:
                remedy = f"Run kosumi tablebases {folder} {material}"
                raise UserError(f"{material} leads to {lacking[0]}, which is missing. {remedy}")
        tablebases = cls(materials)
        for material in materials:
            tablebases.of(material)[:] = _read(folder, material)
        return tablebases

    @classmethod
    def solved(cls, last: Material) -> Self:
        """Solve an ending and its sequels, with no files."""
        tablebases = cls(materials := [*last.sequels(), last])
        for material in materials:
            tablebases.of(material)[:] = solve(material, tablebases.entries, tablebases.starts)
        return tablebases

    def of(self, material: Material) -> Array:
        return self.entries[self.starts[material.numbers] :][: material.size]

    def score(self, board: chess.Board) -> int | None:
        """On the search's scale, for the player to move."""
        score = _score(self.entries, self.starts, position_of(board))
        return None if score == NOT_FOUND else score


def solve_into(folder: Path, wanted: Iterable[Material]) -> Iterator[tuple[Material, Array]]:
    """Yield each ending and its sequels. One with a sound file is not solved again."""
    materials = list(dict.fromkeys(each for last in wanted for each in [*last.sequels(), last]))
    folder.mkdir(parents=True, exist_ok=True)
    tablebases = Tablebases(materials)
    for material in materials:
        try:
            tablebases.of(material)[:] = _read(folder, material)
        except (FileNotFoundError, DamagedError):
            entries = solve(material, tablebases.entries, tablebases.starts)
            payload = f"{material}\n".encode() + zlib.compress(entries.data, COMPRESSION_LEVEL)
            FolderStore(str(folder)).replace(_path(folder, material).name, seal(payload))
        yield material, tablebases.of(material)


def longest_mate(entries: Array) -> int:
    """In moves, by either side."""
    return int(entries.max(where=entries % 2 == 0, initial=0)) // 2


@entry_point
def _score(entries: Array, starts: Array, position: BitboardPosition) -> int:
    return probe(entries, starts, position, 0)


def _path(folder: Path, material: Material) -> Path:
    return folder / f"{material}{SUFFIX}"


def _read(folder: Path, material: Material) -> Array:
    path = _path(folder, material)
    try:
        name, _, packed = unseal(path.read_bytes(), str(path)).partition(b"\n")
        entries = zlib.decompressobj().decompress(packed, material.size + 1)
    except (DamagedError, zlib.error):
        name = entries = b""
    if name != str(material).encode() or len(entries) != material.size:
        remedy = f"Run kosumi tablebases {folder} {material}"
        raise DamagedError(f"{path} is damaged, or is not the table of {material}. {remedy}")
    return np.frombuffer(entries, np.uint8)
