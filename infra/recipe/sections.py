"""Turning one section of a recipe, as TOML or JSON has it, into its typed settings."""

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

Section: TypeAlias = Mapping[str, Any]
Sections: TypeAlias = Mapping[str, Section]
Settings = TypeVar("Settings")

_adapter = cache(TypeAdapter)
logger = logging.getLogger(__name__)


def read_section(name: str, kind: type[Settings], section: Section, is_new: bool) -> Settings:
    """Raise UserError for a bad value. An unknown key is one only in a section that `is_new`."""
    assert dataclasses.is_dataclass(kind)
    known = [each.name for each in dataclasses.fields(kind)]
    for key, value in section.items():
        if key not in known:
            if is_new:
                raise UserError(f"There is no setting {name}.{key}. {suggestion(key, known)}")
            _warn_of_unknown(f"{name}.{key}")
        try:
            json.dumps(value, allow_nan=False)
        except (TypeError, ValueError):  # TOML also has dates, infinities and NaN
            raise UserError(f"{name}.{key} cannot be {value}.") from None
    try:
        settings: Settings = _adapter(kind).validate_json(
            json.dumps(dict(section)), strict=True, extra="forbid" if is_new else "ignore"
        )
    except ValidationError as error:
        fault = error.errors()[0]
        key, reason = str(fault["loc"][0]), fault["msg"].replace("Input", "it", 1)
        if isinstance(inner := fault["loc"][-1], str) and inner != key:
            reason = f"at {inner}, {reason[0].lower()}{reason[1:]}"
        raise UserError(f"{name}.{key} cannot be {json.dumps(section[key])}: {reason}.") from None
    return settings


def read_game(section: Section, is_new: bool = False) -> GameSettings:
    """Read a `[game]` section, whose name says which other keys it has."""
    name = section.get("name", DEFAULT_GAME)
    if not (isinstance(name, str) and (name in BUNDLED or ":" in name)):
        raise UserError(
            f"There is no game {name}. Set game.name to {', '.join(BUNDLED)}, or FILE.py:Class."
        )
    return read_section("game", entry_for(name).settings, section, is_new)


def suggestion(word: str, known: Iterable[str]) -> str:
    known = list(known)
    if close := difflib.get_close_matches(word, known, n=1):
        return f"Did you mean {close[0]}?"
    return f"Choose from {', '.join(known)}."


@cache
def _warn_of_unknown(path: str) -> None:
    logger.warning("Skipping %s, which this version of Kosumi does not know.", path)
