"""`kosumi export`: a run's games as records or as arrays, or one of its networks as a file."""

import filecmp
import tempfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

from board.machine.files import write_file
from board.records.writer import Header, RecordWriter
from board.registry import GameSettings, under, writer_for
from infra.errors import DamagedError, UserError
from infra.run.layout import Run
from infra.run.records import from_shard, read_moves
from infra.stubs.selfplay_pb2 import ENDING_RULES, GameRecord
from kosumi.runs.gaps import COSTS, Fault, gaps
from kosumi.runs.npz import NpzWriter
from nets.file import NetworkFile, champion_of, stored_network
from players.names import NetworkSpec, game_between, network_spec

NETWORK_SUFFIX = ".safetensors"
FILE_POSITIONS = 16_384  # of each file in a folder, and of what is in memory at once


class Exported(NamedTuple):
    """How an export went."""

    written: int  # games or positions
    lost: list[Fault]  # shards that are damaged, or missing but for retention


def export_games(run: Run, folder: Path) -> Exported:
    """Write one file a game, numbered in the order in which they were stored.

    Numbers are counted back from the total, so that they outlast retention, and before a gap
    forward from the first game. One that the folder has already keeps the number that it has there.
    """
    writers, ledger, written = writers_of(run), run.ledger(), 0
    suffix = writers("").suffix
    _make_folder(folder)
    known = {path.name.partition("-")[2]: path for path in folder.glob(f"[0-9]*{suffix}")}

    def write(record: GameRecord, number: int) -> None:
        name = f"{record.actor:016x}-{record.sequence}"
        path = known.get(name + suffix) or folder / f"{number:08d}-{name}{suffix}"
        _write(path, game_file(record, writers(record.rules), name))

    left = [number for number in run.games.numbers() if number < ledger.length]
    lost, shard = _missing_shards(run), ledger.length - 1
    while left and left[-1] == shard and (records := _games_of(run, shard)) is not None:
        for record in reversed(records):
            write(record, ledger.totals.games - written)
            written += 1
        shard = left.pop() - 1
    newer = written
    for record in _readable_games(run, left, lost):
        write(record, (written := written + 1) - newer)
    return Exported(written, lost)


def _missing_shards(run: Run) -> list[Fault]:
    return [fault for fault in gaps(run) if fault.name.startswith("games/")]


def _readable_games(run: Run, shards: Iterable[int], lost: list[Fault]) -> Iterator[GameRecord]:
    """Add each shard that cannot be read to `lost`."""
    for shard in shards:
        if (records := _games_of(run, shard)) is None:
            lost.append(Fault(run.games.name(shard), "damaged", COSTS["games"]))
        yield from records or ()


def _games_of(run: Run, shard: int) -> list[GameRecord] | None:
    try:
        return from_shard(run.games.read(shard))
    except DamagedError:
        return None


def export_network(run: Run, which: str, target: Path, size: int | None = None) -> Path:
    number = _numbered(run, which)
    data, place = stored_network(run, number)
    file = NetworkFile.from_bytes(data, place)  # which says so if it is damaged
    if size:
        board = game_between([NetworkSpec(place, file)], size=size)
        data = _at_home_on(file, board).to_bytes()
    return _write_as(target, f"network-{number}{NETWORK_SUFFIX}", data)


def _at_home_on(file: NetworkFile, board: GameSettings) -> NetworkFile:
    """Give a network the recipe of this board alone, where it then plays and trains by default."""
    return replace(file, recipe=file.recipe.on(board.sizes.rules)).having_learnt(file.learnt)


def export_onnx(player: str, which: str | None, size: int | None, target: Path) -> Path:
    from kosumi.runs.onnx import to_onnx

    spec = network_spec(f"{player}@{_numbered(Run.existing(player), which)}" if which else player)
    return _write_as(target, "network.onnx", to_onnx(spec.file, game_between([spec], size=size)))


def export_arrays(run: Run, target: Path) -> Exported:
    """Write one file, or a folder of them if the target has no suffix.

    A file holds one board. If there are several, each single file's name ends in its own.
    """
    from kosumi.runs.arrays import batches

    is_one_file, lost = target.suffix.lower() == ".npz", _missing_shards(run)
    records = _readable_games(run, run.games.numbers(), lost)
    found = batches(run.revision().recipe.game, records, FILE_POSITIONS, 0, turned=False)
    _make_folder(folder := target.parent if is_one_file else target)
    with tempfile.TemporaryDirectory(prefix=".", dir=folder) as scratch:
        writers: dict[str, NpzWriter] = {}
        for number, arrays in enumerate(found):
            key = "{1}x{2}".format(*arrays["planes"].shape) if is_one_file else f"{number:06d}"
            if key not in writers:
                writers[key] = NpzWriter(Path(scratch, key))
            writers[key].add(arrays)
        for key, writer in writers.items():
            if not is_one_file:
                path = folder / f"{key}.npz"
            else:
                path = target.with_stem(f"{target.stem}-{key}") if len(writers) > 1 else target
            whole = writer.finish()
            if path.exists() and not filecmp.cmp(whole, path, shallow=False):
                raise _taken(path)
            whole.replace(path)
    if not (writers or lost):
        raise UserError(f"{run.location} has no games yet, so there is nothing to write.")
    return Exported(sum(writer.rows for writer in writers.values()), lost)


def _numbered(run: Run, which: str) -> int:
    if which != "champion" and not which.isdecimal():
        raise UserError(f"--network takes a number or the word champion, not {which!r}.")
    return champion_of(run) if which == "champion" else int(which)


def _write_as(target: Path, name: str, data: bytes) -> Path:
    """The target is the file if it has this name's suffix, and else a folder for it."""
    path = target if target.suffix.lower() == Path(name).suffix else target / name
    _make_folder(path.parent)
    _write(path, data)
    return path


def writers_of(run: Run) -> Callable[[str], RecordWriter]:
    """Give what finds the writer for a record's rules, which name its board."""
    game = run.revision().recipe.game
    return cache(lambda rules: writer_for(under(game, rules)))


def game_file(record: GameRecord, writer: RecordWriter, name: str, is_match: bool = False) -> bytes:
    first, second = (f"Kosumi {player}" for player in players_of(record, is_match))
    header = Header(name, (first, second), result_of(record, writer))
    return writer.written(record.setup, read_moves(record).actions.tolist(), header)


def players_of(record: GameRecord, is_match: bool) -> tuple[str, str]:
    networks = read_moves(record).networks
    if is_match:  # a player may move twice in a row
        others = (f"network {each}" for each in networks if each != networks[0])
        return f"network {networks[0]}", next(others, "another network")
    first, last = networks[0], networks[-1]
    player = f"network {first}" if first == last else f"networks {first} to {last}"
    return player, player


def result_of(record: GameRecord, writer: RecordWriter) -> str:
    return writer.result(record.outcome, record.score if record.ending == ENDING_RULES else None)


def _make_folder(folder: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise UserError(f"{folder} is a file. Give --to a folder.")
    folder.mkdir(parents=True, exist_ok=True)


def _write(path: Path, data: bytes) -> None:
    """Write a file, or finish one that an earlier export began, but overwrite nothing else."""
    if path.exists() and not data.startswith(path.read_bytes()):
        raise _taken(path)
    write_file(path, data)


def _taken(path: Path) -> UserError:
    return UserError(f"{path} exists and holds something else. Move it, or give another --to.")
