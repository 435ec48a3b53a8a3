"""What earlier versions stored. Each archive in tests/data is a tiny run that one of them wrote."""

import json
import lzma
import re
import shutil
import tarfile
import threading
from pathlib import Path

import jax
import numpy as np
import pytest

from evaluator.loop import Evaluator
from evaluator.matches import MatchLog
from infra.errors import UserError
from infra.run.layout import Run
from infra.service.monitor import Monitor
from kosumi.recipes.assignments import flattened, values_of
from kosumi.runs import planning
from kosumi.runs.export import export_games
from kosumi.runs.status import read_status
from kosumi.runs.verify import verify
from learner.learner import Learner
from players.model import Model
from players.names import network_named
from tests import tiny
from tests.commands import kosumi

pytestmark = pytest.mark.slow


def test_an_old_run_opens_whole_and_trains_on(tmp_path):
    with tarfile.open(Path(__file__).parents[2] / "data" / "run-of-0.1.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    run = Run(str(tmp_path / "run"))
    status = read_status(run)
    assert (status["games"], status["champion"], len(status["matches"])) == (23, 1, 1)
    assert export_games(run, tmp_path / "games") == (23, [])
    assert network_named(run.location).steps == 20
    assert planning.plan(run.location, None, []).changes == []

    learner = Learner(run.leased("learner"))
    assert (learner.progress.steps, learner.intake.window.games) == (status["steps"], 23)
    for game in tiny.games(43):
        learner.intake.take([game])
    assert learner.train()
    assert read_status(run)["games"] == 43


def first_revisions():
    """Each commit stored one for each bundled recipe, and said what is in force at its steps."""
    for commit in ("66f3f7a", "afc20d5"):
        data = (Path(__file__).parents[2] / f"data/recipes-of-{commit}.json.xz").read_bytes()
        for each in json.loads(lzma.decompress(data)):
            yield pytest.param(each, id="-".join([commit, each["recipe"], *each["set"]]))


@pytest.mark.parametrize("then", list(first_revisions()))
def test_the_command_that_began_an_old_run_resumes_it_with_the_same_settings(tmp_path, then):
    Run(str(tmp_path)).store.create("recipes/00000000", then["stored"].encode())
    command = str(tmp_path), then["recipe"], then["set"]
    assert planning.plan(*command).changes == []
    planning.carry_out(planning.plan(str(tmp_path), None, ["learner.end_hours=9"]))
    recipe = planning.plan(*command).revision.recipe
    for step, sections in then["in_force"].items():
        expected, found = flattened(sections), values_of(recipe.at(int(step)))
        expected |= {"learner.end_hours": 9, "growth.stages": found["growth.stages"]}
        assert {path: found[path] for path in expected} == expected
    with pytest.raises(UserError, match="are fixed"):
        planning.plan(str(tmp_path), then["recipe"], ["network.blocks=99"])


@pytest.fixture(params=["66f3f7a", "afc20d5"])
def released(tmp_path, request):
    with tarfile.open(Path(__file__).parents[2] / f"data/run-of-{request.param}.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    return Run(str(tmp_path / "run"))


def test_a_run_of_the_released_commit_reads_as_that_commit_read_it(released, tmp_path):
    then, now = json.loads((tmp_path / "status.json").read_text()), read_status(released)
    for key in ("run", "health", "trend"):  # the folder, the time since, and a new estimate
        then.pop(key, None)
    for old, new in zip(then.pop("yardsticks"), now["yardsticks"], strict=True):
        assert abs(new["elo"] - old["elo"]) < new["error"]
        assert all(new[key] == old[key] for key in old.keys() - {"elo", "error"})
    for name, section in then.pop("recipe").items():  # which now has the newer settings too
        stored = {key: each for key, each in section.items() if key != "stages"}
        assert stored.items() <= now["recipe"][name].items()
    assert json.loads(json.dumps({key: now[key] for key in then})) == then
    assert export_games(released, tmp_path / "games") == (then["games"], [])
    assert planning.plan(released.location, str(tmp_path / "recipe.toml"), []).changes == []


def test_a_network_of_the_released_commit_answers_as_it_did_and_plays(released, tmp_path):
    model = Model((file := network_named(released.location)).recipe)
    planes = np.random.default_rng(0).random((1, 5, 5, 16), np.float32)
    found = jax.jit(model.network.predict)(file.weights, planes)
    then = json.loads((tmp_path / "prediction.json").read_text())
    np.testing.assert_allclose(np.hstack([np.ravel(x) for x in found[:4]]), then, atol=1e-4)
    done = kosumi("gtp", released.location, "--simulations=8", input="genmove b")
    assert re.fullmatch(r"= [A-E][1-5]\n\n", done.stdout)


def test_a_run_of_the_released_commit_trains_on_from_its_checkpoint(released):
    before, learner = read_status(released), Learner(released.leased("learner"))
    assert learner.progress.steps == before["steps"]
    assert learner.intake.window.games == before["learner"]["window_games"]
    learner.intake.take(tiny.games(100))
    while learner.train():
        pass
    assert released.newest_network() >= before["networks"]


@pytest.mark.parametrize("released", ["afc20d5"], indirect=True)
def test_a_rating_match_that_the_released_commit_left_unfinished_goes_on(released):
    evaluator, before = Evaluator(released), len(released.standings().totals.matches)
    assert evaluator.next_match() is None
    evaluator.rater.rate(threading.Event())
    (match,) = released.standings().totals.matches[before:]
    assert (match.verdict, match.games, evaluator.log.games._value.get()) == ("rated", 4, 2)


def test_the_released_commits_results_against_rungs_and_yardsticks_are_kept(tmp_path):
    with tarfile.open(Path(__file__).parents[2] / "data/results-of-afc20d5.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    run, then = Run(str(tmp_path / "run")), json.loads((tmp_path / "status.json").read_text())
    before = read_status(run)
    for key, kept in (
        ("placings", ("network", "games")),
        ("yardsticks", ("name", "points", "games")),
    ):
        assert [[row[each] for each in kept] for row in before[key]] == [
            [row[each] for each in kept] for row in then[key]
        ]
    assert verify(run).faults == verify(run).strays == []

    MatchLog(run.leased("evaluator"), Monitor())
    for folder in ("ladder", "yardsticks"):
        shutil.rmtree(tmp_path / "run" / folder)
    after = read_status(run)
    assert all(after[key] == before[key] for key in ("strength", "placings", "yardsticks"))
