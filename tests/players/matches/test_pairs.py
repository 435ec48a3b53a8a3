import copy

import jax
import numpy as np
import pytest

from infra.run.records import read_moves
from players.matches.batched_player import batched_player_for
from players.matches.pairs import PairPlay
from tests import tiny

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def scores():
    recipe = tiny.recipe("game.earliest_pass=0", "game.komi=0.5")
    pairs = PairPlay([batched_player_for(recipe, simulations=1)] * 2, width=6, opening_moves=2)

    def play(first, second, numbers, seed=0):
        return [s for s in pairs.scores([first, second], numbers, [seed]) if s is not None]

    return play


def passing_with(logit, seed=0):
    weights = copy.deepcopy(jax.device_get(tiny.network(seed).weights))
    weights["params"]["extra_policy"]["bias"] = np.float32([logit])
    return weights


def test_a_network_ties_every_pair_with_itself(scores):
    weights = tiny.network().weights
    assert scores(weights, weights, range(12)) == [0.5] * 12


def test_a_network_that_only_passes_loses_with_either_colour(scores):
    eager, idle = passing_with(-50), passing_with(50)
    assert scores(eager, idle, range(5)) == [1.0] * 5
    assert scores(idle, eager, range(5)) == [0.0] * 5


def test_a_pair_depends_on_its_number_and_seed_and_not_on_where_the_match_began(scores):
    players = passing_with(-3, seed=0), passing_with(-3, seed=1)
    whole = scores(*players, range(20))
    assert len(set(whole)) > 1
    assert scores(*players, range(7, 20)) == whole[7:]
    assert scores(*players, range(20), seed=1) != whole


@pytest.mark.parametrize("planes", ["rich", "agz"])
def test_players_may_differ_in_architecture_and_in_their_planes(planes):
    changes = "game.earliest_pass=0", "game.komi=0.5", "game.komi_spread=0"
    others = f"game.planes={planes}", "network.counting=false", "network.channels=12"
    narrow, wide = (batched_player_for(tiny.recipe(*changes, *more), 1) for more in ((), others))
    eager = wide.model.network.random_weights(0)
    eager["params"]["extra_policy"]["bias"] -= 50
    scores = PairPlay([narrow, wide], 6, 2).scores([passing_with(50), eager], range(3), [0])
    assert [score for score in scores if score is not None] == [0.0] * 3


def test_openings_keep_off_the_first_line():
    sides = [batched_player_for(tiny.recipe("game.earliest_pass=0", "game.komi=0.5"), 1)] * 2
    pairs, weights, openings = PairPlay(sides, 6, 4), tiny.network().weights, []
    for seed in range(8):
        list(pairs.scores([weights, weights], range(2), [seed], numbers=(1, 0)))
        openings += [read_moves(game).actions[:4] for game in pairs.games]
    assert set(np.concatenate(openings).tolist()) == {6, 7, 8, 11, 12, 13, 16, 17, 18}


@pytest.mark.parametrize("rule", ["gumbel", "puct"])
def test_noise_changes_the_games_but_depends_only_on_the_pair(rule):
    changes = "game.earliest_pass=0", "game.komi=0.5", f"search.rule={rule}"
    sides = [batched_player_for(tiny.recipe(*changes), simulations=2)] * 2
    players = passing_with(-3, seed=0), passing_with(-3, seed=1)
    quiet, noisy = (PairPlay(sides, 6, 2, noise=noise) for noise in (False, True))

    def play(pairs, numbers):
        return [score for score in pairs.scores(players, numbers, [0]) if score is not None]

    whole = play(noisy, range(20))
    assert whole != play(quiet, range(20))
    assert play(noisy, range(7, 20)) == whole[7:]
