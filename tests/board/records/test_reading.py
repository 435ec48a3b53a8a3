import bz2
import json
import tarfile
import zipfile

from board.records.files import game_files
from board.records.reading import games_in
from tests.commands import kosumi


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
    assert done.stderr.endswith("skipped 3: 2 illegal move, 1 cannot be read.\n")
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
