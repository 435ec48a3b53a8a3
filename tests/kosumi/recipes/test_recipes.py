from pathlib import Path

import pytest

from infra.errors import UserError
from kosumi.recipes.assignments import changed, read_assignments
from kosumi.recipes.checks import check
from kosumi.recipes.composing import load_recipe
from kosumi.recipes.reading import bundled_names, read_recipe
from tests import tiny

RECIPE = "# Größe – mine\n[game]\nsize = 7\nkomi = 9\n"  # noqa: RUF001


@pytest.mark.parametrize(
    "name", ["go5", "go7", "go9", "go13", "go19", "agz9", "agz19", "go9-gpu", "go19-cluster"]
)
def test_each_bundled_recipe_is_valid_and_states_its_komi(name):
    assert name in bundled_names()
    assert "game.komi" in read_recipe(name).values
    assert name.split("-")[0].endswith(str(load_recipe(name).game.size))


@pytest.mark.parametrize("name", bundled_names())
def test_no_bundled_recipe_has_a_fault(name):
    game = {"chess": "chess", "pgx": "pgx:othello"}.get(name.partition("-")[0], "go")
    assert load_recipe(name).game.name == game


def test_agz19_has_the_published_settings():
    recipe = load_recipe("agz19").sections()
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
    assert read_recipe(str(path)).values == {"game.size": 7, "game.komi": 9}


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
    assert read_assignments(changes) == {
        "learner.learning_rate": 0.001,
        "learner.drop_steps": [5, 9],
        "evaluator.gate": "off",
    }


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("learner.learning_rat=1", "learner.learning_rat. Did you mean learning_rate"),
        ("lerner.momentum=0", "lerner. Did you mean learner"),
        ("simulations=7", "search.simulations or evaluator.simulations"),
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
        ("evaluator.games=8", "8 games can never promote.* to 14 or more"),
        ("game.planes=agz", "does not show the network the komi.* varies"),
        ("growth.stages=[{step=5, blokcs=2}]", "blokcs"),
    ],
)
def test_a_bad_setting_is_refused_by_name_before_anything_is_written(tmp_path, change, message):
    with pytest.raises(UserError, match=message):
        tiny.new_run(tmp_path / "run", change)
    assert list(tmp_path.iterdir()) == []


def test_the_manual_lists_every_setting_as_the_code_has_it():
    from docs.settings_tables import PAGE, page

    assert Path(PAGE).read_text() == page(), "run `make settings`"
    rows = [line for line in page().splitlines() if line.startswith("|")]
    assert all(row.endswith("|") for row in rows)


@pytest.mark.parametrize(
    ("change", "value"),
    [
        *(("learner.learning_rate=.001", 0.001), ("learning_rate=.001", 0.001)),
        *(("actor.resign=True", True), ("actor.resign=FALSE", False), ("game.komi=7.", 7)),
        ("learner.window_games=1e4", 10_000),
    ],
)
def test_set_reads_values_as_people_type_them(change, value):
    key = change.partition("=")[0].rpartition(".")[2]
    assert [each[key] for each in tiny.recipe(change).sections().values() if key in each] == [value]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (["game.planes=agz", "growth.stages=[]"], "count would be wrong"),
        (["game.planes=alphago", "network.counting=false"], "from step 24000.* varies"),
        (["learner.tied_steps=8000"], "grow at step 6000 while its weights are tied"),
    ],
)
def test_settings_that_undo_each_other_are_refused_unless_a_stored_run_has_them(changes, message):
    recipe = changed(load_recipe("go9"), changes)
    with pytest.raises(UserError, match=message):
        check(recipe)
    assert check(recipe, inherited=recipe) is None


def test_a_recipe_extends_another_key_by_key_and_finds_it_beside_itself(tmp_path):
    (tmp_path / "base.toml").write_text('extends = "go9"\n[actor]\nlanes = 5\nresign = true')
    (tmp_path / "mine.toml").write_text('extends = "base.toml"\n[actor]\nlanes = 7')
    wanted = load_recipe("go9", ["actor.lanes=7", "actor.resign=true"])
    assert load_recipe(str(tmp_path / "mine.toml")) == wanted


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('extends = "mine.toml"', "extends itself"),
        ('extends = "go10"', "no recipe go10"),
        ('extends = ["go9"]', "must name one recipe"),
        ('[game]\nextends = "go9"', "first line"),
    ],
)
def test_a_bad_extends_is_explained(tmp_path, text, message):
    (tmp_path / "mine.toml").write_text(text)
    with pytest.raises(UserError, match=message):
        read_recipe(str(tmp_path / "mine.toml"))
