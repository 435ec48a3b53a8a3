import itertools
import math
from dataclasses import replace

import numpy as np
import pytest

from benchmarks.checks.gate_accuracy import KINDS, YOUNG, coverage, played_out, promotion_rate
from evaluator import gate
from evaluator.chain import Chain
from evaluator.ratings import Fit, Link, link_of
from evaluator.schedule import next_opponent
from evaluator.strength import RunRatings
from infra.recipe.evaluator import EvaluatorSettings
from infra.recipe.recipe import Recipe
from infra.run.standings import Match, Standings

SEQUENTIAL, FIXED = EvaluatorSettings(), EvaluatorSettings(gate="fixed")
CHALLENGE = Match(1, 0, "gate", 0)


def match(network, opponent, wins, losses, verdict="promoted"):
    purpose = "rating" if verdict == "rated" else "gate"
    return Match(network, opponent, purpose, 0, (losses // 2, 0, 0, 0, wins // 2), verdict)


def fit(matches):
    found = Fit(list(map(link_of, matches)), {0: 0})
    return list(map(found.placing, found.networks))


def rating_opponent(standings, spacing=0):
    recipe = Recipe.read({"evaluator": {"ladder": "off", "rating_spacing": spacing}})
    return next_opponent(RunRatings(recipe, 0, standings), is_trained=False, is_last=False)


@pytest.mark.slow
@pytest.mark.parametrize("kind", KINDS.values(), ids=KINDS)
def test_the_sequential_gate_keeps_its_error_rates(kind):
    assert promotion_rate(SEQUENTIAL, -35, kind, trials=1000)[0] <= 0.05
    passed, games = promotion_rate(SEQUENTIAL, 70, kind, trials=1000)
    assert passed >= 0.95
    assert games < 150


def test_a_candidate_that_ties_every_pair_is_rejected_early():
    finished = played_out(SEQUENTIAL, CHALLENGE, itertools.repeat(0.5))
    assert finished.verdict == "rejected"
    assert finished.games < 100


def test_an_undecided_candidate_is_rejected_at_the_cap():
    finished = played_out(EvaluatorSettings(games=20), CHALLENGE, itertools.cycle([0.5, 0.75]))
    assert (finished.verdict, finished.games) == ("rejected", 20)


@pytest.mark.parametrize(("draws", "verdict"), [(0, "rejected"), (1, "promoted")])
def test_the_fixed_gate_wants_more_than_220_of_400_and_a_draw_is_half(draws, verdict):
    scores = itertools.chain([1.0] * 20, [0.75] * draws, itertools.repeat(0.5))
    finished = played_out(FIXED, CHALLENGE, scores)
    assert (finished.games, finished.points, finished.verdict) == (400, 220 + draws / 2, verdict)


@pytest.mark.parametrize(
    ("steps", "games", "verdict"),
    [
        (0, 16, "promoted"),
        (8000, 32, "promoted"),
        (20_000, 80, "promoted"),
        (50_000, 200, "rejected"),
    ],
)
def test_a_young_candidate_has_a_short_match_and_any_lead_wins_it(steps, games, verdict):
    scores = itertools.cycle([0.75, 0.25, 0.5, 0.5, 0.5, 0.5, 0.5, 0.75, *[0.5] * 8])
    undecided = replace(YOUNG, error_rate=1e-9)
    finished = played_out(undecided, CHALLENGE, scores, steps)
    assert (finished.games, finished.verdict) == (games, verdict)


def test_a_young_candidate_must_still_win_its_match():
    assert played_out(YOUNG, CHALLENGE, itertools.cycle([1.0, 0.0]), 0).verdict == "rejected"


def test_youth_neither_shortens_the_fixed_gate_nor_lengthens_a_short_cap():
    assert played_out(replace(YOUNG, gate="fixed"), CHALLENGE, itertools.repeat(1), 0).games == 200
    assert played_out(replace(YOUNG, games=6), CHALLENGE, itertools.repeat(1), 0).games == 6


def test_spaced_rating_matches_check_every_promotion_that_was_passed_over():
    standings, met = Standings(), []
    for network in range(1, 10):
        standings.record(match(network, network - 1, 14, 2))
        if (older := rating_opponent(standings, spacing=64)) is not None:
            met.append((network, older))
            standings.record(match(network, older, 30, 2, "rated"))
    assert met == [(4, 0), (8, 4)]


def test_three_wins_in_four_are_191_elo_with_the_binomial_error():
    anchor, rating = fit([match(1, 0, 3000, 1000, "rated")])
    assert anchor[:2] == (0, 0)
    assert rating.elo == pytest.approx(400 * math.log10(3), abs=0.2)
    assert rating.error == pytest.approx(1.96 * 173.7 / math.sqrt(4000 * 3 / 16), abs=0.1)


def test_clean_sweeps_give_finite_ratings_in_order():
    ratings = fit([match(n + 1, n, 400, 0) for n in range(30)] + [match(31, 30, 0, 400)])
    assert all(math.isfinite(elo + error) for elo, error, *_ in ratings)
    assert all(500 < b.elo - a.elo < 1500 for a, b in itertools.pairwise(ratings[:-1]))
    assert ratings[31].elo < ratings[30].elo - 500


def test_a_match_against_an_older_champion_deflates_a_lucky_chain():
    standings = Standings()
    for network in range(1, 7):
        standings.record(match(network, network - 1, 24, 16))
    assert fit(standings.matches)[-1].elo > 350
    assert rating_opponent(standings) == 0  # the oldest within reach
    standings.record(match(6, 0, 200, 200, "rated"))
    assert fit(standings.matches)[-1].elo < 20
    assert rating_opponent(standings) is None


@pytest.mark.slow
@pytest.mark.parametrize(("gain", "spread"), [(30, 30), (0, 0)])
def test_intervals_cover_true_strength_with_the_gate_selecting(gain, spread):
    found = coverage(EvaluatorSettings(games=200), gain, spread, runs=100)
    assert 0.9 <= found.of_all < 0.995
    assert found.of_champion >= 0.88


def test_intervals_cover_true_strength_with_the_young_gate():
    assert 0.9 <= coverage(YOUNG, gain=100, spread=30, runs=50, steps=2000).of_all < 1


def test_the_chain_inverts_a_long_run_as_a_dense_inverse_does():
    rng, count = np.random.default_rng(0), 300
    first = np.concatenate([np.arange(1, count), rng.integers(1, count, 200)])
    second = np.maximum(0, first - rng.choice([1, 2, 30, 150], len(first)))
    stiffness, force = rng.uniform(0.1, 10, len(first)), rng.normal(size=count)
    links = np.eye(count)[first] - np.eye(count)[second]
    dense = np.pad(np.linalg.inv(((links.T * stiffness) @ links)[1:, 1:]), (1, 0))
    variance, link_variance, solve = Chain(count, first, second).invert(stiffness)
    np.testing.assert_allclose(variance, dense.diagonal())
    np.testing.assert_allclose(link_variance, (links @ dense @ links.T).diagonal())
    np.testing.assert_allclose(solve(force), dense @ force)


@pytest.mark.parametrize(
    ("scores", "elo", "error"),
    [({1000: 750}, 1191, 25), ({800: 760, 1200: 240}, 1000, 18), ({-3000: 500}, -3000, 22)],
)
def test_scores_against_fixed_players_give_the_elo_at_which_they_are_expected(scores, elo, error):
    links = [Link(0, str(rung), points, 1000) for rung, points in scores.items()]
    placing = Fit(links, {str(rung): rung for rung in scores}).placing(0)
    assert placing[:2] == pytest.approx((elo, error), abs=1)


def test_a_ladder_holds_a_chain_of_matches_and_the_gaps_are_surer_than_the_chain_makes_them():
    chain = [link_of(match(n, n - 1, 24, 8)) for n in range(1, 9)]
    rounds = [Link(n, "rung", 200, 400) for n in (1, 8)]
    loose, held = Fit(chain, {0: 0}), Fit(chain + rounds, {"rung": 1500})
    assert loose.weighted_sum([8, 1], [1, -1]).elo > 1000
    assert held.weighted_sum([8, 1], [1, -1])[:2] == pytest.approx((0, 48), abs=8)
    (eighth,) = held.from_network_zero([8])
    assert eighth[:2] == pytest.approx(held.weighted_sum([8, 0], [1, -1])[:2])


@pytest.mark.parametrize("changes", [{}, {"error_rate": 0.2}, {"weaker_elo": 200}])
def test_the_fewest_games_that_can_promote_are_those_of_the_shortest_sweep_that_does(changes):
    settings = EvaluatorSettings(**changes)
    pairs = gate.fewest_games_to_promote(settings) // 2
    sweeps = (Match(1, 0, "gate", 0, (0, 0, 0, 0, count)) for count in (pairs - 1, pairs))
    assert [gate.verdict(settings, each) for each in sweeps] == [None, "promoted"]
