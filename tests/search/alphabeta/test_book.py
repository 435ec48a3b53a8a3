from collections import Counter

import chess
import chess.polyglot
import pytest

from infra.errors import UserError
from search.alphabeta.book import Book, BookBuilder
from tests.commands import kosumi

PGN = """[Result "1-0"]

1. e4 e5 2. Nf3 Nc6 3. Bc4 Bc5 4. O-O 1-0

[Result "1/2-1/2"]

1. e4 c5 1/2-1/2

[Result "1/2-1/2"]

1. d4 d5 1/2-1/2

[Result "0-1"]

1. f3 e5 0-1

[Result "1-0"]

1. e4 Ke7 1-0
"""


def after(moves, fen=chess.STARTING_FEN):
    board = chess.Board(fen)
    for move in moves.split():
        board.push_san(move)
    return board


def weights(path, board):
    with chess.polyglot.open_reader(path) as reader:
        return {board.san(entry.move): entry.weight for entry in reader.find_all(board)}


@pytest.fixture
def games(tmp_path):
    (path := tmp_path / "games.pgn").write_text(PGN)
    return path


def test_a_book_weighs_moves_by_their_results_as_python_chess_reads_it(games, tmp_path):
    built = kosumi("book", games, "--to", book := tmp_path / "book.bin")
    assert built.returncode == 0 and "from 4 games" in built.stdout
    assert "game 5" in built.stderr
    assert weights(book, after("")) == {"e4": 3, "d4": 1}
    assert weights(book, after("e4")) == {"c5": 1}
    assert weights(book, after("e4 e5 Nf3 Nc6 Bc4 Bc5")) == {"O-O": 2}

    assert kosumi("book", games, "--to", book, "--fewest-games", 2, "--plies", 1).returncode == 0
    assert book.read_bytes().hex() == "463b96181691fc9c" + "031c" + "0003" + "00000000"


def test_castling_and_promotion_are_written_as_polyglot_writes_them(tmp_path):
    builder = BookBuilder(plies=2)
    builder.add(after("O-O b1=N", "4k3/8/8/8/8/8/1p6/4K2R w K - 0 1"), winner=None)
    (path := tmp_path / "book.bin").write_bytes(builder.to_bytes(1))
    with chess.polyglot.open_reader(path) as reader:
        assert {entry.move.uci() for entry in reader} == {"e1h1", "b2b1n"}


def test_weights_beyond_sixteen_bits_keep_their_proportions(tmp_path):
    builder = BookBuilder(plies=1)
    builder.add(after("e4"), chess.WHITE)
    builder.add(after("d4"), None)
    for _ in range(17):
        builder._weights += builder._weights
    (path := tmp_path / "book.bin").write_bytes(builder.to_bytes(1))
    assert weights(path, after("")) == {"e4": 65_535, "d4": 32_767}


def test_moves_are_drawn_by_weight_and_only_from_those_allowed(tmp_path):
    builder, start = BookBuilder(plies=1), after("")
    for move, winner in [("e4", chess.WHITE)] * 2 + [("d4", None)]:
        builder.add(after(move), winner)
    (path := tmp_path / "book.bin").write_bytes(builder.to_bytes(1))
    book, legal = Book(path, seed=0), list(start.legal_moves)
    drawn = Counter(start.san(book.choose(start, legal)) for _ in range(500))
    assert set(drawn) == {"e4", "d4"} and 360 < drawn["e4"] < 440
    assert book.choose(start, [start.parse_san("d4")]) == start.parse_san("d4")
    assert book.choose(start, [start.parse_san("a3")]) is None
    assert book.choose(after("a3"), legal) is None


@pytest.mark.parametrize("data", [None, b"", b"\0" * 17, PGN.encode()[:160]])
def test_what_is_not_a_book_is_refused(tmp_path, data):
    if data is not None:
        (tmp_path / "book.bin").write_bytes(data)
    with pytest.raises(UserError, match="book"):
        Book(tmp_path / "book.bin")


def test_the_command_writes_nothing_over_games_or_from_no_games(games, tmp_path):
    assert kosumi("book", games, "--to", games).returncode == 2
    assert games.read_text() == PGN
    games.write_text("(;GM[1]SZ[9];B[ee])")
    assert kosumi("book", games, "--to", tmp_path / "book.bin").returncode == 2
    assert not (tmp_path / "book.bin").exists()
