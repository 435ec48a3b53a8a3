from types import SimpleNamespace

import jax
import numpy as np
import pytest

from board.go.setup import Setup
from infra.run.records import read_moves
from infra.stubs.selfplay_pb2 import ENDING_RESIGNATION
from learner.intake.validation import Replayed, Validator
from players.model import Model
from players.selfplay import pace
from players.selfplay.devices import LanesProgram
from players.selfplay.host import SelfPlay
from tests import tiny

FIXED_KOMI = tiny.recipe("game.komi_spread=0")


@pytest.fixture(autouse=True)
def unhurried(monkeypatch):
    """Let every call make all its moves, however slow the machine."""
    monkeypatch.setattr(pace, "FIRST_ROUNDS", pace.MOST_ROUNDS)
    monkeypatch.setattr(pace, "CALL_SECONDS", 1e9)


def play(selfplay, calls, network=0, resign_below=None):
    weights = selfplay.program.loaded(tiny.network(network).weights)
    return [
        record for _ in range(calls) for record in selfplay.play(weights, network, resign_below)
    ]


def assert_all_valid(records):
    verdicts = Validator(tiny.model().game).replay(records)
    assert [each.reason for each in verdicts if not isinstance(each, Replayed)] == []


@pytest.mark.slow
def test_games_survive_a_new_champion_and_a_new_recipe(caplog):
    selfplay = SelfPlay(LanesProgram(tiny.model(), 8), resigning_share=0, seed=0)
    tiny.network(1)
    records = play(selfplay, 1)
    with jax.log_compiles():
        records += play(selfplay, 1, network=1)
    assert "Compiling" not in caplog.text

    changes = "search.rule=puct", "search.simulations=3", "game.komi=-40"
    selfplay.configure(LanesProgram(Model(tiny.recipe(*changes)), 12), resigning_share=0)
    records += play(selfplay, 12, network=1)
    assert_all_valid(records)
    old = [read_moves(record) for record in records if Setup.parse(record.setup).komi > -20]
    assert 8 <= len(old) < len(records)  # some may have ended before the change
    seen = [(moves.networks[7:9].tolist(), moves.simulations[15:17].tolist()) for moves in old]
    assert ([0, 1], [4, 3]) in seen


@pytest.mark.slow
def test_only_games_that_may_resign_do():
    selfplay = SelfPlay(LanesProgram(tiny.model(), 16), resigning_share=0.7, seed=0)
    records = play(selfplay, 20, resign_below=-0.001)
    assert_all_valid(records)
    resigned = [record for record in records if record.ending == ENDING_RESIGNATION]
    assert len(resigned) > 20
    assert 0.1 < np.mean([not record.may_resign for record in records]) < 0.5
    for record in resigned:
        moves = read_moves(record)
        assert record.may_resign
        assert moves.root_values[-1] <= np.float16(-0.001) <= moves.root_values[:-1].min(initial=0)
        assert record.outcome == (-1 if len(moves.actions) % 2 else 1)


@pytest.mark.slow
@pytest.mark.parametrize("rule", ["gumbel", "puct"])
def test_only_moves_after_a_settled_value_are_hurried_and_some_of_those_are_spared(rule):
    settled = 2**-8  # which a random network's values pass long before a game's end
    changes = f"search.rule={rule}", f"search.settled_value={settled}", "search.settled_share=0.3"
    program = LanesProgram(Model(tiny.recipe(*changes)), 16)
    records = play(SelfPlay(program, resigning_share=0, seed=0), 20)
    assert_all_valid(records)
    games = [read_moves(record) for record in records]
    assert all(game.simulations[0] == 4 for game in games)
    before = np.abs(np.concatenate([game.root_values[:-1] for game in games]))
    spent = np.concatenate([game.simulations[1:] for game in games])
    assert set(spent[before < settled]) == {4}
    assert set(spent[before > settled]) == {0, 4}
    is_pass = np.concatenate([game.actions[1:] == 25 for game in games])  # those are all searched
    assert spent[(before > settled) & ~is_pass].mean() / 4 == pytest.approx(0.3, abs=0.1)


@pytest.mark.slow
def test_a_search_cut_into_short_calls_plays_the_same_games():
    whole, cut = (SelfPlay(each, 0, seed=0) for each in [LanesProgram(Model(FIXED_KOMI), 4)] * 2)
    expected, found = play(whole, 8), []
    for _ in range(200):
        cut.pace.rounds = 3  # less than one move's
        found += play(cut, 1)
    assert len(expected) >= 4
    assert found[: len(expected)] == expected


def test_calls_are_sized_to_the_time_that_a_round_takes(monkeypatch):
    monkeypatch.undo()
    clock, paced, given = [0.0], pace.Pace(), []
    monkeypatch.setattr(pace, "time", SimpleNamespace(monotonic=lambda: clock[0]))
    for round_seconds in (1 / 64, 1 / 64, 1 / 64, 1 / 4, 4, 4):
        with paced.call(needed=1600) as rounds:
            given.append(rounds)
            clock[0] += rounds * round_seconds
    assert given == [2, 16, 96, 96, 6, 1]


def test_games_differ_from_each_other():
    records = tiny.games(60)
    assert len({record.actions for record in records}) == 60
    assert len({record.setup for record in records}) > 5
