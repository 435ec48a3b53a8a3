import tomllib
from pathlib import Path

import pytest

from infra.errors import UserError
from infra.run.records import to_shard
from kosumi.recipes.reading import bundled_names, completed, read_recipe, with_settings
from kosumi.runs import planning
from learner.loop import Learner
from nets.file import NetworkFile
from tests import tiny

RECIPE = "# Größe – mine\n[game]\nsize = 7\nkomi = 9\n"  # noqa: RUF001


@pytest.mark.parametrize(
    "name", ["go5", "go7", "go9", "go13", "go19", "agz9", "agz19", "go9-gpu", "go19-cluster"]
)
def test_each_bundled_recipe_is_valid_and_states_its_komi(name):
    assert name in bundled_names()
    assert "komi" in read_recipe(name)["game"]
    assert name.split("-")[0].endswith(str(completed(read_recipe(name))["game"]["size"]))


@pytest.mark.parametrize("name", bundled_names())
def test_no_bundled_recipe_has_a_fault(name):
    assert completed(read_recipe(name))["game"]["name"] == ("chess" if "chess" in name else "go")


def test_agz19_has_the_published_settings():
    recipe = completed(read_recipe("agz19"))
    published = {
        "game": {"planes": "agz", "komi": 7.5, "earliest_pass": 0, "spare_eyes": False},
        "search": {"rule": "puct", "simulations": 1600, "noise_alpha": 0.03, "score_weight": 0},
        "learner": {
            "optimiser": "sgd",
            "momentum": 0.9,
            "window_games": 500_000,
            "window_start": 0,
        },
        "evaluator": {"gate": "fixed", "games": 400, "winning_share": 0.55},
    }
    assert {
        name: recipe[name] | settings for name, settings in published.items()
    }.items() <= recipe.items()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_recipe_loads_however_it_was_saved(tmp_path, encoding, newline):
    path = tmp_path / "mine.toml"
    path.write_text(RECIPE, encoding=encoding, newline=newline)
    assert read_recipe(str(path)) == tomllib.loads(RECIPE)


@pytest.mark.parametrize(
    ("text", "message"),
    [("[game\n", "line 1"), ("komi = 7\n", r"game\.komi\?"), ("", "no settings")],
)
def test_a_broken_file_is_explained(tmp_path, text, message):
    (tmp_path / "bad.toml").write_text(text)
    with pytest.raises(UserError, match=message):
        read_recipe(str(tmp_path / "bad.toml"))


def test_set_reads_numbers_lists_and_bare_words():
    changes = ["learner.learning_rate=1e-3", "learner.drop_steps = [5, 9]", "evaluator.gate=off"]
    assert with_settings({}, changes) == {
        "learner": {"learning_rate": 0.001, "drop_steps": [5, 9]},
        "evaluator": {"gate": "off"},
    }


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("learner.learning_rat=1", "learner.learning_rat. Did you mean learning_rate"),
        ("lerner.momentum=0", "lerner. Did you mean learner"),
        ("komi=7", "game.komi"),
        ("game.komi", "no value"),
        ("game.size=4", "game.size cannot be 4"),
        ("game.komi=nan", "game.komi cannot be nan"),
        ("game.komi=2026-01-01", "game.komi cannot be"),
        ("game.name=shogi", "game.name"),
        ("search.simulations=2.5", "search.simulations"),
        ("search.simulations=true", "search.simulations"),
        ("learner.learning_rate=0", "learner.learning_rate"),
        ("evaluator.games=7", "evaluator.games"),
        ("evaluator.opening_moves=500", "evaluator.opening_moves"),
        ("actor.lanes=99999", "actor.lanes"),
        ("network.score=false", "search.score_weight"),
    ],
)
def test_a_bad_setting_is_refused_by_name_before_anything_is_written(tmp_path, change, message):
    with pytest.raises(UserError, match=message):
        tiny.new_run(tmp_path / "run", change)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("change", ["game.size=7", "game.planes=agz", "network.blocks=2"])
def test_a_fixed_part_cannot_change(run, change):
    with pytest.raises(UserError, match=change.split("=")[0]):
        tiny.revise(run, "game.komi=3", change)
    assert run.newest_revision() == 0


def test_any_other_change_is_one_numbered_revision(run):
    for _ in range(2):
        tiny.revise(run, "learner.learning_rate=0.001", "game.komi=3")
    tiny.revise(run)
    first, second = run.revision(0), run.revision()
    assert (second.number, second.run_id) == (1, first.run_id)
    assert second.sections == tiny.sections("learner.learning_rate=0.001", "game.komi=3")
    assert first.sections == tiny.sections()


def test_a_folder_of_other_files_is_left_alone(tmp_path):
    (tmp_path / "thesis.txt").write_text("mine")
    with pytest.raises(UserError, match="other files"):
        tiny.new_run(tmp_path)


def start(folder, recipe=None, changes=(), **sources):
    plan = planning.plan(str(folder), recipe, changes, **sources)
    planning.carry_out(plan)
    return plan.run


def test_from_makes_a_network_number_0_and_brings_its_recipe(run, tmp_path):
    tiny.publish(run, 4, seed=1)
    player, folder = f"{run.location}@4", tmp_path / "heir"
    with pytest.raises(UserError, match=r"network\.blocks from 1 to 3"):
        start(folder, "go5", origin=player)
    heir = start(folder, origin=player)
    Learner(heir)
    kernels = [
        each.weights["params"]["stem"]["kernel"]
        for each in (NetworkFile.of_run(heir, 0), tiny.network(1))
    ]
    assert (kernels[0] == kernels[1]).all()
    assert start(folder, origin=player).newest_revision() == 0  # the same command resumes
    with pytest.raises(UserError, match="--from cannot apply"):
        start(folder, origin=run.location)


def test_games_from_seeds_another_architecture_once(run, tmp_path):
    run.ledger().append(to_shard(tiny.games(30)))
    with pytest.raises(UserError, match="go-5x5, not go-9x9"):
        start(tmp_path / "wide", "go9", games_from=run.location)
    changes = [*tiny.SETTINGS, "network.channels=12", "game.planes=agz"]
    for _ in range(2):
        wide = start(tmp_path / "wide", "go5", changes, games_from=run.location)
    learner = Learner(wide)
    assert (learner.intake.ledger.games, learner.intake.window.games) == (30, 30)
    assert learner.train()


def test_the_manual_lists_every_setting_as_the_code_has_it():
    from docs.settings_tables import PAGE, page

    assert Path(PAGE).read_text() == page(), "run `make settings`"
