"""The recipe that a command's --recipe and --set ask for, in a new run or in one that exists.

Two rules decide it. A value from --set holds in every stage, and until --set changes it. And a
command that is only repeated changes nothing, even if a bundled recipe has changed meanwhile.
"""

from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

from board import outside
from board.registry import is_same_game
from infra.recipe.growth import STAGED_SETTINGS
from infra.recipe.recipe import Recipe
from infra.run.revision import RecipeSource, Revision
from infra.text import listed
from kosumi.recipes.assignments import Assignments, Values, read_assignments, recipe_of, values_of
from kosumi.recipes.checks import check, differences
from kosumi.recipes.reading import DEFAULT_RECIPE, RecipeFile, read_recipe
from kosumi.recipes.trust import outside_code

STAGES = "growth.stages"


class Composed(NamedTuple):
    """A recipe whose settings have not yet been checked against one another."""

    recipe: Recipe
    source: RecipeSource
    notes: list[str]  # on whatever the user did not ask for in so many words


def load_recipe(name: str, assignments: Assignments = ()) -> Recipe:
    """Give the checked recipe with which a new run would begin."""
    recipe = for_a_new_run(name, read_assignments(assignments)).recipe
    check(recipe)
    return recipe


def for_a_new_run(name: str | None, assigned: Values, inherited: Recipe | None = None) -> Composed:
    """With no `name`, take the recipe that is `inherited` from a network, or else the default."""
    if inherited and name is None:
        file = RecipeFile(values_of(inherited), {}, "")
    else:
        file = read_recipe(name or DEFAULT_RECIPE)
    recipe = recipe_of(_with_code_of(inherited, file.values | assigned))
    recipe, notes = _enforced(recipe, assigned, assigned)
    return Composed(recipe, RecipeSource(file.bundled, file.own, sorted(assigned)), notes)


def for_a_resumed_run(name: str | None, assigned: Values, last: Revision) -> Composed:
    stored, source = values_of(last.recipe), last.source or RecipeSource(None, {}, [])
    earlier = {path: stored[path] for path in source.assigned if path in stored}
    held = earlier | assigned
    values, notes = stored, []
    if name is not None:
        file = read_recipe(name)
        afresh = recipe_of(_with_code_of(last.recipe, file.values | held))
        # A run that does not say which recipe it began with is taken to have begun with this one.
        is_same_base = source.bundled in (None, file.bundled)
        if is_same_base and is_same_game(afresh.game, last.recipe.game):
            values = _with_edits(stored, source.written, file)
        else:
            values = file.values
        source = RecipeSource(file.bundled, file.own, source.assigned)
        if lasting := sorted(earlier.keys() - assigned.keys()):
            notes.append(f"An earlier --set still decides {listed(lasting)}.")
    recipe = recipe_of(_with_code_of(last.recipe, values | held))

    changes = differences(last.recipe, recipe)
    if STAGES in changes:
        fresh = list(held)
    elif last.source and last.source.bundled is not None:
        fresh = [path for path in assigned if path in changes or path not in earlier]
    else:  # which --set it began with is unknown too, so a value that it has counts as a repeat
        fresh = [path for path in assigned if path in changes]
    recipe, overridden = _enforced(recipe, fresh, assigned)
    if name is not None and not last.origin and recipe != _enforced(afresh, held, assigned)[0]:
        notes.append(f"The run keeps its own settings, which differ from {name}'s in this version.")
    return Composed(recipe, replace(source, assigned=sorted(held)), [*overridden, *notes])


def _with_edits(stored: Values, written_before: Values, file: RecipeFile) -> Values:
    """Apply what has been added to, changed in or taken out of the user's own files."""
    values = dict(stored)
    for path in written_before | file.own:
        if written_before.get(path) != file.own.get(path):
            values.pop(path, None)
            if path in file.values:
                values[path] = file.values[path]
    return values


def _with_code_of(stored: Recipe | None, values: Values) -> Values:
    """Keep a stored name of the user's code, if only the folder of its file differs."""
    values = dict(values)
    for path, code in (outside_code(stored) if stored else {}).items():
        if outside.identity(str(values.get(path, ""))) == outside.identity(code):
            values[path] = code
    return values


def _enforced(recipe: Recipe, paths: Collection[str], assigned: Values) -> tuple[Recipe, list[str]]:
    """Make these settings hold in every stage, and say what that overrides.

    Stages that are themselves `assigned` by --set stand as they were given.
    """
    notes = []
    if STAGES in assigned:
        paths = []
    for key, section in STAGED_SETTINGS.items():
        path, steps = f"{section}.{key}", recipe.growth.steps_that_name(key)
        if steps and path in paths:
            recipe = replace(recipe, growth=recipe.growth.without(key))
            notes.append(f"--set {path} overrides {_stages_at(steps)}.")
        elif steps and path in assigned:
            notes.append(f"{path} is only the first value: {_stages_at(steps)} can change it.")
    if "search.score_weight" in paths and "learner.score_in_search" not in assigned:
        capped = _with_margin_capped(recipe)
        if capped != recipe:
            notes.append("learner.score_in_search follows search.score_weight down in every stage.")
        recipe = capped
    has_new_size = "game.size" in paths and "game.mix" not in assigned
    if has_new_size and (board := recipe.game.sizes.rules) not in recipe.boards:
        recipe = recipe.on(board)
        notes.append("--set game.size overrides the recipe's mix of boards in every stage.")
    return recipe, notes


def _with_margin_capped(recipe: Recipe) -> Recipe:
    """Training must not take more of the score out of a search's values than the search put in."""
    most = recipe.search.score_weight
    learner = replace(recipe.learner, score_in_search=min(recipe.learner.score_in_search, most))
    stages = tuple(
        replace(stage, score_in_search=min(stage.score_in_search, most))
        for stage in recipe.growth.stages
    )
    return replace(recipe, learner=learner, growth=replace(recipe.growth, stages=stages))


def _stages_at(steps: list[int]) -> str:
    numbers = listed(f"{step:,}" for step in steps)
    return f"the stage at step {numbers}" if len(steps) == 1 else f"the stages at steps {numbers}"
