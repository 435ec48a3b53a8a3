import jax
import numpy as np
import pytest

from benchmarks.checks.rules_agreement import compare
from board.go.game import Go
from board.go.notation import action_at, vertex
from board.go.ruled import RuledGo
from board.go.settings import GoSettings
from board.go.setup import Setup
from tests.diagrams import GO5, WHITE, goban, is_legal, jitted, play, position, stones

KO = """
    . X O . .
    X O . O .
    . X O . .
    . . . . .
    . . . . .
"""
WALLS = """
    . X O . .
    . X O . .
    . X . O .
    . X O . .
    . X O . .
"""


def result(state):
    return [np.asarray(part[0]) for part in jitted(GO5.result)(state.position)]


def test_one_move_captures_two_chains():
    before = """
        O . O O X
        X . X X .
        . . . . .
        . . . . .
        . . . . .
    """
    after = """
        . X . . X
        X . X X .
        . . . . .
        . . . . .
        . . . . .
    """
    assert stones(play(position(before), "B5")) == after.split()


def test_suicide_is_illegal_unless_it_captures():
    state = position("""
        . O . X O
        O . O O .
        . . . . .
        O O . . .
        . O X . .
    """)
    assert not is_legal(state, "A5")
    assert not is_legal(state, "A1")
    assert is_legal(state, "E4")


def test_ko_can_be_retaken_only_after_moves_elsewhere():
    state = play(position(KO), "C4")
    assert not is_legal(state, "B4")
    assert is_legal(play(state, "E1 A1"), "B4")


def test_passing_does_not_lift_a_ko():
    assert not is_legal(play(position(KO), "C4 pass pass"), "B4")


def test_sending_two_and_returning_one_breaks_superko():
    state = position("""
        . X . X .
        O O X . .
        . . . . .
        . . . . .
        . . . . .
    """)
    state = play(state, "A5 C5")
    assert not is_legal(state, "B5")
    assert jitted(GO5.worth_searching)(state.position)[0, action_at("B5", 5)]


def test_a_restarted_lane_forgets_the_last_game():
    fresh = position()
    state = GO5.restart(np.array([True]), fresh, play(fresh, "C3 C4 D4"))
    assert stones(play(state, "C3 C4 D4")).count(".") == 22


def test_area_counts_stones_and_territory_but_not_shared_points():
    outcome, score, ownership = result(play(position(WALLS, komi=-0.5), "pass pass"))
    assert (outcome, score) == (-1, 10 - 14 + 0.5)
    assert ownership.reshape(5, 5)[2].tolist() == [1, 1, 0, -1, -1]


def test_a_whole_komi_allows_a_draw():
    state = play(position(WALLS, komi=-4), "pass pass")
    assert GO5.is_over(state.position)[0]
    assert result(state)[:2] == [0, 0]


def test_only_passes_in_a_row_end_the_game():
    assert not GO5.is_over(play(position(), "pass C3 pass").position)[0]


def test_the_move_limit_ends_and_scores_the_game():
    state = play(position(move_limit=1), "C3")
    assert GO5.is_over(state.position)[0]
    assert result(state)[1] == 24.5


def test_white_can_move_first_after_setup_stones():
    assert stones(play(position("X X", to_play=WHITE), "C5"))[:3] == ["X", "X", "O"]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (Setup(0, 9, black=(25,)).text(), "on the board"),
        (Setup(0, 9, black=(3,), white=(3,)).text(), "different points"),
        (Setup(0, 9, black=(0,), white=(1, 5)).text(), "no liberty"),
        ('{"komi": NaN, "move_limit": 9}', "komi"),
        ("seven and a half", "JSON"),
    ],
)
def test_an_impossible_setup_is_refused(text, reason):
    with pytest.raises(ValueError, match=reason):
        GO5.check_setup(text)


def test_the_search_can_be_kept_from_early_passes_and_own_eyes():
    game = Go(GoSettings(size=5, earliest_pass=9, spare_eyes=True))
    state = position(". X . X .  X X . . X  . X . . .  . X", game)

    def searched(state):
        mask = jitted(game.worth_searching)(state.position)[0]
        return {vertex(action, 5) for action in np.flatnonzero(mask)}

    assert {"A5", "pass"}.isdisjoint(searched(state))
    assert "E5" in searched(state)  # between two chains, where it may be needed to connect them
    assert "pass" in searched(play(state, "pass", game))
    assert is_legal(state, "A5", game)


@pytest.mark.parametrize("turns", range(4))
def test_sparing_eyes_leaves_a_sacrifice_in_the_corner(turns):
    diagram = """
        . X . O X
        X X O O X
        O O O X X
        X X X X .
        . X X X X"""
    marks = np.rot90(np.reshape(diagram.split(), (5, 5)), turns)
    game = Go(GoSettings(size=5, spare_eyes=True))
    mask = jitted(game.worth_searching)(position(" ".join(marks.flat), game).position)
    assert np.argwhere(np.rot90(mask[0, :-1].reshape(5, 5), -turns)).tolist() == [[0, 0], [0, 2]]


def test_the_search_for_a_person_spares_no_eye():
    game = RuledGo(GoSettings(size=5, spare_eyes=True))
    ruled = game.position_of(goban(". X X X X" + " X X X X ." + " ." * 15))
    assert game.worth_searching(jax.tree.map(lambda leaf: leaf[..., None], ruled))[0, 0]


@pytest.mark.slow
@pytest.mark.parametrize(("size", "games"), [(5, 300), (6, 50), (9, 30), (19, 1)])
def test_random_games_agree_with_the_reference(size, games):
    tally = compare(size, games, seed=1)
    assert tally["games"] == games
    assert tally["captures"] > 0
    assert size > 5 or tally["longer superko bans"] > 10


@pytest.mark.parametrize(
    "wrong", [{"size": 25}, {"size": 9.0}, {"planes": "nope"}, {"komi": np.nan}, {"name": "chess"}]
)
def test_settings_that_cannot_be_played_are_refused_by_name(wrong):
    with pytest.raises(ValueError, match=f"{next(iter(wrong))} cannot be"):
        GoSettings(**wrong)


OPEN = """
    . X . O .
    . X . O .
    . X . O .
    . . . . .
    . . . . .
"""


def self_play_may_pass(state):
    return bool(jitted(GO5.worth_playing)(state.position)[0, -1])


def test_self_play_neither_passes_on_an_open_board_nor_ends_a_game_there():
    assert not self_play_may_pass(position())
    assert not self_play_may_pass(position(OPEN))
    assert not self_play_may_pass(play(position(OPEN), "pass"))
    assert self_play_may_pass(position(WALLS))  # although one point is nobody's
    assert jitted(GO5.worth_searching)(position(OPEN).position)[0, -1], "a match may"


def test_late_in_a_game_self_play_may_pass_whatever_the_board():
    """The move limit is 50, so a game with 25 moves left has had one for each point."""
    assert not self_play_may_pass(position(OPEN, move_limit=26))
    assert self_play_may_pass(position(OPEN, move_limit=25))
