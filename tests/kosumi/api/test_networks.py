"""Positions, networks and matches, through `kosumi` alone."""

import xml.etree.ElementTree as ET
from functools import cache
from pathlib import Path

import jax
import numpy as np
import pytest

import kosumi

FAULTS = Path(__file__).parents[2] / "data" / "faults"
bundled = cache(kosumi.load_network)


def test_a_set_up_position_is_played_on_and_drawn():
    first = kosumi.Position.go(5, black="A2", white="A1", komi=0.5)
    after = first.play("b1")
    assert (after.moves, after.to_play, first.moves) == (("B1",), 1, ())
    assert " 1 . X . . ." in repr(after)
    assert len(ET.fromstring(after._repr_svg_()).findall("{*}circle")) == 2
    assert "A1" not in after.legal_moves
    assert after.play(["pass", "pass"]).result == "B+24.5"


def test_chess_is_in_its_own_notation():
    mated = kosumi.Position.chess().play("f3 e7e5 g4 Qh4")
    assert (mated.moves, mated.result) == (("f3", "e5", "g4", "Qh4#"), "0-1")
    assert "O-O" in kosumi.Position.chess("4k3/8/8/8/8/8/8/4K2R w K - 0 1").legal_moves
    with pytest.raises(kosumi.UserError, match="does not play chess"):
        bundled().evaluate(mated)


@pytest.mark.parametrize(("moves", "cause"), [("E5 E5", "Move 2, 'E5'"), ("Z1", "Move 1, 'Z1'")])
def test_a_bad_move_is_named(moves, cause):
    with pytest.raises(kosumi.IllegalMoveError, match=cause):
        bundled().evaluate(moves)


@pytest.mark.slow
def test_figures_are_for_the_player_to_move_on_any_board():
    ahead = kosumi.Position.go(black="C7 E7 G7 C5 E5 G5", white="C2 G2", to_play="white")
    seen, lines = bundled().evaluate(ahead), bundled().analyse(ahead, simulations=64)
    assert sum(seen.policy.values()) == pytest.approx(1, abs=1e-5)
    assert set(seen.policy) == set(ahead.legal_moves)
    assert max(seen.win_rate, lines[0].win_rate) < 0.25
    assert max(seen.lead, lines[0].lead) < -5
    assert seen.ownership[1, 4] < -0.5 < seen.ownership[7, 2]
    assert ahead.play(lines[0].variation).moves[0] == lines[0].move
    assert bundled().analyse(ahead, simulations=64) == lines
    assert len(bundled().evaluate(kosumi.Position.go(13)).policy) == 170


@pytest.mark.slow
def test_the_pure_functions_work_in_a_users_own_jit():
    net = bundled()
    game, state = net.game, net.state([[], ["E5"], ["E5", "C3"]])

    @jax.jit
    def think(weights, state):
        planes = game.planes(game.pack(state.position))
        return net.predict(weights, planes), net.search(weights, state, simulations=8)

    prediction, decision = think(net.weights, state)
    win_rate = net.evaluate("E5 C3").win_rate
    assert prediction.expected_outcome()[2] == pytest.approx(2 * win_rate - 1, abs=1e-4)
    assert game.legal(state)[np.arange(3), decision.action].all()
    assert decision.policy[1, 40] == 0 < decision.policy[0, 40]


@pytest.mark.slow
def test_a_match_gives_its_score_and_its_games():
    played = kosumi.match(bundled(), "random", games=2, simulations=8)
    assert (played.points, [game.outcome for game in played.records]) == (2, [1, -1])
    assert played.records[1].players == ("random", "bundled")


def test_records_are_read_and_a_skipped_one_is_named():
    with pytest.warns(UserWarning, match="Skipped .*game.gib"):
        opera, edited = kosumi.read_records(
            *(FAULTS / name for name in ("game.gib", "opera.pgn", "setup-in-game.sgf"))
        )
    assert (opera.moves[-1], opera.outcome, opera.positions[-1].result) == ("Rd8#", 1, "1-0")
    assert len(edited.positions) == len(edited.moves) + 1
