"""The code and the commands that a recipe names. Only those of the command line itself may run."""

from board import outside
from board.plugin import PGX
from infra.recipe.recipe import Recipe
from kosumi.recipes.assignments import Assignments, Values, read_assignments, recipe_of, values_of
from kosumi.recipes.reading import read_recipe

CODE_PATHS = "game.name", "network.kind", "learner.loss"


def outside_code(recipe: Recipe) -> dict[str, str]:
    """Find the game, the network and the loss that are the user's own, by their settings."""
    return _code_among(values_of(recipe))


def code_given(name: str | None, assignments: Assignments) -> list[str]:
    """List those that a command line itself names. A file may be beside a recipe."""
    names = list(_code_among(given(name, assignments)).values())
    for folder in read_recipe(name).folders if name else ():
        names = [outside.beside(folder, each) for each in names]
    return names


def yardsticks_given(name: str | None, assignments: Assignments) -> list[str]:
    """List the yardsticks that a command line itself names, and not by way of a store."""
    path = "evaluator.yardsticks"
    recipe = recipe_of({path: given(name, assignments).get(path, [])})
    return [yardstick.player for yardstick in recipe.evaluator.yardsticks]


def given(name: str | None, assignments: Assignments) -> Values:
    """Give all that a command's --recipe and --set say."""
    return (read_recipe(name).values if name else {}) | read_assignments(assignments)


def _code_among(values: Values) -> dict[str, str]:
    names = {path: str(values.get(path, "")) for path in CODE_PATHS}
    return {path: name for path, name in names.items() if ":" in name and not name.startswith(PGX)}
