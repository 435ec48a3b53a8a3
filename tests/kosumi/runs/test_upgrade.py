"""What version 0.1 stored. tests/data/run-of-0.1.tar.xz is a tiny run that it wrote."""

import tarfile
from pathlib import Path

import pytest

from infra.errors import UserError
from infra.run.layout import Run
from kosumi.recipes.reading import completed, former_recipe
from kosumi.runs import planning
from kosumi.runs.export import export_games
from kosumi.runs.status import read_status
from learner.loop import Learner
from players.names import network_named
from tests import tiny


def test_an_old_run_opens_whole_and_trains_on(tmp_path):
    with tarfile.open(Path(__file__).parents[2] / "data" / "run-of-0.1.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    run = Run(str(tmp_path / "run"))
    status = read_status(run)
    assert (status["games"], status["champion"], len(status["matches"])) == (23, 1, 1)
    assert export_games(run, tmp_path / "games") == 23
    assert network_named(run.location).steps == 20
    assert planning.plan(run.location, None, []).changes == []

    learner = Learner(run.leased("learner"))
    assert (learner.progress.steps, learner.intake.window.games) == (status["steps"], 23)
    for game in tiny.games(43):
        learner.intake.take([game])
    assert learner.train()
    assert read_status(run)["games"] == 43


@pytest.mark.parametrize("name", ["go9", "go13", "go19"])
def test_the_command_that_began_an_old_run_still_resumes_it(tmp_path, name):
    run, old = Run(str(tmp_path)), completed(former_recipe(name))
    run.add_revision(planning.Revision(0, "0" * 32, old))
    assert (
        old["network"]
        != planning.plan(str(tmp_path / "new"), name, []).revision.sections["network"]
    )
    assert planning.plan(run.location, name, []).changes == []
    with pytest.raises(UserError, match="are fixed"):
        planning.plan(run.location, name, ["network.blocks=1"])
