"""Declaring an option, and reading a `setoption` command."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from infra.errors import UserError

NO_TEXT = "<empty>"


@dataclass(frozen=True)
class Option:
    """A setting that a GUI can change."""

    name: str
    kind: Literal["check", "spin", "string", "button"]
    default: bool | int | str = ""
    least: int = 0  # these two are for a spin
    most: int = 0
    apply: Callable[[Any, Any], None] | None = None  # to the analyst; may raise UserError
    ignored_as: str = ""  # why it has no effect, for one that GUIs insist on


def declaration(option: Option) -> str:
    default = {
        "check": f" default {str(option.default).lower()}",
        "spin": f" default {option.default} min {option.least} max {option.most}",
        "string": f" default {option.default or NO_TEXT}",
        "button": "",
    }
    return f"option name {option.name} type {option.kind}{default[option.kind]}"


def read_setting(text: str, options: Sequence[Option]) -> tuple[Option, bool | int | str]:
    """Names and values may have spaces in them. A name's case does not matter."""
    if not (found := re.fullmatch(r"name\s+(\S.*?)(?:\s+value(?:\s+(.*))?)?", text.strip())):
        raise UserError("write setoption name NAME value VALUE")
    name, value = " ".join(found[1].split()), found[2] or ""
    for option in options:
        if option.name.lower() == name.lower():
            return option, _value(option, value)
    raise UserError(f"there is no option {name}")


def _value(option: Option, text: str) -> bool | int | str:
    if option.kind == "check":
        if text.lower() not in ("true", "false"):
            raise UserError(f"{option.name} must be true or false")
        return text.lower() == "true"
    if option.kind == "spin":
        if not (re.fullmatch(r"-?[0-9]{1,12}", text) and option.least <= int(text) <= option.most):
            raise UserError(f"{option.name} must be from {option.least} to {option.most}")
        return int(text)
    return "" if text == NO_TEXT else text
