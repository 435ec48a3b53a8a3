import pytest
from sgfmill import boards, common

from kosumi.gtp import Gtp
from tests import tiny


@pytest.fixture(scope="module")
def engine():
    return Gtp(tiny.network(), simulations=8)


@pytest.fixture
def ask(engine):
    def ask(*lines):
        return [reply.strip() for reply in engine.replies(lines)]

    ask("clear_board", "komi 7.5")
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
    assert ask("final_score") == [f"= {'B' if lead > 0 else 'W'}+{abs(lead)}"]


@pytest.mark.parametrize(
    "command",
    ["play w C3", "play b Z9", "play red A1", "play b", "komi x", "komi nan", "boardsize 9", "5"],
)
def test_a_bad_command_fails_and_changes_nothing(ask, command):
    ask("play b C3")
    before = ask("showboard", "final_score")
    assert ask(command)[0].startswith("?")
    assert ask("showboard", "final_score") == before


def test_one_colour_can_move_twice_and_moves_can_be_undone(ask):
    assert ask("play W a2", "play white B1", "play b A1") == ["=", "=", "? illegal move"]
    assert ask("komi -3", "final_score") == ["=", "= W+22"]
    assert ask("undo", "play b A1", "showboard")[-1].endswith("2 O . . . .\n 1 X . . . .")
    assert ask("undo", "undo", "undo") == ["=", "=", "? cannot undo"]
