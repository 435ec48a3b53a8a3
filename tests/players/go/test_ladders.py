"""A network in play, on ladders that are longer than it can see."""

import pytest

from board.go.goban import Goban
from board.go.notation import action_at
from players.analyst import Limits
from players.go.analyst import GoAnalyst
from players.names import BUNDLED, network_named
from tests.diagrams import after

RUNNING = "E5 D5 Q4 E4 D16 F4 R6 E6 F5 G5 F6 F7 G6 H6 G7 G8"


@pytest.mark.slow
def test_it_does_not_run_in_a_lost_ladder_but_judges_that_move_if_asked():
    board, run = after(Goban.begin(19, 7.5), RUNNING), action_at("H7", 19)
    analyst = GoAnalyst(network_named(BUNDLED), 32, seed=0, first=board)
    assert run not in [line.action for line in analyst.analyse(board, Limits(nodes=32)).lines]
    assert analyst.analyse(board, Limits(nodes=8, actions=[run])).lines[0].action == run
