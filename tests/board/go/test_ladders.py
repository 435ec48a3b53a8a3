import pytest

from board.go.goban import Goban
from board.go.ladders import lost_ladders
from board.go.notation import action_at
from tests.diagrams import after

BLACK_IN_ATARI = "E5 D5 Q4 E4 D16 F4 R6 E6"  # and a ladder would run to the upper right


def lost_after(moves):
    return lost_ladders(after(Goban.begin(19, 7.5), moves))


@pytest.mark.parametrize(
    ("sequel", "run"), [("", "F5"), ("F5 G5 F6 F7", "G6"), ("F5 G5 F6 F7 G6 H6 G7 G8", "H7")]
)
def test_a_ladder_across_the_empty_board_is_lost(sequel, run):
    assert lost_after(f"{BLACK_IN_ATARI} {sequel}") == {action_at(run, 19)}


def test_a_stone_in_the_ladders_path_breaks_it():
    assert not lost_after(BLACK_IN_ATARI.replace("Q4", "Q16"))


def test_the_attacker_has_lost_no_ladder():
    assert not lost_after(f"{BLACK_IN_ATARI} A19")


def test_a_short_sacrifice_on_the_edge_is_left_to_the_search():
    assert not lost_after("E2 D2 Q4 E3 D16 F2")
