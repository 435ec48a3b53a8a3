import itertools
import math
from dataclasses import replace

import numpy as np
import pytest

from benchmarks.checks.gate_accuracy import KINDS, YOUNG, coverage, played_out, promotion_rate
from evaluator import gate
from evaluator.chain import Chain
from evaluator.ratings import Rating, fit, place_yardstick, rating_opponent
from infra.recipe.evaluator import EvaluatorSettings
from infra.run.standings import Match, Standings
from infra.run.yardsticks import Tally

SEQUENTIAL, FIXED = EvaluatorSettings(), EvaluatorSettings(gate="fixed")
CHALLENGE = Match(1, 0, "gate", 0)


def match(network, opponent, wins, losses, verdict="promoted"):
    purpose = "rating" if verdict == "rated" else "gate"
    return Match(network, opponent, purpose, 0, (losses // 2, 0, 0, 0, wins // 2), verdict)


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
        if (older := rating_opponent(standings, standings.champion, spacing=64)) is not None:
            met.append((network, older))
            standings.record(match(network, older, 30, 2, "rated"))
    assert met == [(4, 0), (8, 4)]


def test_three_wins_in_four_are_191_elo_with_the_binomial_error():
    anchor, rating = fit([match(1, 0, 3000, 1000, "rated")])
    assert anchor == (0, 0, 0)
    assert rating.elo == pytest.approx(400 * math.log10(3), abs=0.2)
    assert rating.error == pytest.approx(1.96 * 173.7 / math.sqrt(4000 * 3 / 16), abs=0.1)


def test_clean_sweeps_give_finite_ratings_in_order():
    ratings = fit([match(n + 1, n, 400, 0) for n in range(30)] + [match(31, 30, 0, 400)])
    assert all(math.isfinite(elo + error) for _, elo, error in ratings)
    assert all(500 < b.elo - a.elo < 1500 for a, b in itertools.pairwise(ratings[:-1]))
    assert ratings[31].elo < ratings[30].elo - 500


def test_a_match_against_an_older_champion_deflates_a_lucky_chain():
    standings = Standings()
    for network in range(1, 7):
        standings.record(match(network, network - 1, 24, 16))
    assert fit(standings.matches)[-1].elo > 350
    assert rating_opponent(standings, standings.champion) == 0  # the oldest within reach
    standings.record(match(6, 0, 200, 200, "rated"))
    assert fit(standings.matches)[-1].elo < 20
    assert rating_opponent(standings, standings.champion) is None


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


def test_a_yardstick_is_placed_by_the_champions_scores_and_a_sweep_is_only_a_bound():
    ratings = [Rating(1, 100, 50), Rating(2, 482, 50)]
    placed = place_yardstick(Tally("random", {1: (100, 400), 2: (300, 400)}), ratings)
    assert placed[:3] == (pytest.approx(291, abs=1), pytest.approx(28, abs=1), None)
    assert place_yardstick(Tally("random", {2: (8, 8)}), ratings).bound == "below"
    assert place_yardstick(Tally("random", {2: (0, 8)}), ratings).bound == "above"
    assert place_yardstick(Tally("random", {3: (1, 2)}), ratings) is None


@pytest.mark.parametrize("changes", [{}, {"error_rate": 0.2}, {"weaker_elo": 200}])
def test_the_fewest_games_that_can_promote_are_those_of_the_shortest_sweep_that_does(changes):
    settings = EvaluatorSettings(**changes)
    pairs = gate.fewest_games_to_promote(settings) // 2
    sweeps = (Match(1, 0, "gate", 0, (0, 0, 0, 0, count)) for count in (pairs - 1, pairs))
    assert [gate.verdict(settings, each) for each in sweeps] == [None, "promoted"]
