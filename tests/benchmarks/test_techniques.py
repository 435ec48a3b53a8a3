import pytest
from scipy import stats

from benchmarks.learning.techniques import RECIPE, TRIALS, worths
from kosumi.recipes.checks import completed
from kosumi.recipes.reading import read_recipe, with_settings
from nets.stages import at_step


@pytest.mark.parametrize("trial", TRIALS.values(), ids=TRIALS)
def test_no_two_variants_of_a_trial_train_alike(trial):
    recipes = [
        at_step(completed(with_settings(read_recipe(RECIPE), changes)), 1) | {"growth": None}
        for changes in trial.variants.values()
    ]
    assert all(recipes.count(recipe) == 1 for recipe in recipes)


def test_a_worth_has_students_interval():
    recipe, without = [310, 250, 290], [120, 180]
    low, high = stats.ttest_ind(recipe, without).confidence_interval()
    ((worth, error),) = worths([recipe, without])
    assert (worth - error, worth + error) == pytest.approx((low, high))
