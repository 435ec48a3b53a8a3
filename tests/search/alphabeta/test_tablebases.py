import os
import random
import shutil

import chess
import chess.syzygy
import pytest

from benchmarks.checks.tablebase_agreement import is_consistent, random_board
from infra.errors import UserError
from search.alphabeta.engine import AlphaBeta, EngineLimits
from search.alphabeta.state import MATE
from search.alphabeta.tablebases.folder import Tablebases, longest_mate, solve_into
from search.alphabeta.tablebases.materials import Material, every_material
from search.alphabeta.tablebases.syzygy import Syzygy
from tests.commands import kosumi

pytestmark = pytest.mark.slow

LONGEST_MATES = {"KQK": 10, "KRK": 16, "KPK": 28, "KBK": 0, "KBNK": 33, "KQKR": 35, "KBBK": 19}
SYZYGY = os.environ.get("SYZYGY_PATH")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tablebases")
    list(solve_into(folder, map(Material.named, LONGEST_MATES)))
    return folder


@pytest.fixture(scope="module")
def tablebases(folder):
    return Tablebases.read(folder)


@pytest.mark.parametrize(("name", "moves"), LONGEST_MATES.items())
def test_the_longest_mates_are_the_known_ones(tablebases, name, moves):
    assert longest_mate(tablebases.of(Material.named(name))) == moves


@pytest.mark.parametrize("name", LONGEST_MATES)
def test_each_entry_is_the_best_of_the_moves_that_python_chess_allows(tablebases, name):
    chance = random.Random(0)
    for _ in range(60):
        assert is_consistent(tablebases, board := random_board(Material.named(name), chance)), board


def test_the_opposition_decides_king_and_pawn(tablebases):
    fen = "8/4k3/8/4K3/4P3/8/8/8 {} - - 0 1"
    assert tablebases.score(chess.Board(fen.format("w"))) == 0
    assert tablebases.score(chess.Board(fen.format("b"))) < 0


def test_castling_and_other_material_have_no_entry(tablebases):
    assert tablebases.score(chess.Board("4k3/8/8/8/8/8/8/4K2R w - - 0 1")) > 0
    assert tablebases.score(chess.Board("4k3/8/8/8/8/8/8/4K2R w K - 0 1")) is None
    assert tablebases.score(chess.Board("4k3/8/8/8/8/8/8/R3K2R w - - 0 1")) is None
    assert tablebases.score(chess.Board()) is None


def test_one_ply_of_search_mates_with_bishop_and_knight_in_the_moves_promised(tablebases):
    board, engine = chess.Board("bn2k3/8/8/8/4K3/8/8/8 w - - 0 1"), AlphaBeta()
    engine.use_tablebases(tablebases)
    plies = MATE + tablebases.score(board)
    assert 40 < plies < 70
    for _ in range(plies):
        board.push(engine.think(board, EngineLimits(depth=1)).move)
    assert board.is_checkmate()


def test_the_search_probes_an_ending_that_a_capture_leads_to(tablebases):
    board, engine = chess.Board("4k3/8/8/8/8/8/3r4/1N2KB2 w - - 0 1"), AlphaBeta()
    assert engine.think(board, EngineLimits(depth=3)).mate is None
    engine.use_tablebases(tablebases)
    report = engine.think(board, EngineLimits(depth=3))
    assert report.mate > 15 and report.tablebase_hits and report.move.to_square == chess.D2


def test_there_are_35_endings_with_names_in_any_order_or_case():
    assert len({each.numbers for each in every_material()}) == 35
    assert all(Material.named(str(each)) == each for each in every_material())
    assert [str(Material.named(name)) for name in ("krvkq", "KNBK", "KKP")] == [
        "KQKR",
        "KBNK",
        "KPK",
    ]
    assert {*map(str, Material.named("KRKP").sequels())} == {
        *("KQK", "KRK", "KBK", "KNK", "KPK", "KQKR", "KRKR", "KRKB", "KRKN")
    }


@pytest.mark.parametrize("name", ["KK", "KQRKR", "QK", "KXK", ""])
def test_other_names_are_refused(name):
    with pytest.raises(UserError, match="three or four"):
        Material.named(name)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda data, _: data[:-9], "damaged"),
        (lambda data, _: data[:-1] + bytes([data[-1] ^ 1]), "damaged"),
        (lambda _, other: other, "not the table of KQK"),
        (lambda data, _: data.replace(b"kosumi 1", b"kosumi 9", 1), "damaged"),  # one flipped bit
        (lambda data, _: data.replace(b"kosumi 1 ", b"kosumi 2 its-own-", 1), "Upgrade"),
    ],
)
def test_a_changed_file_is_refused(folder, tmp_path, change, message):
    files = [(folder / name).read_bytes() for name in ("KQK.dtm", "KRK.dtm")]
    (tmp_path / "KQK.dtm").write_bytes(change(*files))
    with pytest.raises(UserError, match=message):
        Tablebases.read(tmp_path)


def test_the_command_supplies_what_is_missing_and_mends_what_is_damaged(folder, tmp_path):
    with pytest.raises(UserError, match="no tablebases"):
        Tablebases.read(tmp_path)
    shutil.copy(folder / "KPK.dtm", tmp_path)
    (tmp_path / "KQK.dtm").write_text("cut")
    with pytest.raises(UserError, match="missing"):
        Tablebases.read(tmp_path)
    assert "KQK: longest mate 10\n" in kosumi("tablebases", tmp_path, "KPK").stdout
    assert longest_mate(Tablebases.read(tmp_path).of(Material.named("KRK"))) == 16
    assert kosumi("tablebases", tmp_path, "KQRKR").returncode == 2


def test_a_folder_without_syzygy_files_is_refused_and_a_damaged_file_is_ignored(tmp_path):
    with pytest.raises(UserError, match="no Syzygy files"):
        Syzygy(str(tmp_path))
    (tmp_path / "KRvK.rtbw").write_bytes(b"not a table")
    moves = list((board := chess.Board("4k3/8/8/8/8/8/8/4K2R w - - 0 1")).legal_moves)
    assert Syzygy(str(tmp_path)).best_moves(board, moves) == moves


@pytest.mark.skipif(not SYZYGY, reason="set SYZYGY_PATH to a folder of three- and four-piece files")
@pytest.mark.parametrize(
    "fen", ["bn2k3/8/8/8/4K3/8/8/8 w - - 0 1", "8/4k3/8/4K3/4P3/8/8/8 b - - 0 1"]
)
def test_any_move_that_syzygy_keeps_leads_to_mate_within_the_fifty_move_rule(fen):
    board, syzygy, chance = chess.Board(fen), Syzygy(SYZYGY), random.Random(0)
    while not board.is_game_over() and board.halfmove_clock < 100:
        board.push(chance.choice(syzygy.best_moves(board, list(board.legal_moves))))
    assert board.is_checkmate()
