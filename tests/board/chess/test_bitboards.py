import os
import shutil
import subprocess
import sys
from pathlib import Path

import chess
import pytest

from benchmarks.checks.bitboard_agreement import game_faults, perft_faults
from board.chess.bitboards.boards import key_of, position_of
from board.chess.bitboards.perft import legal_moves, perft
from board.chess.bitboards.position import play
from tests.commands import environment, kosumi

PROJECT = Path(__file__).parents[3]
PERFT_FILES = PROJECT.parent / "shared" / "data" / "chess" / "perft"
KIWIPETE = "r3k2r/p1ppqpb1/bn2pnp1/3PN3/1p2P3/2N2Q1p/PPPBBPPP/R3K2R w KQkq - 0 1"


def after(*moves):
    board = chess.Board()
    for move in moves:
        board.push_san(move)
    return board


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fen", "depth", "lines"),
    [
        (chess.STARTING_FEN, 0, 1),
        (chess.STARTING_FEN, 5, 4_865_609),
        (KIWIPETE, 4, 4_085_603),
        ("8/2p5/3p4/KP5r/1R3p1k/8/4P1P1/8 w - - 0 1", 6, 11_030_083),
        ("r3k2r/Pppp1ppp/1b3nbN/nP6/BBP1P3/q4N2/Pp1P2PP/R2Q1RK1 w kq - 0 1", 4, 422_333),
        ("rnbq1k1r/pp1Pbppp/2p5/8/2B5/8/PPP1NnPP/RNBQK2R w KQ - 1 8", 4, 2_103_487),
    ],
)
def test_perft_gives_the_published_counts(fen, depth, lines):
    assert perft(chess.Board(fen), depth) == lines


@pytest.mark.skipif(not PERFT_FILES.is_dir(), reason="needs the public perft files")
def test_perft_agrees_with_the_public_files():
    assert [perft_faults(path, 1e6) for path in sorted(PERFT_FILES.glob("*.epd"))] == [0, 0]


@pytest.mark.slow
def test_moves_positions_and_keys_agree_with_python_chess_in_random_games():
    positions, wrong = game_faults(games=12)
    assert positions > 1000
    assert wrong == 0


def test_a_position_can_have_218_moves():
    board = chess.Board("R6R/3Q4/1Q4Q1/4Q3/2Q4Q/Q4Q2/pp1Q4/kBNN1KB1 w - - 0 1")
    assert len(moves := legal_moves(board)) == 218
    assert set(moves) == set(board.legal_moves)


def test_en_passant_may_not_uncover_the_king_along_the_rank():
    capture = chess.Move.from_uci("b5c6")
    assert capture not in legal_moves(chess.Board("7k/8/8/KPp4r/8/8/8/8 w - c6 0 1"))
    assert capture in legal_moves(chess.Board("7k/8/7r/KPp5/8/8/8/8 w - c6 0 1"))


def test_a_key_depends_on_the_rights_but_not_on_the_order_of_moves():
    assert key_of(after("e4", "e5", "Nf3")) == key_of(after("Nf3", "e5", "e4"))
    assert key_of(after("e4", "e5")) != key_of(after("e4", "e5", "Ke2", "Ke7", "Ke1", "Ke8"))
    assert key_of(after("e4", "a6", "e5", "d5")) != key_of(after("e4", "d5", "e5", "a6"))


@pytest.mark.parametrize(
    "fen",
    [
        "8/8/8/8/8/8/8/K7 w - - 0 1",
        "kk6/8/8/8/8/8/8/K7 w - - 0 1",
        "k6P/8/8/8/8/8/8/K7 w - - 0 1",
        "k7/8/8/8/8/8/8/RK6 w - - 0 1",
        "k7/8/8/4P3/8/8/8/K7 w - d6 0 1",
        "kn6/nn6/8/QQQQQQQQ/QQQQQQQQ/QQQQQQQQ/8/7K w - - 0 1",
    ],
)
def test_an_impossible_position_never_reaches_compiled_code(fen):
    with pytest.raises(ValueError, match="impossible"):
        perft(chess.Board(fen), 2)


def test_castling_rights_without_a_rook_are_dropped():
    board = chess.Board("4k3/8/8/8/8/8/8/4K3 w KQkq - 0 1")
    assert perft(board, 2) == 25


def test_python_cannot_call_a_function_that_has_no_wrapper_for_it():
    with pytest.raises(TypeError, match="not an entry point"):
        play(position_of(chess.Board()), 0, position_of(chess.Board()))


@pytest.mark.slow
def test_the_perft_command_prints_the_count_last_and_refuses_a_bad_fen():
    lines = kosumi("perft", KIWIPETE, 2).stdout.splitlines()
    assert (len(lines), lines[-1]) == (49, "2039")
    assert "e1g1: 43" in lines
    refused = kosumi("perft", "8/8/8/8/8/8/8/K7 w - - 0 1", 2)
    assert (refused.returncode, refused.stdout) == (2, "")
    assert "no king" in refused.stderr and refused.stderr.count("\n") == 1


STEPS = """
from board.chess.bitboards.compiler import compiled

@compiled
def total(number):
    return 0 if number == 0 else total(0) + total(number - 1) + STEP

STEP = {}
"""
MAIN = """
from board.chess.bitboards.compiler import entry_point
from steps import total

@entry_point
def run(number):
    return total(number) + total(1)

print(run(4), "cached" if run.stats.cache_hits else "compiled")
"""


@pytest.mark.slow
def test_the_cache_survives_recursion_edits_elsewhere_races_damage_and_no_folder(tmp_path):
    (tmp_path / "steps.py").write_text(STEPS.format(1))
    (tmp_path / "main.py").write_text(MAIN)
    cache = tmp_path / "cache"

    def run(processes=1):
        options = {"env": environment() | {"XDG_CACHE_HOME": os.fspath(cache)}, "text": True}
        command = [sys.executable, "-B", tmp_path / "main.py"]
        started = [
            subprocess.Popen(command, stdout=subprocess.PIPE, **options) for _ in range(processes)
        ]
        return [each.communicate(timeout=300)[0].split() for each in started]

    assert [output[0] for output in run(processes=2)] == ["5", "5"]
    assert run() == [["5", "cached"]]
    (tmp_path / "steps.py").write_text(STEPS.format(2))
    assert run() == [["10", "compiled"]]
    for file in cache.rglob("__main__.run-*"):
        file.write_bytes(file.read_bytes()[:-100])
    assert run() == [["10", "compiled"]]
    shutil.rmtree(cache)
    cache.write_text("a file, so that no folder can be made here")
    assert run() == [["10", "compiled"]]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["cache", "main.py", "steps.py"]
