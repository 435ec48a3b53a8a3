"""A young network likes to pass, and self-play must not let that end its games."""

from functools import cache

import numpy as np
import pytest

from infra.run.records import read_moves
from kosumi.recipes.composing import load_recipe
from learner.intake.validation import Replayed, Validator
from players.model import Model
from players.names import network_named
from players.selfplay.devices import LanesProgram
from players.selfplay.host import SelfPlay
from tests.diagrams import FAULTS

pytestmark = pytest.mark.slow
PASS = 81


@cache
def games_of_a_collapsed_champion():
    """Its first choice from move 40 on is a pass. Its games once lasted 45 moves."""
    model = Model(load_recipe("go9", []))
    selfplay, games = SelfPlay(LanesProgram(model, 48), resigning_share=0, seed=0), []
    weights = network_named(str(FAULTS / "passes-early.safetensors")).weights
    weights = selfplay.program.loaded(weights)
    for _ in range(60):
        games += selfplay.play(weights, 0, None)
    assert all(isinstance(each, Replayed) for each in Validator(model.game).replay(games))
    return games


def test_its_games_are_played_out_and_either_side_can_win():
    games = games_of_a_collapsed_champion()
    assert len(games) > 100
    assert np.mean([len(read_moves(game).actions) for game in games]) > 80
    assert 0.1 < np.mean([game.outcome > 0 for game in games]) < 0.9


def test_many_moves_are_hurried_but_never_a_pass():
    moves = [read_moves(game) for game in games_of_a_collapsed_champion()]
    actions = np.concatenate([each.actions for each in moves])
    hurried = np.concatenate([each.simulations == 0 for each in moves])
    assert hurried.mean() > 0.25
    assert (actions == PASS).any()
    assert not hurried[actions == PASS].any()
