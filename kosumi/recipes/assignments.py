"""Settings by their paths, such as "search.simulations", and reading them from --set."""

import ast
import contextlib
import tomllib
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

from board.registry import DEFAULT_GAME, entry_for
from infra.errors import UserError
from infra.recipe.recipe import SECTIONS, Recipe
from infra.recipe.sections import Sections

Values: TypeAlias = dict[str, Any]
"""By SECTION.KEY. They have not been checked."""
Assignments: TypeAlias = Iterable[str] | Mapping[str, Any]
"""Each KEY=VALUE of a command line, or the same as a mapping from Python."""


def flattened(sections: Sections) -> Values:
    return {f"{name}.{key}": each for name in sections for key, each in sections[name].items()}


def values_of(recipe: Recipe) -> Values:
    return flattened(recipe.sections())


def recipe_of(values: Values) -> Recipe:
    """Raise UserError for an unknown key or a bad value. `checks` finds faults among settings."""
    sections: dict[str, Values] = {}
    for path, value in values.items():
        name, _, key = path.partition(".")
        sections.setdefault(name, {})[key] = value
    return Recipe.read(sections, is_new=True)


def changed(recipe: Recipe, assignments: Assignments) -> Recipe:
    """Change these settings and nothing else: the stages stay as they are."""
    return recipe_of(values_of(recipe) | read_assignments(assignments))


def read_assignments(assignments: Assignments) -> Values:
    """A key that only one section has may go without its section."""
    pairs = assignments.items() if isinstance(assignments, Mapping) else map(_split, assignments)
    return {_path(key): _whole(value) for key, value in pairs}


def playing_assignments(assignments: Iterable[str]) -> Values:
    """Check the --set of a command that plays, where little of a network's recipe can change."""
    values = read_assignments(
        each if "." in each.split("=")[0] else f"analysis.{each}" for each in assignments
    )
    for path in values:
        if (name := path.partition(".")[0]) not in ("analysis", "cpu"):
            raise UserError(f"Here --set takes only keys of analysis and cpu, not of {name}.")
    recipe_of(values)
    return values


def where_is(key: str) -> str:
    if paths := _paths_of(key):
        return f"Did you mean {' or '.join(paths)}?"
    return f"The sections are {', '.join(SECTIONS)}."


def _split(assignment: str) -> tuple[str, Any]:
    """Read the value as TOML or Python would, or else as a bare word."""
    key, equals, text = (part.strip() for part in assignment.partition("="))
    if not equals:
        raise UserError(f"--set {assignment} has no value. Write SECTION.KEY=VALUE.")
    value: Any = {"true": True, "false": False}.get(text.lower(), text)
    try:
        (value,) = tomllib.loads(f"value = {text}").values()
    except ValueError:
        with contextlib.suppress(ValueError, SyntaxError, TypeError):
            value = ast.literal_eval(text)
    return key, value


def _whole(value: Any) -> Any:
    """1e5 is a whole number."""
    is_whole = isinstance(value, float) and value.is_integer() and abs(value) < 2**53
    return int(value) if is_whole else value


def _path(key: str) -> str:
    if "." in key:
        return key
    if len(paths := _paths_of(key)) != 1:
        raise UserError(f"--set {key} names no section. {where_is(key)}")
    return paths[0]


def _paths_of(key: str) -> list[str]:
    kinds = SECTIONS | {"game": entry_for(DEFAULT_GAME).settings}
    return [f"{name}.{key}" for name, kind in kinds.items() if key in kind.__annotations__]
