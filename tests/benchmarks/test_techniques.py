import json

from benchmarks.learning.techniques import RECIPE, VARIANTS, report
from evaluator.ratings import Placing
from kosumi.recipes.composing import load_recipe


def recipe_of(name):
    return load_recipe(RECIPE, VARIANTS[name])


def test_no_two_variants_train_alike():
    recipes = [recipe_of(name).at(10_000).sections() | {"growth": None} for name in VARIANTS]
    assert all(recipes.count(recipe) == 1 for recipe in recipes)


def test_without_growth_only_the_network_stays_as_it_began():
    usual, small = (recipe_of(name).at(10**6).sections() for name in (RECIPE, "growth"))
    assert small["network"] == recipe_of(RECIPE).sections()["network"] != usual["network"]
    assert all(small[name] == usual[name] for name in usual.keys() - {"network", "growth"})


def test_the_report_compares_like_minutes_and_counts_the_spread_of_seeds(tmp_path):
    runs = {
        "go9-1": {4: 1600, 16: 1800},
        "go9-2": {4: 1500},
        "tying-1": {4: 1500, 16: 1810, 32: 1900},
        "tying-2": {4: 1400},
    }
    for name, elos in runs.items():
        placings = {minutes: Placing(elo, 30, None, 512) for minutes, elo in elos.items()}
        (tmp_path / f"{name}.json").write_text(json.dumps(placings), encoding="utf-8")
    # Student's t is 4.30 at two degrees of freedom, and the difference's standard error is 70.7.
    assert report(tmp_path) == ["| tying | 4 | 2 | +100 ± 304 |", "| tying | 16 | 1 | -10 ± 42 |"]
