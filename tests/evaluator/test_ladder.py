"""Champions on a ladder: placing them, the trend, and what is said of both."""

import json
import threading
from dataclasses import replace
from types import SimpleNamespace

import pytest
from prometheus_client import generate_latest

from benchmarks.checks.ladder_accuracy import coverage
from board.go.settings import GoSettings
from evaluator import rater
from evaluator.assessment import chart_marks, headline
from evaluator.loop import Evaluator
from evaluator.ratings import Placing
from evaluator.schedule import SETTLED_ERROR, next_opponent
from evaluator.strength import RunRatings
from evaluator.trend import trend
from infra.run.history import Moment
from infra.run.results import Result
from infra.run.standings import Match, Standings, payload_of
from infra.service.monitor import Monitor
from kosumi.display.summary import summary
from kosumi.recipes.composing import load_recipe
from kosumi.runs import planning
from kosumi.runs.curve import stretches
from kosumi.runs.status import read_status
from kosumi.runs.verify import verify
from players.ladder.file import ladder_for
from tests import tiny
from tests.commands import kosumi

WON, LOST, LEVEL = (0, 0, 2, 0, 14), (14, 0, 2, 0, 0), (4, 0, 8, 0, 4)


def standings_of(*results):
    standings = Standings()
    for network, pairs in enumerate(results, start=1):
        verdict = "rejected" if pairs == LOST else "promoted"
        standings.record(Match(network, standings.champion, "gate", 0, pairs, verdict))
    return standings


def level_with(network, elo, games=4000, ladder="ours", **more):
    return Result(network, f"rung {elo}", games / 2, games, ladder=ladder, elo=elo, **more)


def trend_of(standings, elos=(), moments=()):
    results = [level_with(network, elo) for network, elo in enumerate(elos, start=1)]
    return trend(RunRatings(tiny.recipe(), 0, replace(standings, results=results)), moments)


def test_a_run_with_no_ladder_has_a_trend_that_is_surer_than_its_elo():
    standings = standings_of(*[WON] * 12)
    found = trend_of(standings)
    assert (found.source, found.start, found.end, found.is_improving) == ("matches", 6, 12, True)
    assert found.error < 0.8 * RunRatings(tiny.recipe(), 0, standings).fit.placing(12).error


def test_the_trend_is_the_gain_in_the_last_doubling_of_the_time():
    standings, elos = standings_of(*[LEVEL] * 12), [100 * each for each in range(12)]
    assert trend_of(standings, [*elos[:6], *[500] * 6]).is_improving is False
    for candidates in (2, 4):  # in each doubling
        moments = [Moment(n, 2 ** (n / candidates)) for n in range(1, 13)]
        found = trend_of(standings, elos, moments)
        assert found.gain == pytest.approx(100 * candidates, abs=3)
        assert (found.source, found.start, found.is_improving) == ("ladder", 12 - candidates, True)


def test_a_run_is_not_improving_only_once_several_candidates_have_been_rejected():
    assert trend_of(standings_of(WON)) is None
    stalled = trend_of(standings_of(*[WON] * 3, *[LOST] * 3)).to_json()
    assert stalled["sentence"].startswith("Not improving: no promotion")
    behind = standings_of(*[WON] * 3)
    behind.record(Match(21, 3, "gate", 0, LOST, "rejected"))  # the others were never judged
    assert trend_of(behind) is None


def test_past_the_top_rung_champions_meet_older_ones_and_stay_on_the_scale():
    recipe, standings = load_recipe("go9", ["evaluator.rating_spacing=0"]), standings_of(*[WON] * 4)
    top = max(ladder_for(recipe.game).rungs, key=lambda rung: rung.elo)
    standings.results = [Result(2, top.name, 30, 32, ladder="go-9x9")]
    assert next_opponent(RunRatings(recipe, 0, standings), False, False) == 2
    standings.record(Match(4, 2, "rating", 0, WON, "rated"))
    placings = RunRatings(recipe, 0, standings).placings
    assert top.elo + 300 < placings[2].elo < placings[4].elo - 300
    assert placings[4].error > placings[2].error


@pytest.mark.parametrize("simulations", [1, 2, 16])
def test_a_trained_networks_first_rung_searches_no_longer_than_it_does(simulations):
    recipe = load_recipe("go9", [f"evaluator.simulations={simulations}"])
    rung = next_opponent(RunRatings(recipe, 0, Standings()), is_trained=True, is_last=False)
    assert rung.elo > 1800
    assert rung.simulations <= max(2, simulations)


def test_a_run_from_zero_begins_at_the_bottom_whatever_its_search():
    recipe = load_recipe("go9", ["game.size=13", "evaluator.simulations=1"])
    rung = next_opponent(RunRatings(recipe, 0, standings_of(WON)), False, False)
    assert rung == min(ladder_for(recipe.game).rungs, key=lambda each: each.elo)


def test_each_round_is_the_present_champions_however_unsure_the_last_one_is():
    recipe, standings = load_recipe("go9"), standings_of(*[LEVEL] * 9)
    rung = ladder_for(recipe.game).rungs[3]
    standings.results = [Result(1, rung.name, 16, 32, ladder="go-9x9")]
    assert next_opponent(RunRatings(recipe, 0, standings), False, False) == rung
    standings.results.append(Result(9, rung.name, 200, 400, ladder="go-9x9"))
    assert next_opponent(RunRatings(recipe, 0, standings), False, False) is None


def test_a_strength_on_an_earlier_board_or_with_another_search_does_not_stand():
    recipe, standings = load_recipe("go"), standings_of(WON)
    standings.results = [level_with(1, 900, ladder="go-9x9", board="go-9x9", simulations=2)]
    assert list(RunRatings(recipe, 0, standings).placings) == [1]
    assert RunRatings(recipe, 10**6, standings).placings == {}
    assert RunRatings(load_recipe("go", ["evaluator.simulations=8"]), 0, standings).placings == {}


@pytest.mark.slow
@pytest.mark.parametrize("ladder", ["bundled", "off"])
def test_the_intervals_hold_the_truth_although_the_gate_selects(ladder):
    found = coverage(gain=5, spread=20, runs=100, ladder=ladder)
    assert min(found.strength, found.trend) > 0.88
    if ladder == "bundled":
        assert abs(found.bias) < 15
        assert found.error <= SETTLED_ERROR


@pytest.mark.parametrize(
    ("placing", "words"),
    [
        (Placing(1890, 90), "about as strong as GNU Go (1,890 +/- 90 Elo; GNU Go is 1,800)"),
        (Placing(900, 90), "weaker than GNU Go (900 +/- 90 Elo; GNU Go is 1,800)"),
        (Placing(1950, 200), "probably stronger than GNU Go (1,950 +/- 200 Elo; GNU Go is 1,800)"),
        (Placing(2700, 90), "stronger than GNU Go (2,700 +/- 90 Elo; GNU Go is 1,800)"),
        (Placing(1000, 400, "above"), "above 600 Elo; GNU Go is 1,800"),
    ],
)
def test_the_headline_compares_with_the_anchor_as_far_as_the_games_allow(placing, words):
    known = {"GNU Go": 1800, "Rival": 2500}
    marks = [{"name": name, "playing_elo": elo, "rank": None} for name, elo in known.items()]
    assert headline("It", placing, marks) == f"It is {words}."


def test_a_chart_keeps_the_anchor_when_the_champion_has_left_it_behind():
    marks = [{"playing_elo": elo} for elo in (1800, 1650, 2100, 2300, 2650)]
    assert [mark["playing_elo"] for mark in chart_marks(1500, marks)] == [1800, 2100]
    assert [mark["playing_elo"] for mark in chart_marks(2280, marks)] == [1800, 2300]


def test_status_leads_with_the_strength_as_it_plays_and_its_csv_is_on_the_fixed_scale(tmp_path):
    planning.carry_out(plan := planning.plan(str(tmp_path), "go9", []))
    run, matches = plan.run, plan.run.standings()
    for network, elo in enumerate((900, 1100, 1300), start=1):
        tiny.publish(run, network)
        matches.append(Match(network, network - 1, "gate", 0, WON, "promoted").payload())
        matches.append(payload_of([level_with(network, elo, ladder="go-9x9")]))
    status = read_status(run)
    strength, own_error = status["strength"], ladder_for(GoSettings(size=9)).error_at(1300)
    assert strength["elo"] == pytest.approx(1300, abs=2)
    assert strength["playing_error"] > strength["error"] > own_error > 20
    lines = summary(status).splitlines()
    assert lines[1].startswith("Network 3 is ")
    assert f"({strength['playing_elo']:,} +/- {strength['playing_error']} Elo; GNU Go" in lines[1]
    assert lines[3].startswith("Still improving: +")
    assert max(map(len, lines[lines.index("", 6) :])) <= 80  # the chart and the table
    *_, last = kosumi("status", run.location, "--csv").stdout.splitlines()
    assert last == f"3,{strength['elo']},{strength['error']},1"


def test_the_curve_is_left_open_where_many_champions_were_not_measured():
    assert stretches([1, 66, 70, 75], range(80)) == [[1], [66, 70, 75]]
    assert stretches([1, 66], [0, 1, 30, 66]) == [[1, 66]]


@pytest.mark.slow
def test_the_evaluator_places_its_champion_and_keeps_the_games_out_of_training(tmp_path):
    ladder = tiny.ladder(tmp_path / "ladder", 1000)
    run = tiny.new_run(tmp_path / "run", f"evaluator.ladder={json.dumps(str(ladder))}")
    tiny.publish(run, 0, seed=1)
    tiny.publish(run, 1)  # the rung's twin, so that each pair of games is level
    evaluator = Evaluator(run, monitor := Monitor())
    assert not evaluator.rater.rate(threading.Event())
    evaluator.log.save(Match(1, 0, "gate", 0, LEVEL, "promoted"))
    run.beat("learner", stopped=True)  # so this champion is the last
    evaluator.attend()
    while evaluator.rater.rate(threading.Event()):
        pass
    strength = read_status(run)["strength"]
    assert (strength["network"], strength["elo"], strength["games"]) == (1, 1000, 64)
    assert "kosumi_evaluator_strength_elo 1000.0" in generate_latest(monitor.registry).decode()
    assert (run.games.length(), verify(run).faults, verify(run).strays) == (0, [], [])

    ladder.unlink()  # the results can be read without it
    assert read_status(run)["strength"]["elo"] == 1000
    evaluator = Evaluator(run)
    evaluator.rater.rate(threading.Event())
    assert evaluator.standings.matches[-1].purpose == "rating"


def test_a_new_champion_cuts_a_rest_short_only_in_the_first_ten_minutes(tmp_path, monkeypatch):
    run = tiny.new_run(tmp_path / "run", "evaluator.time_share=0.01")
    tiny.publish(run, 0)
    evaluator, clock, rounds = Evaluator(run), SimpleNamespace(now=0), []
    promotions = {3: 1, 100: 2, 700: 3}  # by the second

    def wait(_):
        clock.now += 1
        if network := promotions.get(clock.now):
            tiny.publish(run, network)
            evaluator.log.save(Match(network, network - 1, "gate", 0, WON, "promoted"))

    def rate(_):
        rounds.append(clock.now)
        return 10  # seconds, which earn a rest of 47 minutes

    monkeypatch.setattr(rater, "time", SimpleNamespace(monotonic=lambda: clock.now))
    evaluator.rater.rate, evaluator.rater.age = rate, 1
    evaluator.rater.work(SimpleNamespace(is_set=lambda: clock.now > 3000, wait=wait))
    assert rounds == [0, 8, 100, 2948]


@pytest.mark.parametrize(("origin", "first"), [(None, 0), ("ladder/0.safetensors", 2000)])
def test_a_run_from_a_trained_network_begins_high_on_the_ladder(tmp_path, origin, first):
    ladder = tiny.ladder(tmp_path / "ladder", 0, 1000, 2000)
    settings = [*tiny.SETTINGS, f"evaluator.ladder={json.dumps(str(ladder))}"]
    plan = planning.plan(str(tmp_path / "run"), "go5", settings, origin and str(tmp_path / origin))
    planning.carry_out(plan)
    tiny.publish(plan.run, 0)
    tiny.publish(plan.run, 1)
    evaluator = Evaluator(plan.run)
    evaluator.log.save(Match(1, 0, "gate", 0, WON, "promoted"))
    assert evaluator.rater.rate(threading.Event())
    assert [each.elo for each in plan.run.standings().totals.results] == [first]
