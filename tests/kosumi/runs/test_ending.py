"""A run that has an end."""

import pytest

from benchmarks.harness.cluster import free_port
from infra.run.ending import ending_of
from infra.run.history import Moment
from infra.run.layout import Run
from kosumi.runs.status import read_status
from tests import tiny
from tests.commands import kosumi


@pytest.mark.parametrize("limit", ["end_hours = 2", "end_steps = 500", "end_games = 90"])
def test_each_limit_ends_a_run_until_it_is_raised(run, limit):
    history = run.history()
    history.append(Moment(1, seconds=7199, games=89, steps=499).payload())
    tiny.revise(run, limit.replace(" ", ""))
    assert ending_of(run) is None
    history.append(Moment(2, seconds=7200, games=90, steps=500).payload())
    assert ending_of(run) == f"learner.{limit}"
    tiny.revise(run, limit.replace(" ", "") + "0")
    assert ending_of(run) is None


def test_there_is_no_waiting_for_a_run_that_has_no_end(run):
    done = kosumi("release", run.location)
    assert (done.returncode, "has no end" in done.stderr) == (2, True)


@pytest.mark.slow
def test_every_role_stops_at_the_end_and_stays_stopped(tmp_path):
    run = Run(str(tmp_path / "run"))
    settings = [f"--set={each}" for each in (*tiny.SETTINGS, "learner.end_steps=50")]
    done = kosumi("train", run.location, "--recipe=go5", "--actors=1", *settings)
    assert (done.returncode, "restarting" in done.stdout) == (0, False)
    assert "reached its end, learner.end_steps = 50" in done.stdout
    before = read_status(run)
    assert (before["steps"], before["health"]["state"]) == (50, "stopped")

    for role in (
        ["learner", "--listen=127.0.0.1:0"],
        ["actor", f"--learner=127.0.0.1:{free_port()}"],
        ["evaluator"],
        ["release"],
    ):
        again = kosumi(*role, run.location)
        assert (again.returncode, "reached its end" in again.stderr) == (0, True), again.stderr
    after = read_status(run)
    assert [after[key] for key in ("steps", "games", "networks")] == [
        50,
        before["games"],
        before["networks"],
    ]
    assert "raise that with --set" in kosumi("train", run.location).stderr
