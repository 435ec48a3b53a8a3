"""What Go programs and servers send, and games on their boards and by their rules."""

import json
import re
from dataclasses import replace

import pytest

from board.go.rulesets import RULESETS
from kosumi.gtp import commands
from kosumi.gtp.commands import Gtp
from players.names import NetworkSpec, parse
from tests import tiny
from tests.commands import kosumi
from tests.diagrams import FAULTS, fault

pytestmark = pytest.mark.slow
VERTEX = r"[A-T]\d\d?"
CONVERSATIONS = {
    "sabaki": """
        name; version; protocol_version; list_commands; komi 6.5; boardsize 19; clear_board;
        set_free_handicap D4 Q16; play W D16; lz-analyze B 50; protocol_version; undo;
        lz-genmove_analyze W 50
    """,
    "lizzie": """
        name; version; boardsize 19; komi 7.5; kata-analyze 10 ownership true; play B Q16;
        kata-analyze 10 ownership true; name; time_settings 0 2 1; genmove W
    """,
    "gogui": """
        protocol_version; name; version; list_commands; boardsize 19; clear_board; komi 6.5;
        gogui-setup B D4 B Q16 W K10; gogui-setup_player W; time_settings 600 30 5;
        time_left W 600 0; genmove W
    """,
    "kgsGtp": """
        list_commands; name; version; kgs-rules japanese; boardsize 19; clear_board; komi 0.5;
        kgs-time_settings byoyomi 600 30 5; place_free_handicap 3; play w D17; time_left b 600 0;
        final_status_list dead; genmove b
    """,
    "gtp2ogs": """
        list_commands; boardsize 13; clear_board; komi 6.5; play black D4;
        kgs-time_settings byoyomi -12 30 3; time_left black 30 3; time_left white 30 3;
        genmove white
    """,
}


@pytest.fixture(scope="module")
def engine():
    return Gtp(parse("bundled"), simulations=200)


@pytest.fixture
def ask(engine):
    def ask(*lines):
        return [reply.strip() for reply in "".join(engine.replies(lines)).split("\n\n")[:-1]]

    ask("boardsize 9", "kata-set-rules area", "komi 7.5", "kgs-time_settings none")
    return ask


@pytest.mark.parametrize("program", CONVERSATIONS)
def test_a_programs_opening_is_accepted_and_ends_in_a_move(ask, program):
    lines = [each.strip() for each in CONVERSATIONS[program].split(";")]
    replies = ask(*lines)
    assert [reply[0] for reply in replies] == ["="] * len(lines), replies
    assert re.search(rf"^(=|play) {VERTEX}$", replies[-1], re.MULTILINE)


def test_lizzie_gets_its_name_and_a_score_and_ownership_for_nineteen_lines():
    lines = "name", "boardsize 19", "kata-genmove_analyze b 1000 ownership true"
    done = kosumi("gtp", "--name=KataGo", "--simulations=16", input="\n".join(lines))
    assert done.stdout.startswith("= KataGo\n")
    assert re.search(r"scoreMean -?\d.* ownership( \S+){361}\nplay", done.stdout)
    assert "trained on" not in done.stderr


def test_it_says_when_it_plays_a_board_that_it_has_not_learnt():
    done = kosumi("gtp", "--simulations=16", input="boardsize 7\ngenmove b")
    assert "trained on 9x9, 13x13 and 19x19" in done.stderr


@pytest.mark.parametrize(
    ("name", "score"),
    [
        ("japanese-count.sgf", "W+0.5"),
        ("pass-with-dead-stones.sgf", "W+2.5"),
        ("bent-four.sgf", "W+9.5"),
    ],
)
def test_a_record_is_counted_by_its_rules_which_last_until_the_next_game(ask, name, score):
    before = ask("kata-get-rules")
    assert ask(f"loadsgf {FAULTS / name}", "final_score")[1] == f"= {score}"
    assert ask("kata-get-rules") != before == ask("clear_board", "kata-get-rules")[1:]


@pytest.mark.parametrize(
    ("command", "score"),
    [
        ("name", "B+0.5"),
        ("kgs-rules chinese", "W+1.5"),
        ("kata-set-rules aga", "W+0.5"),
        ('kata-set-rules {"whiteHandicapBonus": "N"}', "W+1.5"),
    ],
)
def test_a_handicap_is_compensated_as_the_rules_say(ask, command, score):
    assert ask(command, *fault("handicap-count.gtp").decode().splitlines())[-2] == f"= {score}"


@pytest.mark.parametrize("rules", RULESETS)
def test_rules_come_back_as_they_were_set(ask, rules):
    told = ask(f"kata-set-rules {rules}", "kata-get-rules")[1][2:]
    assert json.loads(told)["suicide"] == RULESETS[rules].suicide
    assert ask("kgs-rules new_zealand", f"kata-set-rules {told}", "kata-get-rules")[2][2:] == told


def test_it_does_not_pass_at_once_against_a_large_handicap(ask):
    assert re.fullmatch(f"= {VERTEX}", ask(*fault("handicap-pass.gtp").decode().splitlines())[-2])


def test_the_search_knows_superko_and_that_by_japanese_rules_a_triple_ko_has_no_result(ask):
    def analysed(rules):
        lines = f"kata-set-rules {rules}", f"loadsgf {FAULTS / 'triple-ko.sgf'}"
        report = ask(*lines, "kata-genmove_analyze b 1000")[2].splitlines()[-2]
        found = re.findall(r"winrate (\S+).*? pv (.*?)(?: info|$)", report)
        return float(found[0][0]), [variation.split() for _, variation in found]

    chances, variations = analysed("chinese")
    assert chances > 0.85
    for variation in variations:
        ask(f"loadsgf {FAULTS / 'triple-ko.sgf'}")
        for turn, move in enumerate(variation):
            colour = "bw"[turn % 2]
            assert ask(f"lz-analyze {colour} allow {colour} {move} 1")[0][0] == "=", variation
            ask(f"play {colour} {move}")
    assert analysed("japanese")[0] < chances - 0.15


def test_a_network_with_dense_heads_keeps_to_its_board_and_says_why(capsys):
    dense = replace(tiny.network(), recipe=tiny.recipe("network.global_pooling=false"))
    engine = Gtp(NetworkSpec("dense", dense), 8)
    assert list(engine.replies(["boardsize 9"])) == ["? unacceptable size\n\n"]
    assert "plays only 5x5, not 9x9: its dense layers" in capsys.readouterr().err


def test_days_on_the_clock_do_not_fill_the_tree_and_reg_genmove_costs_no_time(monkeypatch):
    monkeypatch.setattr(commands, "MOST_SIMULATIONS_ON_A_CLOCK", 100)
    engine = Gtp(NetworkSpec("tiny", tiny.network()), None)
    lines = ["time_settings 0 259200 2", "reg_genmove b"]
    list(engine.replies(lines))
    assert engine._clocks.of[0].allowance(25) == engine._clocks.of[1].allowance(25)
    told = "".join(engine.replies(["clear_board", "lz-genmove_analyze b 100000"]))
    assert 50 < sum(map(int, re.findall(r"visits (\d+)", told))) <= 100
    assert engine._clocks.of[0].allowance(25) != engine._clocks.of[1].allowance(25)


def test_the_move_that_is_played_is_reported_first_and_beside_the_others(ask):
    ask(f"loadsgf {FAULTS / 'dragon-lives-called-lost.sgf'}")
    *_, report, played = ask("kata-genmove_analyze w 1000")[0].splitlines()
    moves = re.findall(r"info move (\S+)", report)
    assert played == f"play {moves[0]}"
    assert len(moves) > 1
