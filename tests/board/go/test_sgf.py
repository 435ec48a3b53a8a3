import random

import pytest

from board.go.counting import count
from board.go.goban import Goban
from board.go.handicap import fixed_handicap
from board.go.notation import vertex
from board.go.record import MOST_MOVES
from board.go.rulesets import RULESETS
from board.go.sgf import RecordError, read_game, read_games
from board.go.writer import goban_to_sgf
from board.records.notes import Note
from tests.diagrams import SETTLED, after, fault, goban


def moves_of(record):
    return " ".join(f"{'BW'[p]}{vertex(a, record.end.size)}" for p, a in record.end.moves())


@pytest.mark.parametrize("seed", range(20))
def test_a_written_game_is_read_back(seed):
    rng = random.Random(seed)
    size = rng.choice([5, 9, 13, 19])
    stones = rng.sample(range(0, size * size, 3), rng.choice([0, 4]))
    board = Goban.begin(size, rng.randint(-20, 20) / 2, stones[:3], stones[3:], rng.randrange(2))
    for _ in range(rng.randrange(60)):
        board = board.turn_of(rng.randrange(2)) if board.last and rng.random() < 0.1 else board
        board = board.play(rng.choice(board.legal_actions()))
    name = "".join(rng.choices("a]\\(;[:é碁", k=8))
    record = read_game(goban_to_sgf(board, {"PB": name, "RE": "W+R"}))
    assert (record.end.stones, record.end.moves()) == (board.stones, board.moves())
    assert (record.komi, record.players[0], record.winner) == (board.komi, name, "white")
    assert record.end.to_play == board.to_play


@pytest.mark.parametrize(
    ("charset", "declared"),
    [
        *((each, "") for each in ("utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp932")),
        ("cp932", "CA[Shift_JIS]"),
        ("cp932", "CA[UTF-8]"),
        ("utf-8", "CA[GB2312]"),
        ("utf-8", "CA[no-such-charset]"),
    ],
)
def test_any_charset_is_read_even_where_half_a_character_is_a_backslash(charset, declared):
    name = "これは本因坊戦の第一局の棋譜です。山田能"
    text = f"From the club:\r\n(;SZ[9]{declared}PB[{name}];B[ee];W[cc])\r\n"
    record = read_game(text.encode(charset))
    assert (moves_of(record), record.players[0]) == ("BE5 WC7", name)


@pytest.mark.parametrize(
    ("text", "moves"),
    [
        ("(;SZ[9];B[aa](;W[bb];B[tt])(;W[cc]))", "BA9 WB8 Bpass"),
        ("(;SiZe[9];Black[aa];White[])", "BA9 Wpass"),
        ("(;SZ[21];B[tt])", "BU2"),
        ("(SZ[9];B[aa];B[bb])", "BA9 BB8"),
        ("(;SZ[9:9]B[aa];C[only a comment];W[BB])", "BA9 WB8"),
    ],
)
def test_the_main_line_is_read_in_old_and_odd_spellings(text, moves):
    assert moves_of(read_game(text.encode())) == moves


@pytest.mark.parametrize(
    ("text", "black", "to_play"),
    [
        ("HA[2]AB[cg][gc]", "G7 C3", 1),
        ("HA[2];AB[cg,gc];W[ee]", "G7 C3", 1),
        ("HA[2];W[ee]", "G7 C3", 1),
        ("AB[aa:bb];AE[aa]PL[W]", "B9 A8 B8", 1),
        ("HA[2];B[cg];B[gc];W[ee]", "", 0),
    ],
)
def test_setup_and_handicap_stones(text, black, to_play):
    first = read_game(f"(;SZ[9]{text})".encode()).end.line()[0]
    assert ([vertex(p, 9) for p in first.points_of(0)], first.to_play) == (black.split(), to_play)


@pytest.mark.parametrize(
    ("text", "komi"),
    [
        ("6,5", 6.5),
        ("650", 6.5),
        ("375", 7.5),
        ("325", 6.5),
        ("-5.50", -5.5),
        ("90", 90),
        ("", None),
        *((each, 7.5) for each in ("3.75", "3,750", "3¾", "3 3/4", "3又3/4子", "7½", "7目半")),
        *(("0.25", 0.5), ("-1.75", -3.5), ("4子", 8), ("3/4", 1.5), ("50", 50)),
    ],
)
def test_komi_in_its_spellings(text, komi):
    assert read_game(f"(;KM[{text}])".encode()).komi == komi


@pytest.mark.parametrize(
    ("winner", "results"),
    [
        ("black", ["B+R", "b+", "B+3.5", "Black wins by 2", "黒中押し勝ち"]),
        ("white", ["W+Time", "W + 0.5", "W+ (but B does not lose)", "白中盘胜"]),
        ("draw", ["0", "Draw", "Jigo"]),
        (None, ["", "?", "Void", "Both lost", "Unfinished", "0.5", "0-1"]),
    ],
)
def test_results_in_their_spellings(winner, results):
    assert {read_game(f"(;RE[{each}])".encode()).winner for each in results} == {winner}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "not valid SGF"),
        ("(;SZ[9];B[aa];W[b", "cut short"),
        ("(;SZ[9];B[aa];W[aa])", r"move 2, W\[aa\]: the point is occupied"),
        ("(;SZ[9];B[kk])", "move 1.*off the board"),
        ("(;SZ[9];B[aa];AW[ab][ba])", "setup stones: after move 1, .* no liberty"),
        ("(;SZ[9]AB[aa]AW[ab][bb][ca];B[ba])", "move 1.*suicide"),
        ("(;SZ[9:13])", "board size"),
        ("(;KM[six])", "komi"),
        ("(;GM[3])", "not Go"),
        ("(;" + ";B[];W[]" * MOST_MOVES + ")", "too long"),
    ],
    ids=lambda each: each[:20],
)
def test_a_game_that_cannot_be_used_is_refused_with_its_cause(text, cause):
    with pytest.raises(RecordError, match=cause):
        read_game(text.encode())


def test_one_bad_game_does_not_spoil_a_collection_and_nesting_has_no_limit():
    deep = "(;SZ[9]" + "(;C[x]" * 20_000 + ";B[aa]" + ")" * 20_001
    games = list(read_games(f"(;B[aa])(;B[aa];W[aa])\n{deep}".encode()))
    assert [type(each).__name__ for each in games] == ["Record", "RecordError", "Record"]
    assert moves_of(games[2]) == "BA9"


def test_a_record_may_change_the_turn_or_the_stones_and_is_written_back_so():
    assert read_game(fault("player-after-moves.sgf")).end.to_play == 1
    edited = read_game(fault("setup-in-game.sgf"))
    stones = [[vertex(each, 9) for each in edited.end.points_of(player)] for player in (0, 1)]
    assert stones == [["G7", "D6"], ["E5", "C3", "G3"]]
    for name in ("player-after-moves.sgf", "setup-in-game.sgf", "suicide-nz.sgf"):
        record = read_game(fault(name))
        again = read_game(record.written({}))
        assert [(b.stones, b.to_play) for b in again.boards()] == [
            (b.stones, b.to_play) for b in record.boards()
        ]
        assert again.described() == record.described()


@pytest.mark.parametrize("name", ["setup-in-game.sgf", "suicide-nz.sgf"])
def test_what_self_play_cannot_replay_is_not_learnt_from(name):
    with pytest.raises(RecordError, match=r"during the game|suicide"):
        read_game(fault(name)).example()


@pytest.mark.parametrize(
    ("text", "rules"),
    [
        *(("japanese", "japanese"), ("JP", "japanese"), ("日本", "japanese"), ("Korean", "korean")),
        *(("Chinese", "chinese"), ("中国规则", "chinese"), ("AGA (Area)", "aga"), ("GOE", None)),
        *(("New Zealand", "new-zealand"), ("Tromp-Taylor", "tromp-taylor"), ("", None)),
    ],
)
def test_rules_in_their_spellings(text, rules):
    assert read_game(f"(;RU[{text}])".encode()).described()["rules"] == rules


@pytest.mark.parametrize("handicap", [0, 3])
@pytest.mark.parametrize("rules", RULESETS.values(), ids=RULESETS)
def test_the_rules_and_handicap_that_are_written_give_the_same_count(rules, handicap):
    stones = fixed_handicap(9, handicap) if handicap else []
    board = Goban.begin(9, 0.5, stones, to_play=int(handicap > 0), rules=rules).play(0).play(80)
    data = goban_to_sgf(board, {})
    assert count(read_game(data).end) == count(board)
    assert (b"HA[3]" in data) == bool(handicap)


def test_fox_writes_komi_in_hundredths_and_names_in_its_own_charset():
    assert read_game(fault("fox-km50.sgf")).komi == 0.5
    assert read_game(b"(;AP[foxwq]RU[Chinese]KM[50])").komi == 1
    record = read_game(fault("fox-gbk-names.sgf"))
    assert (record.players, record.komi) == (("清风", "明月"), 7.5)


@pytest.mark.parametrize(
    ("spoilt", "cause"),
    [
        (fault("bracket-in-comment.sgf"), "goes on after its end"),
        (b"(;SZ[9];B[aa]C[(a [1k]) b](;W[bb])(;W[cc]))", "goes on after its end"),
        (b"(;SZ[9];B[aa];W[bb]", "cut short"),
        (b"(;SZ[9];B[cc]C[cut in a comm", "cut short"),
        (b"(;SZ[9];B[aa]C[a [1k] b];W[bb])", "stray text"),
        (b"(;SZ[9]C[" + b"\\]" * 2**21 + b"])", "4 MB"),
    ],
    ids=range(6),
)
def test_a_game_whose_syntax_is_spoilt_is_refused_and_those_around_it_are_read(spoilt, cause):
    whole = b"(;GM[1]SZ[9];B[aa])\n"
    for following in (0, 2):
        first, refusal, *later = read_games(whole + spoilt + whole * following)
        assert cause in str(refusal)
        assert list(map(moves_of, [first, *later])) == ["BA9"] * (1 + following)


@pytest.mark.parametrize(
    ("root", "komi"),
    [
        ("AP[Sabaki:0.52]RU[Chinese]KM[350]", 7),
        ("AP[Sabaki:0.52]RU[Chinese]KM[375]", 7.5),
        ("AP[Sabaki:0.52]RU[Japanese]KM[650]", 6.5),
        ("AP[Sabaki:0.52]RU[Chinese]KM[50]TC[3]TT[30]RL[0]", 1),
        ("RU[Chinese]KM[50]", 50),
    ],
)
def test_foxs_komi_is_understood_after_another_program_has_saved_the_game(root, komi):
    assert read_game(f"(;{root})".encode()).komi == komi


def test_cyberoro_gives_the_komi_in_ko():
    record = read_game(fault("cyberoro-ko-komi.sgf"))
    assert record.komi == read_game(record.assuming(None)[0].written({})).komi == 6.5
    assert read_game(b"(;SZ[9];B[aa]KO[])").komi is None


def test_a_second_review_replaces_the_firsts_notes_and_sabaki_gets_both_graphs():
    record = read_game(b"(;SZ[9];B[aa]C[Too low.])")
    for comment in ("Black's chances: 9%. White leads by 3.2.", "Black's chances: 5%."):
        record = read_game(data := record.written({1: Note(comment, 0.05, -3.25)}))
    assert record.comments == {1: "Too low.\n\nBlack's chances: 5%."}
    assert b"SBKS[-3.25]" in data and b"SBKV[5.00]" in data


@pytest.mark.parametrize("dead", [{37, 43}, {43}, set()])
def test_the_dead_stones_of_a_count_are_kept_as_territory_marks(dead):
    end = after(goban(SETTLED), "pass pass")
    record = read_game(read_game(goban_to_sgf(end, {}, dead=dead)).written({}))
    assert record.dead == dead
    assert record.agreed_count()[0] == count(end, dead).lead
    assert read_game(goban_to_sgf(end, {})).agreed_count() is None
