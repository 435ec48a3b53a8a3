"""Filling a package's settings from its section of a recipe."""

import dataclasses
import difflib
import json
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any, TypeAlias, TypeVar

from pydantic import TypeAdapter, ValidationError

from board.plugin import PluginSettings
from board.registry import BUNDLED, AnyGameSettings
from infra.errors import UserError

Sections: TypeAlias = Mapping[str, Mapping[str, Any]]
Settings = TypeVar("Settings")

_adapter = cache(TypeAdapter)


def read_section(sections: Sections, name: str, kind: type[Settings]) -> Settings:
    """Check a section's keys, types and ranges. What it leaves out takes the default."""
    assert dataclasses.is_dataclass(kind)
    section, known = sections.get(name, {}), [each.name for each in dataclasses.fields(kind)]
    for key, value in section.items():
        if key not in known:
            raise UserError(f"There is no setting {name}.{key}. {suggestion(key, known)}")
        try:
            json.dumps(value, allow_nan=False)
        except (TypeError, ValueError):  # TOML also has dates, infinities and NaN
            raise UserError(f"{name}.{key} cannot be {value}.") from None
    try:
        settings: Settings = _adapter(kind).validate_json(json.dumps(section), strict=True)
    except ValidationError as error:
        fault = error.errors()[0]
        key, reason = str(fault["loc"][0]), fault["msg"].replace("Input", "it", 1)
        if isinstance(inner := fault["loc"][-1], str) and inner != key:
            reason = f"at {inner}, {reason[0].lower()}{reason[1:]}"
        raise UserError(f"{name}.{key} cannot be {json.dumps(section[key])}: {reason}.") from None
    return settings


def game_kind(sections: Sections) -> type[AnyGameSettings]:
    name = sections.get("game", {}).get("name", "go")
    if isinstance(name, str) and (name in BUNDLED or ":" in name):
        return BUNDLED.get(name, PluginSettings)
    raise UserError(
        f"There is no game {name}. Set game.name to {', '.join(BUNDLED)}, or FILE.py:Class."
    )


def read_game(sections: Sections) -> AnyGameSettings:
    return read_section(sections, "game", game_kind(sections))


def differ(old: Sections, new: Sections, *names: str) -> bool:
    return any(old.get(name) != new.get(name) for name in names)


def suggestion(word: str, known: Iterable[str]) -> str:
    known = list(known)
    if close := difflib.get_close_matches(word, known, n=1):
        return f"Did you mean {close[0]}?"
    return f"Choose from {', '.join(known)}."
