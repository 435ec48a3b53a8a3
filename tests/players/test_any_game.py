"""Self-play and the gate, in a game with extra turns that may go on for ever."""

import numpy as np
import pytest

from board import outside
from board.plugin import PluginSettings
from infra.run.records import read_moves
from infra.stubs.selfplay_pb2 import ENDING_RESIGNATION, ENDING_RULES
from kosumi.recipes.composing import load_recipe
from kosumi.runs.export import players_of
from learner.intake.validation import Replayed, Validator
from learner.intake.workers import ExampleMaker
from players.matches.batched_player import batched_player_for
from players.matches.pairs import PairPlay
from players.model import Model
from players.selfplay.devices import LanesProgram
from players.selfplay.host import SelfPlay
from players.selfplay.recorder import Recorder, targets_of
from tests.games import Maze

pytestmark = pytest.mark.slow
NAME, GAME = "tests.games:Maze", Maze(seed=6, loops=True)


@pytest.fixture
def recipe():
    outside.allow(NAME)
    changes = [f"game.name={NAME}", "game.options={seed=6, loops=true}", "cpu.kernels=false"]
    changes += ["network.blocks=1", "network.channels=4", "evaluator.opening_moves=2"]
    return load_recipe("pgx", changes)


def nodes_of(record):
    nodes = [0]
    for action in read_moves(record).actions:
        nodes.append(GAME.children[nodes[-1], action])
    return np.array(nodes)


def test_self_play_gives_games_that_the_learner_takes_with_the_right_signs(recipe):
    model = Model(recipe)
    selfplay = SelfPlay(LanesProgram(model, 16), resigning_share=0.6, seed=0)
    weights = selfplay.program.loaded(model.network.random_weights(0))
    thresholds = np.linspace(-1, 1, 40)  # so that some resign at each stage of a game
    records = [record for each in thresholds for record in selfplay.play(weights, 0, each)]
    cases = set()
    for record, replay in zip(records, Validator(model.game).replay(records), strict=True):
        assert isinstance(replay, Replayed), replay.reason
        *nodes, end = nodes_of(record)
        assert replay.signs.tolist() == (1 - 2 * GAME.players[nodes]).tolist()
        if record.ending == ENDING_RESIGNATION:
            assert record.outcome == -replay.signs[-1]
            cases.add(f"resigned with player {GAME.players[end]} to move")
        elif not GAME.ends[end]:
            assert (len(nodes), record.outcome) == (GAME.longest_game, 0)
            cases.add("drawn at the limit")
    assert len(cases) == 3


def test_in_the_gate_each_network_makes_the_moves_of_its_own_side(recipe):
    side = batched_player_for(recipe, simulations=2)
    pairs, cases = PairPlay([side] * 2, 6, 2), set()
    weights = [side.model.network.random_weights(seed) for seed in (0, 1)]
    for seed in range(12):
        scores = [s for s in pairs.scores(weights, range(2), [seed], (7, 8)) if s is not None]
        points = 0
        for record in pairs.games:
            (*nodes, end), networks = nodes_of(record), read_moves(record).networks
            assert (networks != networks[0]).tolist() == GAME.players[nodes].astype(bool).tolist()
            assert (record.ending, record.outcome) == (ENDING_RULES, GAME.outcomes[end])
            points += (1 + record.outcome * (1 if networks[0] == 7 else -1)) / 2
            assert len(set(players_of(record, is_match=True))) == 2
            cases.add("ended" if GAME.ends[end] else f"drawn after {len(nodes)}")
        assert sum(scores) == points / 2
    assert cases == {"ended", f"drawn after {GAME.longest_game}"}


def test_the_learner_names_a_plane_that_is_not_finite_in_a_rare_position():
    outside.allow(name := "tests.games:RareNan")
    board, records = PluginSettings(name), []
    for actions in ([0, 7, 14, 21, 28, 35, 1], [0, 1, 2]):
        recorder = Recorder("", may_resign=True)
        for action in actions:
            recorder.add(action, 0, 8, 0, *targets_of(np.eye(1, 42, action)))
        records.append(
            recorder.record(rules=board.sizes.rules, ending=ENDING_RESIGNATION, outcome=-1)
        )
    faults = ExampleMaker([board]).validate(records, [board], 0).faults
    assert faults == {0: ("plane 2 is not finite before move 7", "non_finite")}
