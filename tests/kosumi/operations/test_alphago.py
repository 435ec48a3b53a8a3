import json

import jax
import numpy as np
import pytest

from board.go.arena import GoArena
from board.go.goban import Goban
from board.go.writer import goban_to_sgf
from kosumi.operations.alphago import assembled
from kosumi.recipes.assignments import changed
from learner.supervised import alphago
from nets.file import NetworkFile
from nets.go.patterns import playout_policy
from players.go.analyst import GoAnalyst
from players.go.policy_play import PolicyPlay
from players.matches.loop import play_game
from players.model import Model
from players.names import network_named
from tests import tiny
from tests.commands import kosumi
from tests.diagrams import chance, goban

SMALL = "game.size=5", "game.komi=0.5", "network.blocks=1", "network.channels=8", "actor.lanes=16"
STAGES = "supervised", "rollouts", "reinforced", "value"


class Clock:
    """A second passes each time that it is read, so a stage's work is the same on any machine."""

    now = 0

    def monotonic(self):
        self.now += 1
        return self.now


@pytest.fixture
def clock(monkeypatch):
    monkeypatch.setattr(alphago, "time", Clock())


@pytest.mark.slow
def test_one_command_makes_a_player_and_a_second_does_only_what_is_missing(tmp_path):
    arena = GoArena(5, 0.5)
    games = (play_game(arena, [chance(seed), chance(-seed)], arena.first) for seed in range(1, 20))
    (tmp_path / "a.sgf").write_bytes(b"".join(goban_to_sgf(g.end, {}) for g in games))
    command = "alphago", "ag", "a.sgf", "--minutes=0.01", *(f"--set={each}" for each in SMALL)
    assert (done := kosumi(*command, cwd=tmp_path)).returncode == 0, done.stderr
    (tmp_path / "ag" / "alphago.safetensors").unlink()
    assert kosumi(*command, cwd=tmp_path).stdout.count("done already") == len(STAGES)

    supervised, rollouts, _, value, whole = (
        network_named(str(tmp_path / "ag" / f"{name}.safetensors")) for name in (*STAGES, "alphago")
    )
    board = Goban.begin(5, 0.5).play(12).play(7).play(0).play(1)

    def opinion(network):
        model = Model(network.recipe)
        position = jax.tree.map(lambda x: np.asarray(x)[..., None], model.game.position_of(board))
        planes = jax.jit(lambda now: model.game.planes(model.game.pack(now)))(position)
        return model.network.predict(network.weights, planes), position

    (both, position), patterns = opinion(whole), opinion(rollouts)[0]
    np.testing.assert_allclose(both.policy_logits, opinion(supervised)[0].policy_logits, atol=1e-5)
    np.testing.assert_allclose(both.value, opinion(value)[0].value, atol=1e-5)
    in_playouts = playout_policy(jax.device_put(whole.weights["params"]["rollouts"]))(position)
    empty = np.array(list(board.stones)) == 0
    assert in_playouts.any()
    np.testing.assert_allclose(in_playouts.ravel()[empty], patterns.policy_logits[0, :-1][empty])

    match = "match", "ag/alphago.safetensors", "random", "--games=1", "--simulations=8", "--json"
    assert json.loads(kosumi(*match, cwd=tmp_path).stdout)["forfeits"] == []
    assert assembled(supervised, value, rollouts, 1).recipe.search.rollout_share == 1


@pytest.mark.slow
def test_reinforcement_beats_where_it_began_and_the_value_stage_learns_who_wins(clock):
    recipe = tiny.recipe("actor.lanes=64", "learner.learning_rate=0.03", "game.komi=0.5")
    first, said = NetworkFile(tiny.network().weights, recipe, 0), []
    # A random policy has nothing to forget, so it can take far larger steps than a trained one.
    bold = changed(recipe, ["learner.learning_rate=0.15"])
    better = alphago.reinforce(NetworkFile(first.weights, bold, 0), 40, said.append)
    model = Model(recipe)
    lanes = PolicyPlay(model.game, model.network, 256, seed=1)
    outcomes = [lanes.duel(better.weights, first.weights, side)[1] for side in (0, 1)]
    assert (1 + np.mean(outcomes)) / 2 > 0.6

    valuer = alphago.learn_value(first, better, 100, said.append)
    turns, outcome = lanes.play(lambda _: better.weights, better.weights)
    guess = tiny.model().network.predict(valuer.weights, tiny.model().game.planes(turns[20].packed))
    assert np.corrcoef(guess.value, outcome)[0, 1] > 0.3


@pytest.mark.slow
def test_playouts_give_their_share_of_a_value():
    won = goban(". X X X . " + "X X X X X " * 3 + ". . . . .")

    def win_rate(share):
        recipe = tiny.recipe(f"search.rollout_share={share}", "search.score_weight=0")
        analyst = GoAnalyst(NetworkFile(tiny.network().weights, recipe, 0), 1, seed=0)
        analyst.look_at(won)
        return analyst.search.root.wins

    none, half, whole = map(win_rate, (0, 0.5, 1))
    assert abs(none) < 0.5
    assert (half, whole) == pytest.approx(((none + 1) / 2, 1), abs=1e-4)
