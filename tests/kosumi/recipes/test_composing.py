"""What --recipe and --set come to, in every stage and in a run that is resumed."""

import json
import shutil

import pytest

from infra.errors import UserError
from kosumi.recipes import reading
from kosumi.recipes.composing import load_recipe
from kosumi.runs import planning
from tests.commands import kosumi

LATE = 10**9


def start(folder, name, *assignments):
    planning.carry_out(plan := planning.plan(str(folder / "run"), name, assignments))
    return plan


def stages(plan):
    recipe = plan.revision.recipe
    return [recipe.at(step) for step in recipe.stage_steps]


@pytest.fixture
def upgrade(tmp_path, monkeypatch):
    """Give a function that changes a copy of the bundled go9, as a new version might."""
    folder = shutil.copytree(reading.FOLDER, tmp_path / "bundled")
    monkeypatch.setattr(reading, "FOLDER", folder)

    def change():
        text = (folder / "go9.toml").read_text()
        text = text.replace("channels = 24", "channels = 16").replace("step = 3500", "step = 3100")
        (folder / "go9.toml").write_text(text.replace("batch_size = 64", "batch_size = 48"))
        assert load_recipe("go9").learner.batch_size == 48

    return change


@pytest.mark.parametrize(
    ("name", "path", "text", "value"),
    [
        ("go9", "search.simulations", "6", 6),
        ("go9", "search.settled_value", "0", 0),
        ("go9", "network.blocks", "2", 2),
        ("go", "game.mix", "{9=1}", {"9": 1}),
    ],
)
@pytest.mark.parametrize("is_resumed", [False, True])
def test_set_wins_in_every_stage_and_says_which(tmp_path, name, path, text, value, is_resumed):
    section, key = path.split(".")
    if is_resumed and section != "network":
        start(tmp_path, name)
    plan = start(tmp_path, name, f"{path}={text}")
    assert all(getattr(getattr(each, section), key) == value for each in stages(plan))
    first = load_recipe(name).growth.steps_that_name(key)[0]
    assert f"--set {path} overrides the stage" in plan.message
    assert f" {first:,}" in plan.message
    assert (
        stages(plan)[-1].learner.average_steps == load_recipe(name).at(LATE).learner.average_steps
    )
    assert start(tmp_path, name, f"{path}={text}").message == f"Resuming {tmp_path}/run."


def test_setting_the_first_stages_value_holds_it_too(tmp_path):
    first = start(tmp_path, "go9").revision.recipe.search.simulations
    plan = start(tmp_path, None, f"search.simulations={first}")
    assert {each.search.simulations for each in stages(plan)} == {first}


def test_stages_that_are_given_with_set_stand(tmp_path):
    plan = start(tmp_path, "go5", "growth.stages=[{step=9, blocks=2}]", "network.blocks=1")
    assert [each.network.blocks for each in stages(plan)] == [1, 2]
    assert "network.blocks is only the first value: the stage at step 9" in plan.message


@pytest.mark.parametrize("weight", [0, 0.1])
def test_training_takes_out_no_more_margin_than_the_search_adds(tmp_path, weight):
    plan = start(tmp_path, "go9", f"search.score_weight={weight}")
    assert max(each.learner.score_in_search for each in stages(plan)) == weight
    assert "learner.score_in_search follows" in plan.message
    (file := tmp_path / "own.toml").write_text(
        f'extends = "go9"\n[search]\nscore_weight = {weight}'
    )
    with pytest.raises(UserError, match=r"from step .* above search\.score_weight"):
        load_recipe(str(file))


def test_a_size_that_the_mix_lacks_is_played_alone(tmp_path):
    assert start(tmp_path, "go19", "game.size=15").revision.recipe.boards == ["go-15x15"]
    assert load_recipe("go", ["game.size=9"]).boards == load_recipe("go").boards


def test_go13_and_go19_are_go_up_to_their_boards():
    go, go13 = load_recipe("go"), load_recipe("go13")
    assert load_recipe("go19") == go
    assert go13.boards == ["go-9x9", "go-13x13"]
    assert go13.at(LATE).leading_board == "go-13x13"
    for step in go.stage_steps:
        small, large = (each.at(step).on("go-9x9") for each in (go13, go))
        assert (small.network, small.search, small.actor) == (
            large.network,
            large.search,
            large.actor,
        )


def test_set_lasts_until_it_is_set_again(tmp_path):
    start(tmp_path, "go5", "learner.end_hours=4")
    again = start(tmp_path, "go5")
    assert (again.changes, again.revision.recipe.learner.end_hours) == ([], 4)
    assert "An earlier --set still decides learner.end_hours" in again.message
    (file := tmp_path / "other.toml").write_text('extends = "go7"\n[game]\nsize = 5')
    other = start(tmp_path, str(file)).revision.recipe
    assert (other.search.simulations, other.learner.end_hours) == (16, 4)
    assert start(tmp_path, None, "learner.end_hours=0").revision.recipe.learner.end_hours == 0


def test_a_repeated_command_resumes_a_run_as_it_was_after_an_upgrade(tmp_path, upgrade):
    began = start(tmp_path, "go9", "learner.end_hours=4")
    upgrade()
    again = start(tmp_path, "go9", "learner.end_hours=4")
    assert again.revision == began.revision
    assert "keeps its own settings" in again.message
    assert start(tmp_path, "go9", "learner.end_hours=5").changes == [
        "learner.end_hours from 4.0 to 5.0"
    ]


def test_only_the_edits_of_a_users_file_reach_its_run(tmp_path, upgrade):
    file = tmp_path / "own.toml"
    file.write_text('extends = "go9"\n[learner]\nretained_games = 50000\nmomentum = 0.8')
    start(tmp_path, str(file), "search.simulations=6")
    upgrade()
    assert start(tmp_path, str(file)).changes == []
    file.write_text('extends = "go9"\n[learner]\nmomentum = 0.7')
    assert start(tmp_path, str(file)).changes == [
        "learner.momentum from 0.8 to 0.7",
        "learner.retained_games from 50000 to 0",
    ]
    file.write_text(
        'extends = "go9"\n[[growth.stages]]\nstep = 5\nsimulations = 9\nkomi_spread = 1'
    )
    last = stages(start(tmp_path, str(file)))[-1]
    assert (last.search.simulations, last.game.komi_spread) == (6, 1)


def test_a_dry_run_prints_each_stage_and_creates_nothing(tmp_path):
    command = "train", "--recipe=go", "--set=search.simulations=6", "--dry-run"
    found = json.loads(kosumi(*command, "--json", cwd=tmp_path).stdout)["stages"]
    recipe = load_recipe("go", ["search.simulations=6"])
    assert [each.pop("step") for each in found] == recipe.stage_steps
    assert found == [recipe.at(step).sections() for step in recipe.stage_steps]
    first, *lines = kosumi(*command, cwd=tmp_path).stdout.splitlines()
    assert "--set search.simulations overrides the stages at steps" in first
    assert [each for each in lines if "search.simulations" in each] == ["  search.simulations = 6"]
    assert f"From step {recipe.stage_steps[-1]:,}:" in lines
    assert list(tmp_path.iterdir()) == []
