import numpy as np
import pytest
from sgfmill import sgf

from board.go.game import Go
from board.go.notation import action_at, vertex
from board.go.settings import GoSettings
from board.go.setup import Setup
from board.go.writer import to_sgf
from tests.diagrams import GO5, jitted, play, position

AGZ = Go(GoSettings(size=5, planes="agz"))


def planes_of(state, game=GO5):
    return np.asarray(jitted(game.planes)(jitted(game.pack)(state.position)))[0]


def marked(plane):
    return " ".join(sorted(vertex(action, 5) for action in np.flatnonzero(plane)))


def test_agz_planes_are_eight_boards_from_the_movers_view_and_a_colour():
    planes = planes_of(play(position(game=AGZ), "A2 A1 B1", AGZ), AGZ)
    assert planes.shape == (5, 5, 17)
    white, black = ([marked(planes[..., 2 * age + side]) for age in range(8)] for side in (0, 1))
    assert white == ["", "A1"] + [""] * 6
    assert black == ["A2 B1", "A2", "A2"] + [""] * 5
    assert not planes[..., 16].any()
    assert planes_of(position(game=AGZ), AGZ)[..., 16].all()


def test_rich_planes_show_liberties_recent_moves_ko_and_komi():
    diagram = """
        . X O . .
        X O . O .
        . X O . .
        . . . . .
        . . . . .
    """
    planes = planes_of(play(position(diagram, komi=7.5), "pass E1 C4"))
    assert [marked(planes[..., index]) for index in range(12)] == [
        *("C3 C5 D4 E1", "A4 B3 B5 C4"),
        *("C5", "C3 E1", "D4"),
        *("C4", "B5", "A4 B3"),
        *("C4", "E1", ""),
        "A5 B4",
    ]
    assert (planes[..., 12:] == [1, 0, 0.5, 0]).all()
    assert (planes_of(play(position(komi=7.5), "C3 pass"))[..., 12:] == [1, 1, -0.5, 1]).all()


@pytest.mark.parametrize("game", [GO5, AGZ])
def test_playing_a_mirrored_game_gives_the_mirrored_planes(game):
    moves = ["A2", "A1", "B1", "D4", "pass", "C2"]
    planes = planes_of(play(position(game=game), " ".join(moves), game), game).reshape(25, -1)
    assert len({tuple(points) for points in game.symmetries.points}) == 8
    for points, actions in zip(*game.symmetries, strict=True):
        mirrored = [vertex(np.argsort(actions)[action_at(move, 5)], 5) for move in moves]
        seen = planes_of(play(position(game=game), " ".join(mirrored), game), game)
        np.testing.assert_array_equal(seen.reshape(25, -1), planes[points])


def test_vertices_count_rows_from_the_bottom_and_skip_the_letter_i():
    assert [vertex(action, 9) for action in (0, 80, 81)] == ["A9", "J1", "pass"]
    assert [action_at(text, 9) for text in ("a9", "J1", "PASS")] == [0, 80, 81]


def test_sgf_keeps_setup_stones_passes_and_awkward_text():
    data = to_sgf(5, Setup(-3.5, 50, black=(0, 6), to_play=1), [24, 25], {"GN": "a]b\\é"})
    record = sgf.Sgf_game.from_bytes(data)
    root, *moves = record.get_main_sequence()
    assert (record.get_komi(), root.get("GN"), root.get("AB")) == (-3.5, "a]b\\é", {(4, 0), (3, 1)})
    assert [node.get_move() for node in moves] == [("w", (0, 4)), ("b", None)]
