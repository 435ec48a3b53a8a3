"""Recipes: reading them, and changing them with --set."""

import ast
import contextlib
import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Any, TypeAlias

from actor.settings import ActorSettings
from board import outside
from board.plugin import PGX
from board.registry import DEFAULT_GAME, entry_for
from evaluator.settings import EvaluatorSettings
from infra.errors import UserError
from infra.run.sections import Sections, read_section
from infra.text import decoded, user_path
from learner.settings import LearnerSettings
from nets.cpu.settings import CpuSettings
from nets.settings import NetworkSettings
from nets.stages import GrowthSettings
from search.settings import AnalysisSettings, SearchSettings

FOLDER = Path(__file__).parent
DEFAULT_RECIPE = "go9"
SECTIONS: dict[str, type] = {
    "game": entry_for(DEFAULT_GAME).settings,
    "network": NetworkSettings,
    "search": SearchSettings,
    "analysis": AnalysisSettings,
    "actor": ActorSettings,
    "learner": LearnerSettings,
    "evaluator": EvaluatorSettings,
    "growth": GrowthSettings,
    "cpu": CpuSettings,
}
OUTSIDE_KEYS = ("game", "name"), ("network", "kind"), ("learner", "loss")

Recipe: TypeAlias = dict[str, dict[str, Any]]


def bundled_names() -> list[str]:
    return sorted(file.stem for file in FOLDER.glob("*.toml"))


def read_recipe(name: str) -> Recipe:
    """Read a bundled recipe or a file. It may still have faults: `completed` finds those."""
    return _read(_find(name, Path()), name, [])


def former_recipe(name: str) -> Recipe | None:
    """Return what a bundled recipe was before its architecture changed, if it has."""
    file = FOLDER / "former" / f"{name}.toml"
    return _read(file, name, []) if name in bundled_names() and file.is_file() else None


def _find(name: str, folder: Path) -> Path:
    path = FOLDER / f"{name}.toml" if name in bundled_names() else folder / user_path(name)
    if not path.exists() or path.is_dir():
        raise UserError(f"There is no recipe {name}. Give a file, or {', '.join(bundled_names())}.")
    return path


def _read(path: Path, name: str, heirs: list[Path]) -> Recipe:
    """`heirs` are the recipes that extend this one."""
    if path.resolve() in heirs:
        raise UserError(f"{name} extends itself. Take one `extends` out.")
    try:
        recipe = tomllib.loads(decoded(path.read_bytes()))
    except tomllib.TOMLDecodeError as error:
        raise UserError(f"{name} is not valid TOML: {error}.") from None
    if not recipe:
        raise UserError(f"{name} has no settings. A recipe begins with a section such as [game].")
    parent = recipe.pop("extends", None)
    for key, section in recipe.items():
        if not isinstance(section, dict):
            raise UserError(f"In {name}, {key} is outside any section. {_where_is(key)}")
        if "extends" in section:
            raise UserError(f"In {name}, extends is inside [{key}]. Move it to the first line.")
    if parent is None:
        return recipe
    if not isinstance(parent, str):
        raise UserError(f'In {name}, extends must name one recipe, as in extends = "go9".')
    base = _read(_find(parent, path.parent), parent, [*heirs, path.resolve()])
    inherited = base.get("game", {}).get("name", DEFAULT_GAME)
    if recipe.get("game", {}).get("name", inherited) != inherited:
        base["game"] = {}  # whose keys are another game's
    return {key: base.get(key, {}) | recipe.get(key, {}) for key in base | recipe}


def with_settings(recipe: Sections, assignments: Iterable[str]) -> Recipe:
    """Apply each SECTION.KEY=VALUE. A key that only one section has may go without it."""
    changed = {name: dict(section) for name, section in recipe.items()}
    for assignment in assignments:
        path, equals, text = (part.strip() for part in assignment.partition("="))
        if not equals:
            raise UserError(f"--set {assignment} has no value. Write SECTION.KEY=VALUE.")
        if "." not in path and len(_homes(path)) != 1:
            raise UserError(f"--set {path} names no section. {_where_is(path)}")
        section, _, key = (path if "." in path else _homes(path)[0]).partition(".")
        changed.setdefault(section, {})[key] = _value(text)
    return changed


def _value(text: str) -> Any:
    """Read it as TOML or Python would, or else as a bare word. 1e5 is a whole number."""
    value: Any = {"true": True, "false": False}.get(text.lower(), text)
    try:
        (value,) = tomllib.loads(f"value = {text}").values()
    except ValueError:
        with contextlib.suppress(ValueError, SyntaxError, TypeError):
            value = ast.literal_eval(text)
    is_whole = isinstance(value, float) and value.is_integer() and abs(value) < 2**53
    return int(value) if is_whole else value


def playing_given(assignments: Iterable[str]) -> Recipe:
    """Check the --set of a command that plays, where little of a network's recipe can change."""
    given = with_settings(
        {}, (a if "." in a.split("=")[0] else f"analysis.{a}" for a in assignments)
    )
    for name in given:
        if name not in ("analysis", "cpu"):
            raise UserError(f"Here --set takes only keys of analysis and cpu, not of {name}.")
        read_section(given, name, SECTIONS[name], is_new=True)
    return given


def outside_code(recipe: Sections) -> dict[tuple[str, str], str]:
    """Find the game, the network and the loss that are the user's own, by section and key."""
    named = {(name, key): str(recipe.get(name, {}).get(key, "")) for name, key in OUTSIDE_KEYS}
    return {at: each for at, each in named.items() if ":" in each and not each.startswith(PGX)}


def code_given(name: str | None, assignments: Iterable[str]) -> list[str]:
    """List those that a command line itself names. A file may be beside the recipe."""
    folder = _find(name, Path()).parent if name else Path()
    recipe = with_settings(read_recipe(name) if name else {}, assignments)
    return [outside.beside(folder, each) for each in outside_code(recipe).values()]


def yardsticks_given(name: str | None, assignments: Iterable[str]) -> list[str]:
    """List the yardsticks that a command line itself names, and not by way of a store."""
    recipe = with_settings(read_recipe(name) if name else {}, assignments)
    settings = read_section(recipe, "evaluator", EvaluatorSettings, is_new=True)
    return [yardstick.player for yardstick in settings.yardsticks]


def _homes(key: str) -> list[str]:
    return [f"{name}.{key}" for name, kind in SECTIONS.items() if key in kind.__annotations__]


def _where_is(key: str) -> str:
    if homes := _homes(key):
        return f"Did you mean {' or '.join(homes)}?"
    return f"The sections are {', '.join(SECTIONS)}."
