import pytest

from players.go import passing
from players.go.analyst import GoAnalyst
from players.names import BUNDLED, network_named
from tests.diagrams import goban

ONLY_ITS_EYES_ARE_LEFT = """
    . X X O .
    X X X O O
    . X X O .
    X X X O O
    X X X O O"""


@pytest.mark.slow
def test_it_passes_and_keeps_its_eyes_even_if_it_thinks_the_game_unfinished(monkeypatch):
    monkeypatch.setattr(passing, "_ways_to_finish", lambda *_: [])
    monkeypatch.setattr(passing, "_is_early_to_pass", lambda *_: True)
    board = goban(ONLY_ITS_EYES_ARE_LEFT)
    analyst = GoAnalyst(network_named(BUNDLED), 200, seed=0, first=board)
    assert passing.choose(analyst, board, passing.PassPolicy(200)) == board.pass_action
