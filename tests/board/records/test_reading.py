import bz2
import gzip
import io
import json
import lzma
import random
import tarfile
import zipfile
from pathlib import Path

import pytest

from board.errors import RecordError
from board.records.files import game_files
from board.records.reading import FIRST_SIGN, games_in
from tests.commands import kosumi
from tests.diagrams import FAULTS, fault


def test_it_reads_folders_and_archives_and_counts_what_it_skips(tmp_path):
    (games := tmp_path / "games").mkdir()
    (games / "a.SGF").write_text("(;SZ[9]KM[7]RE[0];B[aa];W[bb])(;B[aa];W[aa])")
    (games / "notes.txt").write_text("not a game")
    with zipfile.ZipFile(games / "b.zip", "w") as archive:
        archive.writestr("in/b.sgf", "(;KM[650]RE[W+R];B[aa])")
        archive.writestr("__MACOSX/._b.sgf", b"\0\5")
    with tarfile.open(tmp_path / "c.tar.gz", "w:gz") as archive:
        archive.add(games / "a.SGF", "a.sgf")
    (games / "cut.tgz").write_bytes((tmp_path / "c.tar.gz").read_bytes()[:30])

    done = kosumi("records", "games", "c.tar.gz", "--json", cwd=tmp_path)
    keys = "file", "size", "komi", "moves", "winner"
    assert [[json.loads(line)[key] for key in keys] for line in done.stdout.splitlines()] == [
        ["games/a.SGF", 9, 7, 2, "draw"],
        ["games/b.zip/in/b.sgf", 19, 6.5, 1, "white"],
        ["c.tar.gz/a.sgf", 9, 7, 2, "draw"],
    ]
    assert "games/a.SGF, game 2: illegal move: move 2" in done.stderr
    assert done.stderr.endswith("skipped 3: 2 illegal move, 1 cut short.\n")
    assert kosumi("records", games / "notes.txt").returncode == 2


def test_pgn_is_told_from_sgf_by_its_suffix_or_its_text(tmp_path):
    (tmp_path / "a.txt").write_text('[Event "(;"]\n[Result "1/2-1/2"]\n1. e4 e5')
    (tmp_path / "b.txt").write_text('(;C[x "y"]RE[B+1];B[aa])')
    (tmp_path / "c.pgn.bz2").write_bytes(bz2.compress(b"1. d4 1-0"))
    done = kosumi("records", "a.txt", "b.txt", "c.pgn.bz2", "--json", cwd=tmp_path)
    games = map(json.loads, done.stdout.splitlines())
    assert [("fen" in game, game["moves"], game["winner"]) for game in games] == [
        (True, 2, "draw"),
        (False, 1, "black"),
        (True, 1, "white"),
    ]


def test_a_long_pgn_file_is_read_in_pieces_that_end_between_games(tmp_path, monkeypatch):
    monkeypatch.setattr("board.records.files.LARGEST_FILE_BYTES", 100)
    games = (f'[Event "?"]\n[White "{n}"]\n\n1. e4 e5 1-0\n\n' for n in range(1, 21))
    (path := tmp_path / "long.pgn").write_text("".join(games))
    assert len(list(game_files([path]))) > 5
    found = [(n, game.players[0], game.winner) for _, n, game in games_in([path])]
    assert found == [(n, str(n), "white") for n in range(1, 21)]


def hundred_games():
    rng = random.Random(0)
    return [f"(;SZ[9]RE[B+R]C[{rng.randbytes(300).hex()}];B[aa])".encode() for _ in range(100)]


def tarred(games):
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w", format=tarfile.GNU_FORMAT) as tar:
        for number, game in enumerate(games):
            (member := tarfile.TarInfo(f"{number}.sgf")).size = len(game)
            tar.addfile(member, io.BytesIO(game))
    return packed.getvalue()


def outcome(path, data):
    path.write_bytes(data)
    found = [(name, game) for name, _, game in games_in([path])]
    faults = [f"{name}: {game}" for name, game in found if isinstance(game, RecordError)]
    return len(found) - len(faults), faults


@pytest.mark.parametrize("name", ["a.tar", "a.tar.gz", "a.tar.xz", "a.sgf.gz"])
def test_what_is_cut_short_gives_its_whole_games_and_says_so(tmp_path, name):
    plain = tarred(hundred_games()) if ".tar" in name else b"".join(hundred_games())
    data = {"gz": gzip.compress, "xz": lzma.compress}.get(name[-2:], bytes)(plain)
    assert outcome(tmp_path / name, data) == outcome(tmp_path / name, plain) == (100, [])
    for length in (15 * 1536, 15 * 1536 + 100, 15 * 1536 + 600):  # in a tar: each place in a member
        games, faults = outcome(tmp_path / name, data[:length])
        assert 15 <= games < 80
        assert "cut short" in faults[-1]
    assert name == "a.tar" or "cut short" in outcome(tmp_path / name, data[:-3])[1][0]


def test_no_game_is_taken_from_behind_a_wrong_checksum(tmp_path):
    stored = gzip.compress(tarred(hundred_games()), compresslevel=0)
    games, (cause,) = outcome(tmp_path / "a.tgz", stored.replace(b"B+R", b"W+R", 1))
    assert (games, "CRC" in cause) == (0, True)
    games, (cause,) = outcome(
        tmp_path / "a.tar", tarred(hundred_games()).replace(b"7.sgf", b"7.sgg", 1)
    )
    assert (games, "checksum" in cause) == (7, True)

    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for number, game in enumerate(hundred_games()):
            archive.writestr(f"{number}.sgf", game)
    games, (cause,) = outcome(tmp_path / "a.zip", packed.getvalue().replace(b"B+R", b"W+R", 1))
    assert (games, "a.zip/0.sgf: cannot be read" in cause) == (99, True)
    assert "cut short" in outcome(tmp_path / "a.zip", packed.getvalue()[:9000])[1][0]


def test_a_folder_names_what_it_cannot_read_and_follows_links_once(tmp_path, monkeypatch):
    for name in ("games/locked", "elsewhere"):
        (tmp_path / name).mkdir(parents=True)
    (tmp_path / "elsewhere/a.sgf").write_text("(;B[aa])")
    for name in ("game.gib", "game.NGF", "games.pgn.zst"):
        (tmp_path / "games" / name).write_bytes(fault("game.gib"))
    for name, target in (("linked", "../elsewhere"), ("loop", "."), ("lost", "../nowhere")):
        (tmp_path / "games" / name).symlink_to(target)
    listing = Path.iterdir

    def refusing(path):  # permissions do not hold for root
        if path.name == "locked":
            raise PermissionError(13, "Permission denied")
        return listing(path)

    monkeypatch.setattr(Path, "iterdir", refusing)
    found = {Path(name).name: str(game) for name, _, game in games_in([tmp_path / "games"])}
    causes = {"game.gib": "GIB", "game.NGF": "NGF", "games.pgn.zst": "zstd", "a.sgf": "Record"}
    causes |= {"locked": "Permission denied", "lost": "link to nothing"}
    assert found.keys() == causes.keys()
    assert all(cause in found[name] for name, cause in causes.items())


def test_a_game_of_chess_with_no_end_is_read_with_a_warning():
    done = kosumi("records", FAULTS / "cut-short.pgn", FAULTS / "opera.pgn")
    assert (done.stderr.count("has no end"), "cut-short" in done.stderr) == (1, True)


def test_blank_lines_are_refused_without_reading_them_over_and_over(tmp_path):
    """A pattern that begins at each line must not run on through the others."""
    assert FIRST_SIGN.search("\n\n1. e4").start() == 2
    assert "not valid SGF" in outcome(tmp_path / "blank", b"\n" * 65_000)[1][0]
