"""Finding the game files in what a user names: files, folders, and zip and tar archives."""

import bz2
import gzip
import lzma
import os
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path, PurePosixPath
from typing import IO, Any

from board.errors import LARGEST_FILE_BYTES, GameError, RecordError

MOST_UNPACKED_BYTES = 8 << 30  # in one archive
OPENERS: dict[str, Callable[[Path], Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
SUFFIXES = tuple(kind + packing for kind in (".sgf", ".sgfs", ".pgn") for packing in ("", *OPENERS))
NEXT_PGN_GAME = b"\n[Event "
ARCHIVE_SUFFIXES = (".zip", ".tar", ".tgz", ".tar.gz", ".tar.bz2", ".tar.xz")
# zipfile raises RuntimeError for a password, and for a method that it lacks.
UNPACKING_ERRORS = (
    *(OSError, EOFError, RuntimeError),
    *(tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError),
)

Found = tuple[str, bytes | RecordError]  # a name, and what it holds or why that cannot be read


def game_files(paths: Iterable[Path], excluding: Path | None = None) -> Iterator[Found]:
    """A file that is named is read whatever its suffix. Archives inside archives are not opened.

    A long file comes in several pieces, one after another and under the same name. `excluding` is a
    folder that is not searched, unless it is named itself.
    """
    paths = [Path(os.path.expanduser(path)) for path in paths]  # noqa: PTH111
    for path in paths:
        if not path.exists():
            raise GameError(f"There is no file {path}. Give SGF or PGN files, folders or archives.")
    for path in paths:
        inside = [each for each in sorted(path.rglob("*")) if _is_wanted(each.name)]
        if excluding and excluding.resolve() != path.resolve():
            inside = [each for each in inside if each.parent.resolve() != excluding.resolve()]
        for file in filter(Path.is_file, inside) if path.is_dir() else [path]:
            try:
                yield from _contents(file)
            except UNPACKING_ERRORS as error:
                yield str(file), RecordError("cannot be read", str(error))
            except RecordError as error:
                yield str(file), error


def _contents(path: Path) -> Iterator[Found]:
    if path.is_file() and path.name.lower().endswith(".zip"):
        with zipfile.ZipFile(path) as archive:
            _check_size(sum(entry.file_size for entry in archive.infolist()))
            for entry in archive.infolist():
                if _is_wanted(entry.filename) and not entry.is_dir():
                    yield from _member(path, entry.filename, archive.open(entry))
    elif path.name.lower().endswith(ARCHIVE_SUFFIXES):
        with tarfile.open(path, "r|*") as tar:
            for member in tar:
                _check_size(member.offset_data + member.size)
                if (
                    member.isfile()
                    and _is_wanted(member.name)
                    and (file := tar.extractfile(member))
                ):
                    yield from _member(path, member.name, file)
    elif path.suffix.lower() == ".zst":
        raise RecordError("cannot be read", "unpack it first, with zstd -d")
    else:
        opener = OPENERS.get(path.suffix.lower())
        yield from _pieces(str(path), opener(path) if opener else path.open("rb"), bool(opener))


def _member(archive: Path, name: str, file: IO[bytes]) -> Iterator[Found]:
    if name.lower().endswith((*ARCHIVE_SUFFIXES, *OPENERS)):
        yield f"{archive}/{name}", RecordError("packed twice", "unpack the outer archive first")
    else:
        yield from _pieces(f"{archive}/{name}", file, False)


def _pieces(name: str, file: IO[bytes], is_packed: bool) -> Iterator[Found]:
    """Cut a long PGN file between games. Of any other, read enough to tell that it is too large."""
    with file:
        data = file.read(LARGEST_FILE_BYTES + 1)
        while len(data) > LARGEST_FILE_BYTES and (cut := data.rfind(NEXT_PGN_GAME)) > 0:
            _check_size(file.tell() if is_packed else 0)
            yield name, data[:cut]
            data = data[cut:] + file.read(cut)
        yield name, data


def _is_wanted(name: str) -> bool:
    name = PurePosixPath(name).name.lower()
    return name.endswith(SUFFIXES + ARCHIVE_SUFFIXES) and not name.startswith("._")  # macOS's notes


def _check_size(unpacked: int) -> None:
    if unpacked > MOST_UNPACKED_BYTES:
        raise RecordError("too large", f"an archive may unpack to {MOST_UNPACKED_BYTES >> 30} GB")
