"""Recipes: reading them, changing them with --set, and checking them."""

import json
import tomllib
from collections.abc import Iterable
from dataclasses import asdict
from importlib import resources
from pathlib import Path
from typing import Any, TypeAlias

from actor.settings import ActorSettings
from board.registry import FIXED_SETTINGS, GameSettings
from evaluator.settings import EvaluatorSettings
from infra.errors import UserError
from infra.run.sections import Sections, game_kind, read_game, read_section, suggestion
from infra.text import decoded
from learner.settings import LearnerSettings
from nets.settings import NetworkSettings
from nets.stages import GrowthSettings, at_step
from search.settings import SearchSettings

DEFAULT_RECIPE = "go9"
MOST_TREE_EDGES = 2**31  # of 16 bytes each
SECTIONS: dict[str, type] = {
    "game": GameSettings,
    "network": NetworkSettings,
    "search": SearchSettings,
    "actor": ActorSettings,
    "learner": LearnerSettings,
    "evaluator": EvaluatorSettings,
    "growth": GrowthSettings,
}

Recipe: TypeAlias = dict[str, dict[str, Any]]


def bundled_names() -> list[str]:
    files = (resources.files("kosumi") / "recipes").iterdir()
    return sorted(file.name.removesuffix(".toml") for file in files if file.name.endswith(".toml"))


def read_recipe(name: str) -> Recipe:
    """Read a bundled recipe or a file. It may still have faults: `completed` finds those."""
    if name in bundled_names():
        data = (resources.files("kosumi") / "recipes" / f"{name}.toml").read_bytes()
    elif (path := Path(name).expanduser()).exists() and not path.is_dir():
        data = path.read_bytes()
    else:
        raise UserError(f"There is no recipe {name}. Give a file, or {', '.join(bundled_names())}.")
    try:
        recipe = tomllib.loads(decoded(data))  # only comments can hold other than ASCII
    except tomllib.TOMLDecodeError as error:
        raise UserError(f"{name} is not valid TOML: {error}.") from None
    if not recipe:
        raise UserError(f"{name} has no settings. A recipe begins with a section such as [game].")
    for key, section in recipe.items():
        if not isinstance(section, dict):
            raise UserError(f"In {name}, {key} is outside any section. {_where_is(key)}")
    return recipe


def former_recipe(name: str) -> Recipe | None:
    """Return what a bundled recipe was before its architecture changed, if it has."""
    file = resources.files("kosumi") / "recipes" / "former" / f"{name}.toml"
    return tomllib.loads(file.read_text()) if name in bundled_names() and file.is_file() else None


def with_settings(recipe: Sections, assignments: Iterable[str]) -> Recipe:
    """Apply each SECTION.KEY=VALUE. A value is read as TOML, or else as a bare word."""
    changed = {name: dict(section) for name, section in recipe.items()}
    for assignment in assignments:
        path, equals, text = (part.strip() for part in assignment.partition("="))
        section, dot, key = path.partition(".")
        if not equals:
            raise UserError(f"--set {assignment} has no value. Write SECTION.KEY=VALUE.")
        if not dot:
            raise UserError(f"--set {path} names no section. {_where_is(path)}")
        try:
            (value,) = tomllib.loads(f"value = {text}").values()
        except ValueError:
            value = text
        changed.setdefault(section, {})[key] = value
    return changed


def completed(recipe: Sections) -> Recipe:
    """Check everything, and fill in the defaults, so that a run never depends on them again."""
    full = _checked(recipe)
    for stage in full["growth"]["stages"]:
        try:
            _checked(at_step(full, stage["step"]))
        except UserError as error:
            raise UserError(f"In growth.stages, from step {stage['step']}: {error}") from None
    return full


def _checked(recipe: Sections) -> Recipe:
    for name in recipe:
        if name not in SECTIONS:
            raise UserError(f"A recipe has no section {name}. {suggestion(name, SECTIONS)}")
    kinds: dict[str, type] = SECTIONS | {"game": game_kind(recipe)}
    sections = {name: asdict(read_section(recipe, name, kind)) for name, kind in kinds.items()}
    full: Recipe = json.loads(json.dumps(sections))
    game, learner = read_game(full).sizes, LearnerSettings(**full["learner"])
    if fault := (network := NetworkSettings(**full["network"])).fault():
        raise UserError(f"{fault}.")
    sizes = [stage[key] for stage in full["growth"]["stages"] for key in ("blocks", "channels")]
    if any(sizes) and not network.is_one_residual_tower:
        raise UserError("Only one residual tower can grow. Add --set 'growth.stages=[]'.")
    if full["search"]["score_weight"] and not full["network"]["score"]:
        raise UserError("search.score_weight must be 0 for a network without network.score.")
    if full["game"]["name"] != "go" and (network.symmetric or full["search"]["rollout_share"]):
        raise UserError("network.symmetric and search.rollout_share are for Go. Leave them out.")
    if network.kind == "patterns" and full["game"].get("planes") != "rich":
        raise UserError("A network of patterns reads Go's rich planes. Set game.planes=rich.")
    if full["evaluator"]["opening_moves"] >= min(game.move_limit, game.usual_moves):
        raise UserError("evaluator.opening_moves leaves no game to play. Lower it.")
    if 0 < learner.window_start < game.move_limit:
        raise UserError("learner.window_start is less than one game. Raise it, or set it to 0.")
    names = [each["name"] for each in full["evaluator"]["yardsticks"]]
    if len(set(names)) < len(names):
        raise UserError("Two of evaluator.yardsticks have the same name. Rename one.")
    for role, section in (("actor", "search"), ("evaluator", "evaluator")):
        if (
            2 * full[role]["lanes"] * full[section]["simulations"] * game.most_moves
            > MOST_TREE_EDGES
        ):
            raise UserError(
                f"{role}.lanes times {section}.simulations makes trees of over 32 GB. Lower one."
            )
    return full


def game_given(name: str | None, assignments: Iterable[str]) -> list[str]:
    """List the game that a command line itself names, if it does."""
    game = with_settings(read_recipe(name) if name else {}, assignments).get("game", {})
    return [str(game["name"])] if "name" in game else []


def yardsticks_given(name: str | None, assignments: Iterable[str]) -> list[str]:
    """List the yardsticks that a command line itself names, and not by way of a store."""
    recipe = with_settings(read_recipe(name) if name else {}, assignments)
    settings = read_section(recipe, "evaluator", EvaluatorSettings)
    return [yardstick.player for yardstick in settings.yardsticks]


def differences(old: Sections, new: Sections) -> dict[str, str]:
    """Describe each setting that differs between two completed recipes."""
    if (game := new["game"]["name"]) != old["game"]["name"]:
        new = {"game": {"name": game}}
    return {
        f"{name}.{key}": f"{name}.{key} from {json.dumps(old[name][key])} to {json.dumps(value)}"
        for name, section in new.items()
        for key, value in section.items()
        if value != old[name][key]
    }


def fixed_differences(old: Sections, new: Sections) -> list[str]:
    fixed = [f"game.{key}" for key in FIXED_SETTINGS]
    changes = differences(old, new).items()
    return [text for path, text in changes if path in fixed or path.startswith("network.")]


def _where_is(key: str) -> str:
    paths = [f"{name}.{each}" for name, kind in SECTIONS.items() for each in kind.__annotations__]
    if homes := [path for path in paths if path.endswith(f".{key}")]:
        return f"Did you mean {' or '.join(homes)}?"
    return f"The sections are {', '.join(SECTIONS)}."
