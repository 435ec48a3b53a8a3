import gzip
import io
import random
from pathlib import Path

import chess
import chess.pgn
import pytest

from board.chess.pgn import read_games
from board.chess.writer import to_pgn
from board.errors import RecordError
from board.records.notes import Note
from tests.diagrams import fault

SHARED = Path(__file__).parents[4] / "shared" / "data" / "chess"
GAME = '[White "Réti"]\n[Black "Åberg"]\n[Result "0-1"]\n\n1. f3 e5 2. g4 Qh4# 0-1\n'


def read(text):
    return list(read_games(text if isinstance(text, bytes) else text.encode()))


def moves(game):
    return " ".join(move.uci() for move in game.end.move_stack)


def random_game(rng):
    board = chess.Board()
    while not board.is_game_over() and rng.random() > 0.005:
        board.push(rng.choice(list(board.legal_moves)))
    return board


@pytest.mark.parametrize("seed", range(20))
def test_a_random_game_survives_the_round_trip_with_any_names(seed):
    board, name = random_game(rng := random.Random(seed)), 'a"b\\c] [Result "1-0"] {é(;'
    players = ["".join(rng.sample(name, len(name))).strip(), name]
    tags = {"White": players[0], "Black": players[1], "Result": board.result()}
    (game,) = read(to_pgn(board, tags))
    assert (game.end.move_stack, list(game.players)) == (board.move_stack, players)
    assert game.result == board.result()


@pytest.mark.parametrize("seed", range(5))
def test_a_damaged_file_gives_games_or_reasons_and_never_raises(seed):
    data = bytearray(to_pgn(random_game(rng := random.Random(seed)), {}) * 2)
    for _ in range(60):
        data[rng.randrange(len(data))] = rng.choice(b'(){}[]";%$.\n 1aN\xff')
        assert all(
            isinstance(each, RecordError) or each.end.is_valid() for each in read(bytes(data))
        )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "latin-1"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_it_is_read_however_it_was_saved(encoding, newline):
    games = read((GAME * 2).replace("\n", newline).encode(encoding))
    assert [(g.players, g.winner, len(g.end.move_stack)) for g in games] == [
        (("Réti", "Åberg"), "black", 4)
    ] * 2


@pytest.mark.parametrize(
    "text",
    [
        "1.e4 e5 2.Nf3 Nc6 3.Bc4 Nf6 4.0-0",
        "1. e2-e4 e7e5 2. ♘f3 ♞c6 3. Bf1-c4 Ng8f6 4. o-o",
        '1. e4! $1 {a [Tag "x"] (\n\n} 1... e5?! ; 2. d4\n2. Nf3 += Nc6 3. Bc4 ± Nf6 4. O-O +-',
        "1. e4 (1. d4 d5 (1... Zz9 1-0) {)}) e5\n\n2. Nf3 Nc6\n%2. h4\n3 Bc4 3…Nf6 4. O-O *",
        'My game:\n[Event "A "B" \\"] [Site ""]\n1. e4 e5 2. Nf3 Nc6 3. Bc4 Nf6 4. O-O\x1a',
        "1. e4 " + "(1. d4 " * 5000 + ")" * 5000 + " e5 2. Nf3 Nc6 3. Bc4 Nf6 4. O-O",
    ],
    ids=range(6),
)
def test_the_main_line_is_found_in_any_dress(text):
    assert list(map(moves, read(text))) == ["e2e4 e7e5 g1f3 b8c6 f1c4 g8f6 e1g1"]


def test_results_come_from_the_tag_or_the_moves_and_games_need_no_blank_lines():
    text = '[Result "½-½"]\n[Result "1-0"]\n1. e4\n[Result "*"]\n1. d4 0:1 1. c4 *'
    assert [(g.winner, moves(g)) for g in read(text)] == [
        ("draw", ""),
        ("white", "e2e4"),
        ("black", "d2d4"),
        (None, "c2c4"),
    ]


def test_a_game_may_begin_anywhere_and_with_black():
    (game,) = read('[FEN "4k3/8/8/8/1p6/8/P5p1/4K3 b - - 0 9"]\n9... g1=N 10. a4 bxa3e.p.')
    assert (moves(game), game.example().first_player) == ("g2g1n a2a4 b4a3", 1)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1. e4 e5 2. Sf3", "move 2. Sf3: it is not a move"),
        ("1. e4 e4", "illegal move: move 1... e4"),
        ("1. Nf3 e5 2. d3 e4 3. Nd2", "move 3. Nd2: more than one"),
        ("1. e4 -- 2. d4", "no pass"),
        ("1. e4 {never closed", "comment is not closed"),
        ("1. e4 (1. d4", "variation is not closed"),
        ("1. e4 ) e5", "did not begin"),
        ('[Variant "Atomic"]\n1. e4', "not chess"),
        ('[FEN "8/8/8/8/8/8/8/8 w - - 0 1"]\n*', "first position"),
        ('[Result "1-0"]\n1. e4 0-1', "its tag says 1-0"),
        ("1. f3 e5 2. g4 Qh4 1-0", "after a mate"),
        ("1. " + "Nf3 Nf6 Ng1 Ng8 " * 751, "too long"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_game_is_refused_with_its_cause_and_the_next_is_read(text, cause):
    fault, game = read(f'[Event "a"]\n{text}\n\n[Event "b"]\n{GAME}')
    assert cause in str(fault)
    assert (game.winner, game.players[0]) == ("black", "Réti")


@pytest.mark.parametrize("data", [b"", b"just words", bytes(range(256))])
def test_a_file_with_no_game_says_so(data):
    assert [each.reason for each in read(data)] == ["not valid PGN"]


@pytest.mark.skipif(not SHARED.exists(), reason="needs public records")
def test_public_files_are_read_as_python_chess_reads_them():
    for path in (SHARED / "pgn-odd").iterdir():
        data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        text = io.StringIO(data.decode(), newline=None)
        theirs = iter(lambda text=text: chess.pgn.read_game(text), None)
        if path.name.startswith("headers-only"):  # python-chess runs these together
            assert len(read(data)) == data.count(b"[Event ")
            continue
        for ours, other in zip(read(data), theirs, strict=True):
            assert isinstance(ours, RecordError) == bool(other.errors), path
            assert other.errors or ours.end.move_stack == list(other.mainline_moves())


def test_rights_that_cannot_hold_are_dropped_from_a_fen():
    (game,) = read('[FEN "6k1/5ppp/8/8/8/8/8/R3K3 w KQkq e6 0 1"]\n1. Ra8# 1-0')
    assert game.end.root().fen() == "6k1/5ppp/8/8/8/8/8/R3K3 w Q - 0 1"


def test_a_game_is_written_back_with_the_tags_that_pgn_allows():
    (game,) = read('[Résumé "a"]\n[_b "b"]\n[WhiteElo "1500"]\n1. e4 *')
    assert read(game.written({}))[0].tags["WhiteElo"] == "1500"


def test_a_standard_tag_in_other_letters_is_written_back_once():
    (game,) = read('[EVENT "a"]\n[site "b"]\n[dATE "2001.02.03"]\n[round "4"]\n1. e4 *')
    (again,) = read(game.written({}))
    assert dict(again.tags) == {"Event": "a", "Site": "b", "Date": "2001.02.03", "Round": "4"}


def test_clocks_and_comments_are_kept_and_a_second_review_replaces_the_first():
    record = next(read_games(fault("review-drops-clocks.pgn")))
    for score in (30, -45):
        note = Note(f"White's chances: {abs(score)}%.", 0.5, centipawns=score)
        record = next(read_games(data := record.written(dict.fromkeys(range(8), note))))
    assert (data.count(b"[%eval"), data.count(b"chances"), data.count(b"[%clk")) == (8, 8, 7)
    own, note = "[%eval -0.45] [%clk 0:02:55.3] I was unsure here", "White's chances: 45%."
    assert f"{{ {own} }} {{ {note} }}" in " ".join(data.decode().split())


def test_a_comment_keeps_its_own_characters_and_one_in_a_variation_is_left_out():
    text = '{prose} [White "a"] {First…} 1. e4 {♘ ½} (1. d4 {no}) 1… e5 ; why?\n½-½'
    record = next(read_games(text.encode()))
    assert (record.comments, record.winner) == ({0: "First…", 1: "♘ ½", 2: "why?"}, "draw")
