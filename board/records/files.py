"""Finding the game files in what a user names: files, folders, and zip and tar archives."""

import io
import lzma
import os
import tarfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath
from typing import IO

from board.errors import LARGEST_FILE_BYTES, GameError, RecordError
from board.records.packing import StrictMember, Unpacked, check_size, cut_short

PACKINGS = ".gz", ".bz2", ".xz"
SUFFIXES = tuple(
    kind + packing for kind in (".sgf", ".sgfs", ".pgn") for packing in ("", *PACKINGS)
)
TAR_SUFFIXES = ".tar", ".tgz", *(f".tar{packing}" for packing in PACKINGS)
ARCHIVE_SUFFIXES = ".zip", *TAR_SUFFIXES
NOT_READ = {
    (".gib",): "it is Tygem's GIB. Save it as SGF, as Sabaki can",
    (".ngf",): "it is WBaduk's NGF. Save it as SGF, as Sabaki can",
    (".ugf", ".ugi"): "it is PandaNet's UGF. Save it as SGF",
    (".cbh", ".cbv", ".si4", ".si5"): "it is a chess database. Export its games as PGN",
    (".zst",): "unpack it first, with zstd -d",
    (".7z", ".rar"): "unpack it first, with 7-Zip",
}
NEXT_PGN_GAME = b"\n[Event "
# zipfile raises RuntimeError for a password or a method that it lacks, and ValueError for a name.
UNPACKING_ERRORS = (
    *(OSError, EOFError, RuntimeError, ValueError),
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
        if path.is_dir():
            yield from _folder(path, {excluding.resolve()} if excluding else set())
        else:
            yield from _or_fault(str(path), _contents(path))


def _folder(folder: Path, seen: set[Path]) -> Iterator[Found]:
    """Follow links, but into no folder twice."""
    seen.add(folder.resolve())
    try:
        paths = sorted(folder.iterdir())
        folders = set(filter(Path.is_dir, paths))
    except OSError as error:
        yield str(folder), _fault(error)
        return
    for path in paths:
        if path in folders:
            yield from () if path.resolve() in seen else _folder(path, seen)
        elif path.is_symlink() and not path.exists():
            yield str(path), RecordError("cannot be read", "it is a link to nothing")
        elif _is_wanted(path.name) and path.is_file():
            yield from _or_fault(str(path), _contents(path))


def _or_fault(name: str, contents: Iterator[Found]) -> Iterator[Found]:
    try:
        yield from contents
    except UNPACKING_ERRORS as error:
        yield name, _fault(error)


def _fault(error: Exception) -> RecordError:
    if isinstance(error, RecordError):
        return error
    return RecordError("cannot be read", getattr(error, "strerror", None) or str(error))


def _contents(path: Path) -> Iterator[Found]:
    _check_format(path.name)
    if path.is_file() and path.name.lower().endswith(".zip"):
        yield from _zip_members(path)
        return
    with io.BufferedReader(unpacked := Unpacked.checked(path)) as file:
        is_tar = path.name.lower().endswith(TAR_SUFFIXES)
        yield from _tar_members(path, file) if is_tar else _pieces(str(path), file)
        while is_tar and file.read(1 << 20):  # what follows the last member
            pass
        if unpacked.is_cut:
            raise cut_short()


def _zip_members(path: Path) -> Iterator[Found]:
    def member(entry: zipfile.ZipInfo) -> Iterator[Found]:
        with archive.open(entry) as file:
            while entry.file_size > LARGEST_FILE_BYTES and file.read(1 << 20):
                pass  # to its checksum, before any piece of it gets out
        with archive.open(entry) as file:
            yield from _member(f"{path}/{entry.filename}", file)

    if not zipfile.is_zipfile(path):
        raise RecordError("cannot be read", "it is cut short, or is not a zip archive")
    with zipfile.ZipFile(path) as archive:
        check_size(sum(entry.file_size for entry in archive.infolist()))
        for entry in archive.infolist():
            if _is_wanted(entry.filename) and not entry.is_dir():
                yield from _or_fault(f"{path}/{entry.filename}", member(entry))


def _tar_members(path: Path, file: IO[bytes]) -> Iterator[Found]:
    try:
        with tarfile.open(fileobj=file, mode="r|", tarinfo=StrictMember) as tar:
            for member in tar:
                check_size(member.offset_data + member.size)
                if (
                    member.isfile()
                    and _is_wanted(member.name)
                    and (inner := tar.extractfile(member))
                ):
                    yield from _member(f"{path}/{member.name}", inner)
    except tarfile.ReadError:
        raise cut_short() from None


def _member(name: str, file: IO[bytes]) -> Iterator[Found]:
    try:
        _check_format(name)
    except RecordError as error:
        yield name, error
        return
    if name.lower().endswith((*ARCHIVE_SUFFIXES, *PACKINGS)):
        yield name, RecordError("packed twice", "unpack the outer archive first")
    else:
        yield from _pieces(name, file)


def _pieces(name: str, file: IO[bytes]) -> Iterator[Found]:
    """Cut a long PGN file between games. Of any other, read enough to tell that it is too large."""
    data = file.read(LARGEST_FILE_BYTES + 1)
    while len(data) > LARGEST_FILE_BYTES and (cut := data.rfind(NEXT_PGN_GAME)) > 0:
        yield name, data[:cut]
        data = data[cut:] + file.read(cut)
    yield name, data


def _check_format(name: str) -> None:
    for suffixes, remedy in NOT_READ.items():
        if name.lower().endswith(suffixes):
            raise RecordError("cannot be read", remedy)


def _is_wanted(name: str) -> bool:
    name, known = PurePosixPath(name).name.lower(), sum(NOT_READ, SUFFIXES + ARCHIVE_SUFFIXES)
    return name.endswith(known) and not name.startswith("._")  # macOS's notes
