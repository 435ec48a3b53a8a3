"""Champions on a ladder: placing them, the trend, and what is said of both."""

import json
import threading
from dataclasses import replace

import pytest
from prometheus_client import generate_latest

from benchmarks.checks.ladder_accuracy import coverage
from evaluator.ladder import SETTLED_ERROR
from evaluator.loop import Evaluator
from evaluator.ratings import whole_fit
from evaluator.trend import trend
from infra.run.rounds import Round
from infra.run.standings import Match, Standings
from infra.service.monitor import Monitor
from kosumi.display.summary import summary
from kosumi.runs import planning
from kosumi.runs.status import read_status
from kosumi.runs.verify import verify
from players.ladder.placing import Placing
from tests import tiny
from tests.commands import kosumi

WON, LOST, LEVEL = (0, 0, 2, 0, 14), (14, 0, 2, 0, 0), (4, 0, 8, 0, 4)


def standings_of(*results):
    standings = Standings()
    for network, pairs in enumerate(results, start=1):
        verdict = "rejected" if pairs == LOST else "promoted"
        standings.record(Match(network, standings.champion, "gate", 0, pairs, verdict))
    return standings


def trend_of(standings, elos=()):
    placings = {n: Placing(elo, 20, None, 400) for n, elo in enumerate(elos, start=1)}
    return trend(standings, whole_fit(standings.matches), placings)


def test_a_run_with_no_ladder_has_a_trend_that_is_surer_than_its_elo():
    standings = standings_of(*[WON] * 12)
    found = trend_of(standings)
    assert (found.source, found.start, found.end, found.is_improving) == ("matches", 8, 12, True)
    assert found.error < 0.7 * whole_fit(standings.matches).ratings[-1].error


def test_the_trend_is_of_the_recent_part_alone():
    standings = standings_of(*[LEVEL] * 12)
    assert trend_of(standings, [*range(100, 900, 100), *[800] * 4]).is_improving is False
    rising = trend_of(standings, [*[800] * 8, 850, 900, 950, 1000])
    assert (rising.source, round(rising.gain), rising.is_improving) == ("ladder", 200, True)
    assert "no candidate from 5 to 6" in trend_of(standings_of(*[WON] * 3, *[LOST] * 3)).sentence
    assert trend_of(standings_of(WON)) is None


def test_past_the_top_of_the_ladder_the_trend_comes_from_the_matches():
    standings = standings_of(*[WON] * 12)
    placings = {n: Placing(3000, 500, "above", 32) for n in range(7, 13)}
    placings |= {n: Placing(400 * n, 90, None, 64) for n in range(1, 7)}
    found = trend(standings, whole_fit(standings.matches), placings)
    assert (found.source, found.is_improving) == ("matches", True)


@pytest.mark.slow
def test_the_intervals_hold_the_truth_although_the_gate_selects():
    found = coverage(gain=5, spread=20, runs=150)
    assert min(found.strength, found.trend, found.own_trend) > 0.88
    assert abs(found.bias) < 15
    assert found.error <= SETTLED_ERROR


def test_status_leads_with_strength_in_words(tmp_path):
    planning.carry_out(plan := planning.plan(str(tmp_path), "go9", []))
    run = plan.run
    matches, rounds = run.standings(), run.rounds()
    for network, elo in enumerate((900, 1100, 1300), start=1):
        tiny.publish(run, network)
        matches.append(Match(network, network - 1, "gate", 0, WON, "promoted").payload())
        rounds.append(Round("go-9x9", 2, network, "a rung", elo, 32, 64).payload())
    run.beat(
        "learner",
        steps=9,
        actors=2,
        actors_wanted=3,
        waiting_for=None,
        losses={},
        held_out_losses={},
    )
    status = read_status(run)
    strength = status["strength"]
    assert (strength["elo"], strength["error"], strength["simulations"]) == (1300, 85.1, 2)
    assert strength["playing_elo"] > 1500
    assert (round(status["trend"]["gain"]), status["trend"]["improving"]) == (200, True)
    lines = summary(status).splitlines()
    assert lines[1] == "Network 3 is 1,300 +/- 85 Elo, at 2 simulations a move."
    assert "GNU Go is 1,800, and an hour of go9 is" in lines[2]
    assert "5 to 7 kyu" in lines[3]
    assert lines[4].startswith("Still improving: +200")
    assert "It has 2 actors, and wants 3." in lines


@pytest.mark.slow
def test_the_evaluator_places_its_champion_and_keeps_the_games_out_of_training(tmp_path):
    ladder = tiny.ladder(tmp_path / "ladder", 1000)
    run = tiny.new_run(tmp_path / "run", f"evaluator.ladder={json.dumps(str(ladder))}")
    tiny.publish(run, 0, seed=1)
    tiny.publish(run, 1)  # the rung's twin, so that each pair of games is level
    evaluator = Evaluator(run, monitor := Monitor())
    assert not evaluator.rater.play_on_ladder(threading.Event())
    evaluator.log.save(Match(1, 0, "gate", 0, WON, "promoted"))
    run.beat("learner", stopped=True)  # so it need not rest between rounds
    evaluator.attend()
    while evaluator.rater.play_on_ladder(threading.Event()):
        pass
    strength = read_status(run)["strength"]
    assert (strength["network"], strength["elo"], strength["games"]) == (1, 1000, 64)
    assert "kosumi_evaluator_strength_elo 1000.0" in generate_latest(monitor.registry).decode()
    assert (run.games.length(), verify(run).faults, verify(run).strays) == (0, [], [])

    ladder.unlink()  # the rounds can be read without it
    assert read_status(run)["strength"]["elo"] == 1000
    assert not Evaluator(run).rater.play_on_ladder(threading.Event())


@pytest.mark.parametrize(("origin", "first"), [(None, 0), ("ladder/0.safetensors", 2000)])
def test_a_run_from_a_trained_network_begins_at_the_top_rung(tmp_path, origin, first):
    ladder = tiny.ladder(tmp_path / "ladder", 0, 1000, 2000)
    settings = [*tiny.SETTINGS, f"evaluator.ladder={json.dumps(str(ladder))}"]
    plan = planning.plan(str(tmp_path / "run"), "go5", settings, origin and str(tmp_path / origin))
    planning.carry_out(plan)
    tiny.publish(plan.run, 0)
    tiny.publish(plan.run, 1)
    evaluator = Evaluator(plan.run)
    evaluator.log.save(Match(1, 0, "gate", 0, WON, "promoted"))
    assert evaluator.rater.play_on_ladder(threading.Event())
    assert [elo for elo, *_ in plan.run.rounds().totals.rows[1]] == [first]


def test_rounds_under_another_search_are_not_mixed_in(run):
    rounds, first = run.rounds(), Round("ours", 2, 0, "a rung", 500, 16, 32)
    for each in (first, replace(first, simulations=8, elo=900)):
        rounds.append(each.payload())
    found = json.loads(kosumi("status", run.location, "--json").stdout)["strength"]
    assert (found["elo"], found["simulations"], found["games"]) == (900, 8, 32)
