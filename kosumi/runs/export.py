"""`kosumi export`: a run's games as SGF or PGN files, or one of its networks as a file."""

from pathlib import Path

from board.records.writer import Header, RecordWriter
from board.registry import writer_for
from infra.errors import UserError
from infra.run.layout import Run
from infra.run.records import from_shard, read_moves
from infra.run.sections import read_game
from infra.stubs.selfplay_pb2 import ENDING_RULES, GameRecord
from nets.file import NetworkFile, stored_network

NETWORK_SUFFIX = ".safetensors"


def export_games(run: Run, folder: Path) -> int:
    """Write one file a game, numbered in the order in which they were stored. Say how many."""
    writer = writer_of(run)
    _make_folder(folder)
    # Count back from the total, so that a game keeps its number when older ones are deleted.
    ledger, count = run.ledger(), 0
    shards = [number for number in reversed(run.games.numbers()) if number < ledger.length]
    for payload in run.games.readable(shards):
        for record in reversed(from_shard(payload)):
            number, name = ledger.totals.games - count, f"{record.actor:016x}-{record.sequence}"
            _write(folder / f"{number:08d}-{name}{writer.suffix}", game_file(record, writer, name))
            count += 1
    return count


def export_network(run: Run, which: str, target: Path) -> Path:
    if which != "champion" and not which.isdecimal():
        raise UserError(f"--network takes a number or the word champion, not {which!r}.")
    number = run.standings().totals.champion if which == "champion" else int(which)
    data, place = stored_network(run, number)
    NetworkFile.from_bytes(data, place)  # which says so if it is damaged
    if target.suffix != NETWORK_SUFFIX:
        target /= f"network-{number}{NETWORK_SUFFIX}"
    _make_folder(target.parent)
    _write(target, data)
    return target


def writer_of(run: Run) -> RecordWriter:
    return writer_for(read_game(run.revision().sections))


def game_file(record: GameRecord, writer: RecordWriter, name: str, is_match: bool = False) -> bytes:
    first, second = (f"Kosumi {player}" for player in players_of(record, is_match))
    header = Header(name, (first, second), result_of(record, writer))
    return writer.written(record.setup, read_moves(record).actions.tolist(), header)


def players_of(record: GameRecord, is_match: bool) -> tuple[str, str]:
    networks = read_moves(record).networks
    if is_match:
        return f"network {networks[0]}", f"network {networks[1]}"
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
        raise UserError(f"{path} exists and holds something else. Move it, or give another --to.")
    path.write_bytes(data)
