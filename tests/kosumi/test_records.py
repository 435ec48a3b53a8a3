import json
import tarfile
import zipfile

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
