"""Filling a package's settings from its section of a recipe."""

import dataclasses
import difflib
import json
import logging
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any, TypeAlias, TypeVar

from pydantic import TypeAdapter, ValidationError

from board.registry import BUNDLED, DEFAULT_GAME, GameSettings, entry_for
from infra.errors import UserError

Sections: TypeAlias = Mapping[str, Mapping[str, Any]]
Settings = TypeVar("Settings")

RETIRED: dict[str, str] = {}
"""Each "section.key" that has been taken out, and why. A recipe may still name it."""

_adapter = cache(TypeAdapter)
logger = logging.getLogger(__name__)


def read_section(
    sections: Sections, name: str, kind: type[Settings], is_new: bool = False
) -> Settings:
    """Check a section's types and ranges. What it leaves out takes the default.

    An unknown key is a mistake in a recipe that `is_new`. In one that a run or a network has
    stored, it is from another version of Kosumi, and is passed over.
    """
    assert dataclasses.is_dataclass(kind)
    section, known = dict(sections.get(name, {})), [each.name for each in dataclasses.fields(kind)]
    for key, value in list(section.items()):
        if key not in known:
            if is_new and f"{name}.{key}" not in RETIRED:
                raise UserError(f"There is no setting {name}.{key}. {suggestion(key, known)}")
            _pass_over(f"{name}.{key}", is_new)
            del section[key]
        try:
            json.dumps(value, allow_nan=False)
        except (TypeError, ValueError):  # TOML also has dates, infinities and NaN
            raise UserError(f"{name}.{key} cannot be {value}.") from None
    try:
        settings: Settings = _adapter(kind).validate_json(
            json.dumps(section), strict=True, extra="forbid" if is_new else "ignore"
        )
    except ValidationError as error:
        fault = error.errors()[0]
        key, reason = str(fault["loc"][0]), fault["msg"].replace("Input", "it", 1)
        if isinstance(inner := fault["loc"][-1], str) and inner != key:
            reason = f"at {inner}, {reason[0].lower()}{reason[1:]}"
        raise UserError(f"{name}.{key} cannot be {json.dumps(section[key])}: {reason}.") from None
    return settings


@cache
def _pass_over(path: str, is_new: bool) -> None:
    """Say so once. Nothing can be done about a retired key that is stored."""
    if path not in RETIRED:
        logger.warning("Passing over %s, which this version of Kosumi does not know.", path)
    elif is_new:
        logger.warning("%s has no effect any more: %s", path, RETIRED[path])


def game_kind(sections: Sections) -> type[GameSettings]:
    name = sections.get("game", {}).get("name", DEFAULT_GAME)
    if isinstance(name, str) and (name in BUNDLED or ":" in name):
        return entry_for(name).settings
    raise UserError(
        f"There is no game {name}. Set game.name to {', '.join(BUNDLED)}, or FILE.py:Class."
    )


def read_game(sections: Sections) -> GameSettings:
    return read_section(sections, "game", game_kind(sections))


def differ(old: Sections, new: Sections, *names: str) -> bool:
    return any(old.get(name) != new.get(name) for name in names)


def suggestion(word: str, known: Iterable[str]) -> str:
    known = list(known)
    if close := difflib.get_close_matches(word, known, n=1):
        return f"Did you mean {close[0]}?"
    return f"Choose from {', '.join(known)}."
