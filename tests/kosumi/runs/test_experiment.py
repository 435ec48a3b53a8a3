"""What a run records of its own settings and its origin."""

import json
from dataclasses import replace

import pytest

import kosumi
from infra.run.history import Moment
from infra.run.standings import Match
from kosumi.display.summary import summary
from kosumi.runs import planning
from kosumi.runs.status import read_status
from kosumi.web.dashboard.overview import Overview
from learner.history import moment_of
from tests import tiny

STAGES = "growth.stages=[{step=30, simulations=6}]"


@pytest.fixture
def revised(tmp_path):
    """Its first moment is from before settings were recorded. Then come a stage and a revision."""
    run = tiny.new_run(
        tmp_path / "run", STAGES, "learner.warmup_steps=0", "learner.halving_steps=0"
    )
    tiny.revise(run, "learner.learning_rate=0.25")
    (history := run.history()).append(Moment(1, steps=10).payload())
    for number, (steps, revision) in enumerate([(20, 0), (40, 0), (60, 0), (80, 1)], start=2):
        file = replace(tiny.network(), recipe=run.revision(revision).recipe.at(steps), steps=steps)
        history.append(replace(moment_of(file, revision), network=number).payload())
    return run


def test_each_row_of_the_history_has_the_settings_that_were_in_force(revised):
    rows = kosumi.open_run(revised.location).history()
    assert [(row["revision"], row["stage"], row["simulations"]) for row in rows] == [
        *((None, None, None), (0, 0, 4), (0, 1, 6), (0, 1, 6), (1, 1, 6))
    ]
    assert [row["learning_rate"] for row in rows[-2:]] == [
        tiny.recipe().learner.learning_rate,
        0.25,
    ]
    assert (rows[-1]["blocks"], rows[-1]["channels"]) == (1, 8)
    assert rows[-1]["parameters"] > 2 * 9 * 8 * 8


def test_the_history_does_not_say_whether_a_candidate_was_promoted_before_its_verdict(revised):
    matches = revised.standings()
    matches.append(Match(1, 0, "gate", 0, verdict="rejected").payload())
    rows = kosumi.open_run(revised.location).history()
    assert [row["promoted"] for row in rows] == [False, None, None, None, None]


def test_the_dashboard_marks_stages_and_revisions(revised):
    stage, revision = json.loads(Overview(revised).json())["changes"]
    assert (stage["label"], stage["steps"]) == ("stage 1", 40)
    assert stage["note"] == "1x8 network, 6 simulations"
    assert (revision["label"], revision["steps"]) == ("revision 1", 60)
    assert revision["note"].startswith("learner.learning_rate from")


def test_the_status_of_a_branch_names_where_it_came_from(run, tmp_path):
    tiny.publish(run, 0)
    planning.carry_out(plan := planning.plan(str(tmp_path / "b"), None, [], *[run.location] * 2))
    tiny.revise(plan.run, "learner.learning_rate=0.25")
    told = summary(read_status(plan.run))
    assert f"It began from the network {run.location}@0." in told
    assert f"It began with the games of {run.location}." in told
    assert "It began" not in summary(read_status(run))
