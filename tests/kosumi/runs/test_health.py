import pytest

from infra.run.standings import Match, Standings
from kosumi.runs.health import health, health_of

NOW = 10_000
LEARNER = {"time": NOW, "samples": 500, "network": 12, "actors": 2, "waiting_for": None}
STARVED = {"waiting_for": "40 more positions", "idle_seconds": 300}


@pytest.mark.parametrize(
    ("learner", "evaluator", "rejections", "state", "words"),
    [
        ({}, {}, 0, "learning", "with 2 actors"),
        ({"waiting_for": "3 more positions"}, {}, 0, "learning", "with 2 actors"),
        ({"stopped": True, "time": NOW - 7200}, {}, 0, "stopped", "2 hours ago"),
        ({"time": NOW - 600}, {}, 0, "stalled", "waiting for a learner"),
        (STARVED | {"actors": 0}, {}, 0, "stalled", "no actor is connected"),
        (STARVED | {"actors": 0, "samples": 0, "idle_seconds": 9}, {}, 0, "starting", "no actor"),
        ({"actors": 0}, {}, 0, "starting", "no actor is connected"),
        (STARVED | {"steps": 900, "samples": 0, "idle_seconds": 1}, {}, 0, "starting", "for 40"),
        (STARVED, {}, 0, "stalled", "5 minutes for 40 more positions"),
        (STARVED | {"refused_by_actor": {"a": {"stale": 7}}}, {}, 0, "stalled", "refused 7 games"),
        ({}, {"time": NOW - 600}, 0, "stalled", "waiting for an evaluator"),
        ({}, {}, 11, "stalled", "the last 11 have not passed"),
    ],
)
def test_the_sentence_says_what_a_run_is_waiting_for(learner, evaluator, rejections, state, words):
    standings = Standings()
    for network in range(1, rejections + 1):
        standings.record(Match(network, 0, "gate", 0, verdict="rejected"))
    found = health(LEARNER | learner, {"time": NOW} | evaluator, standings, NOW)
    assert (found.state, words in found.sentence) == (state, True), found


def test_a_run_that_is_resumed_is_starting_before_its_learner_speaks(run):
    def state():
        return health_of(run, run.heartbeat("learner"), {}, Standings(), {}).state

    run.beat("learner", steps=500, stopped=True)
    assert state() == "stopped"
    run.beat("start")
    assert state() == "starting"
    run.beat("start", stopped=True)
    assert state() == "stopped"


def test_a_run_is_finishing_until_its_last_matches_are_played(run):
    def state():
        return health_of(run, run.heartbeat("learner"), {}, Standings(), {}).state

    run.beat("learner", steps=500, actors=0)
    run.beat("start", finishing=True)
    assert state() == "finishing"
    run.beat("learner", steps=500, stopped=True)
    assert state() == "finishing"
    run.beat("start", stopped=True)
    assert state() == "stopped"
