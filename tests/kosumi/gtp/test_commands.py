import io
import queue
import re
import threading

import pytest
from sgfmill import boards, common

from board.go.notation import score_text
from board.go.writer import goban_to_sgf
from infra.text import LONGEST_LINE, lines_of
from kosumi.gtp import commands
from kosumi.gtp.commands import Gtp
from players.names import NetworkSpec, parse
from tests import gtp_engine, tiny
from tests.commands import kosumi
from tests.diagrams import SETTLED, goban


@pytest.fixture(scope="module")
def engine():
    return Gtp(NetworkSpec("tiny", tiny.network()), simulations=8)


@pytest.fixture
def ask(engine):
    def ask(*lines):
        return [reply.strip() for reply in engine.replies(lines)]

    ask("clear_board", "komi 7.5", "kata-set-rules area")
    return ask


def test_replies_carry_ids_and_ignore_comments_and_blank_lines(engine):
    lines = ["", "# hello", "7\tprotocol_version # which?\r\n", "8 dance", "quit", "name"]
    assert list(engine.replies(lines)) == ["=7 2\n\n", "?8 unknown command\n\n", "= \n\n"]


def test_it_plays_a_whole_legal_game_and_scores_it_as_sgfmill_does(ask):
    board, passes = boards.Board(5), 0
    for turn in range(300):
        colour = "bw"[turn % 2]
        point = common.move_from_vertex(ask(f"genmove {colour}")[0].removeprefix("= "), 5)
        passes = 0 if point else passes + 1
        if point:
            board.play(*point, colour)
            assert board.get(*point) == colour
        if passes == 2:
            break
    assert turn > 8
    lead = board.area_score() - 7.5
    assert ask("kata-set-rules tromp-taylor", "final_score")[1] == f"= {score_text(lead)}"


@pytest.mark.parametrize(
    "command",
    [
        *("play w C3", "play b Z9", "play red A1", "play b", "komi x", "komi nan", "5", "genmove"),
        *(
            "boardsize 20",
            "boardsize ²",
            "fixed_handicap 2",
            "set_free_handicap A1 B1",
            "loadsgf .",
        ),
        *("time_settings x 0 0", "time_left b x 0", "kgs-time_settings byoyomi 1", "loadsgf x 1"),
        *("final_status_list white", "lz-analyze b interval", "kata-analyze 10 colour red"),
        *("lz-analyze w allow w C3 1", "place_free_handicap 1", "place_free_handicap 3"),
        *("kgs-rules ing", "kata-set-rules {", 'kata-set-rules {"tax":"ALL"}', "gogui-setup b"),
        *('kata-set-rules {"tax":"SEKI"}', 'kata-set-rules {"x":1}', "gogui-setup b pass"),
        "gogui-setup w B3 w D3 w C2 w C4",
    ],
)
def test_a_bad_command_fails_and_changes_nothing(ask, command):
    ask("play b C3")
    before = ask("showboard", "final_score", "kata-get-rules")
    assert ask(command)[0].startswith("?")
    assert ask("showboard", "final_score", "kata-get-rules") == before


def test_one_colour_can_move_twice_and_moves_can_be_undone(ask):
    assert ask("play W a2", "play white B1", "play b A1") == ["=", "=", "? illegal move"]
    assert ask("komi -3", "final_score") == ["=", "= W+22"]
    assert ask("undo", "play b A1", "showboard")[-1].endswith("2 O . . . .\n 1 X . . . .")
    assert ask("undo", "undo", "undo") == ["=", "=", "? cannot undo"]


def test_it_accepts_a_move_that_breaks_superko_and_never_makes_one(ask):
    stones = {"b": "B5 A4 B3", "w": "C5 B4 D4 C3"}
    ask(*(f"play {colour} {each}" for colour in "bw" for each in stones[colour].split()))
    assert ask("PLAY B C4", "play w B4", "play w pass", "play b pass")[1] == "? illegal move"
    assert ask("lz-analyze w allow w B4 1") == ["? no legal move is allowed"]
    assert "B4" not in "".join(ask("kata-genmove_analyze w", "undo")).split("pv")[0]
    assert ask("play w B4") == ["="]


def test_the_handshake_does_not_wait_for_the_network_to_compile(monkeypatch):
    compiled = threading.Event()
    monkeypatch.setattr(commands, "_load", lambda *_: compiled.wait(60))
    lines = [
        "name",
        "list_commands",
        "boardsize 5",
        "clear_board",
        "komi 6",
        "play b C3",
        "lz-analyze",
    ]
    replies = "".join(Gtp(NetworkSpec("tiny", tiny.network()), None).replies(lines))
    compiled.set()
    assert replies.count("=") == len(lines)
    assert "kgs-genmove_cleanup" in replies


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "pattern"),
    [
        (
            "lz-analyze b 1",
            r"(info move \w+ visits \d+ winrate \d+ prior \d+ lcb \d+ order \d+ pv( \w+)+? ?)+",
        ),
        (
            "kata-analyze interval 1 maxmoves 1 avoid b C3 1 ownership true",
            r"info move (?!C3)\w+ .* scoreLead .* order 0 pv [\w ]+ ownership( -?[01]\.\d+){25}",
        ),
    ],
    ids=["lz", "kata"],
)
def test_an_analysis_streams_until_the_next_line_and_changes_nothing(engine, ask, command, pattern):
    before, lines = ask("showboard"), queue.Queue()
    lines.put(f"3 {command}")
    replies = engine.replies(iter(lambda: lines.get(timeout=60), None))
    assert next(replies) == "=3\n"
    reports = [next(replies) for _ in range(5)]
    assert all(re.fullmatch(pattern, report[:-1]) for report in reports)
    assert len(set(reports)) > 1
    lines.put("4 name")
    lines.put(None)
    assert "".join(replies).endswith("\n=4 Kosumi\n\n")
    assert ask("showboard") == before


def test_a_clock_cuts_the_search_short(ask):
    engine = Gtp(NetworkSpec("tiny", tiny.network()), simulations=100_000)
    lines = ["time_settings 0 30 1", "time_left b 0 1", "lz-genmove_analyze b"]
    visits = re.findall(r"visits (\d+)", "".join(engine.replies(lines)))
    assert 0 < sum(map(int, visits)) <= 32


@pytest.mark.slow
def test_handicaps_records_and_dead_stones_on_nine_lines(tmp_path):
    engine = Gtp(parse("bundled"), simulations=32, leaves_dead=True)

    def ask(*lines):
        return [reply.strip() for reply in engine.replies(lines)]

    assert ask(
        "fixed_handicap 2", "undo", "fixed_handicap 2", "clear_board", "fixed_handicap 10"
    ) == [*("= C3 G7", "? cannot undo", "? board not empty", "=", "? invalid number of stones")]
    assert len(set(ask("place_free_handicap 11")[0].split()[1:])) == 11
    assert (
        ask("clear_board", "set_free_handicap A1 A1", "set_free_handicap A1 pass")[1:]
        == ["? bad vertex list"] * 2
    )

    (path := tmp_path / "my game.sgf").write_bytes(
        goban_to_sgf(goban(SETTLED, 1, komi=3).play(81), {})
    )
    assert ask(f"loadsgf {path} 1", f"loadsgf {path}") == ["= white", "= black"]
    assert ask("final_score", "final_status_list dead", "final_status_list seki") == [
        *("= B+6", "= B5\nH5", "=")
    ]
    assert ask("reg_genmove b") == ["= pass"]
    assert ask("kgs-genmove_cleanup b") != ["= pass"]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["random", "uct:50", gtp_engine.player("behaves")])
def test_any_player_of_go_speaks_gtp_on_any_board_and_after_an_undo(name):
    lines = "boardsize 7", "play b D4", "genmove w", "undo", "genmove w", "genmove b", "showboard"
    done = kosumi("gtp", name, input="\n".join([*lines, "lz-analyze"]))
    *replies, board, refusal, _ = done.stdout.split("\n\n")
    assert [each[0] for each in replies] == ["="] * 6, done.stdout + done.stderr
    assert (board.count("X"), board.count("O"), board.count(".")) == (2, 1, 46)
    assert refusal == "? unknown command"


@pytest.mark.slow
def test_set_changes_the_search_of_a_network_and_nothing_else():
    def moves_tried(*flags):
        done = kosumi("gtp", "--simulations=64", *flags, input="lz-genmove_analyze b")
        return done.stdout.splitlines()[-3].count("info move")

    assert moves_tried("--set=analysis.prior_temperature=100", "--set=exploration=100") > 40
    assert moves_tried() < 30
    assert "only keys of analysis" in kosumi("gtp", "--set=search.simulations=5").stderr


def test_a_line_that_is_too_long_is_refused_whole_and_the_next_is_read(engine):
    sent = io.BytesIO(b"7 komi 5" + b" " * 3 * LONGEST_LINE + b"name\nprotocol_version")
    assert max(map(len, lines := list(lines_of(sent)))) == LONGEST_LINE + 1
    assert list(engine.replies(lines)) == ["?7 a line may have 65,536 characters\n\n", "= 2\n\n"]
