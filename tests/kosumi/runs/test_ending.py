"""A run that has an end."""

import subprocess

import pytest

from benchmarks.harness.cluster import free_port
from infra.errors import UserError
from infra.run.ending import ending_of
from infra.run.history import Moment
from infra.run.layout import Run
from infra.store.envelope import seal
from kosumi.display.summary import summary
from kosumi.recipes.reading import bundled_names, read_recipe
from kosumi.runs import planning
from kosumi.runs.status import read_status, status_with_store
from nets.file import NetworkFile
from tests import tiny
from tests.commands import COMMAND, environment, kosumi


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
    assert "Play it:" in done.stdout and "Keep training:" not in done.stdout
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
    assert "raise that limit with --set" in kosumi("train", run.location).stderr


@pytest.mark.slow
def test_the_hours_add_up_over_learners_that_never_publish(tmp_path):
    run = tiny.new_run(tmp_path / "run", "learner.end_hours=1")
    run.beat("clock", seconds=3594)  # as those before have left it
    command, before = [*COMMAND, "learner", run.location, "--listen=127.0.0.1:0"], 3594
    for _ in range(8):
        with subprocess.Popen(command, env=environment(), stderr=subprocess.DEVNULL) as learner:
            tiny.eventually(
                lambda then=before: run.heartbeat("clock")["seconds"] >= then + 1 or ending_of(run)
            )
            learner.kill()
        before = run.heartbeat("clock")["seconds"]
        if ending_of(run):
            break
    assert ending_of(run) == "learner.end_hours = 1"
    assert len(run.store.names("learner-leases")) > 2
    assert "reached its end" in kosumi("train", run.location).stderr
    tiny.revise(run, "learner.end_hours=2")
    assert ending_of(run) is None


@pytest.mark.slow
def test_a_branch_has_neither_the_end_nor_the_retention_of_the_run_that_it_came_from(tmp_path):
    own = {"end_steps": 50, "end_games": 9, "end_hours": 1, "retained_games": 10**6}
    recipe = tiny.recipe(*(f"learner.{key}={each}" for key, each in own.items()))
    origin = tmp_path / "last.safetensors"
    origin.write_bytes(NetworkFile(tiny.network().weights, recipe, steps=50).to_bytes())
    learner = planning.plan(str(tmp_path / "new"), None, [], str(origin)).revision.recipe.learner
    assert [getattr(learner, key) for key in own] == [0] * 4
    assert learner.batch_size == recipe.learner.batch_size
    with pytest.raises(
        UserError, match=r"begin at step 50 .* past its end, learner.end_steps = 40"
    ):
        planning.plan(str(tmp_path / "new"), None, ["end_steps=40"], str(origin))


def test_no_bundled_recipe_deletes_anything():
    assert not any(
        read_recipe(name).values.get("learner.retained_games") for name in bundled_names()
    )


def test_a_run_says_at_each_start_that_it_deletes_and_status_gives_its_size(location):
    planning.carry_out(plan := planning.plan(location, "go5", ["retained_games=200000"]))
    for each in (plan, planning.plan(location, None, [])):
        assert "games before the newest 200,000 are deleted" in each.message
    plan.run.history().append(Moment(seconds=1800).payload())
    plan.run.store.create("games/00000000", seal(b"") + bytes(2_000_000))
    status = status_with_store(plan.run)
    assert 2_000_000 < status["store"]["bytes"] < 2_010_000
    assert "holds 2.0 MB, and has grown by 4.0 MB for each hour" in summary(status)
    assert "Retention is on" in summary(status)

    plan.run.beat("clock", seconds=3600)  # half an hour after its last candidate
    assert "has grown by 2.0 MB for each hour" in summary(status_with_store(plan.run))
