"""What limits a run, as a real learner reports it and `status` says it."""

from types import SimpleNamespace

import pytest
from prometheus_client import generate_latest

from infra.run.standings import Match
from infra.service.monitor import Monitor
from kosumi.display.summary import summary
from kosumi.runs.status import read_status
from learner import report
from learner.intake.refusals import Refusals
from learner.intake.streams import Stream
from learner.learner import Learner
from tests import tiny

pytestmark = pytest.mark.slow

SECONDS = 30


@pytest.mark.parametrize(
    ("games", "steps", "is_judged", "role", "waits"),
    [
        (1, 50, True, "actors", "learner"),
        (3, 1, True, "learner", "actors"),
        (3, 50, False, "evaluator", "learner"),
    ],
    ids=["too few actors", "too many", "a slow evaluator"],
)
def test_status_names_the_limit(tmp_path, monkeypatch, games, steps, is_judged, role, waits):
    """In each second the actors offer so many games, and the learner can take so many steps."""
    clock = SimpleNamespace(now=0)
    monkeypatch.setattr(report, "time", SimpleNamespace(monotonic=lambda: clock.now))
    run = tiny.new_run(
        tmp_path,
        f"learner.backlog_steps={10 if steps == 1 else 1000}",
        "learner.samples_per_position=2",
    )
    learner, matches, monitor = Learner(run), run.standings(), Monitor()
    streams = [Stream(1, "near"), Stream(2, "near"), Stream(3, "<far>\x1b")]
    server = SimpleNamespace(actors=3, streams=streams, refusals=Refusals())
    reporter, unsent = report.LearnerReport(learner, server, monitor), tiny.games(3 * SECONDS)
    for clock.now in range(1, SECONDS + 1):
        run.beat("evaluator", match=None, waiting=0.25)
        if learner.news().credit:
            learner.intake.take([unsent.pop(0) for _ in range(games)])
        for _ in range(steps):
            learner.news()
            learner.train()
        if is_judged and learner.newest > matches.totals.last_candidate:
            matches.append(Match(learner.newest, 0, "gate", 0, verdict="rejected").payload())
        for stream in streams:
            stream.positions += 10
        reporter.update(learner.news())
    reporter.beat()

    status = read_status(run)
    assert status["limit"]["role"] == role
    assert status["limit"]["waiting"][waits] > 0.3
    text, metrics = summary(status), generate_latest(monitor.registry).decode()
    assert f"The {role} limit" in text
    assert ("remove actors" in text) == (role == "learner")
    assert "  near: 2 actors, 20 positions a second\n  <far>\\x1b: 1 actor, 10 positions" in text
    assert f'kosumi_learner_limit{{role="{role}"}} 1.0' in metrics
    assert 'kosumi_learner_host_positions_per_second{host="near"} 20.0' in metrics


def test_no_role_is_blamed_while_a_resumed_learner_reloads_its_window(tmp_path):
    first = Learner(tiny.new_run(tmp_path))
    first.intake.take(tiny.games(20))
    assert first.train()
    first.save()

    resumed = Learner(first.run, threaded=True)
    server = SimpleNamespace(actors=1, streams=[], refusals=Refusals())
    reporter = report.LearnerReport(resumed, server, Monitor())
    assert not resumed.train()
    reporter.update(resumed.news())
    reporter.beat()

    status = read_status(resumed.run)
    assert status["steps"] == 1
    assert status["limit"] is None


def test_a_run_that_collects_games_for_its_first_step_has_stalled_only_if_none_come(
    tmp_path, monkeypatch
):
    clock = SimpleNamespace(now=0)
    monkeypatch.setattr(report, "time", SimpleNamespace(monotonic=lambda: clock.now))
    learner = Learner(tiny.new_run(tmp_path, "learner.first_positions=100_000"))
    server = SimpleNamespace(actors=1, streams=[], refusals=Refusals())
    reporter, states = report.LearnerReport(learner, server, Monitor()), []
    for clock.now, games in ((300, tiny.games(2)), (600, [])):
        learner.intake.take(games)
        learner.train()
        reporter.update(learner.news())
        reporter.beat()
        states.append(read_status(learner.run)["health"]["state"])
    assert states == ["starting", "stalled"]
