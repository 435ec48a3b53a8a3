"""Writes the tables in settings.md from the settings' own types, defaults and docstrings."""

import dataclasses
import json
from pathlib import Path
from typing import Any

from pydantic import ConfigDict, TypeAdapter

from board.chess.settings import ChessSettings
from board.go.settings import GoSettings
from board.plugin import PluginSettings
from infra.recipe.recipe import SECTIONS

PAGE = Path(__file__).with_name("settings.md")
MARKER = "<!-- `make settings` writes the rest of this page. -->\n"
BOUNDS = {"minimum": "≥", "exclusiveMinimum": ">", "maximum": "≤", "exclusiveMaximum": "<"}


def _values(schema: dict[str, Any]) -> str:
    schema = schema.get("anyOf", [schema])[0]  # the other is null
    if choices := schema.get("enum") or [schema[key] for key in schema if key == "const"]:
        return ", ".join(map(str, choices))
    bounds = [f"{sign} {schema[key]:g}" for key, sign in BOUNDS.items() if key in schema]
    return ", ".join(["even" if "multipleOf" in schema else schema["type"], *bounds])


def page() -> str:
    lines = []
    games = {"[game], for Go": GoSettings, "[game], for chess": ChessSettings}
    games |= {"[game], for a class of your own": PluginSettings}
    others = {f"[{name}]": kind for name, kind in SECTIONS.items() if name != "game"}
    for name, kind in (games | others).items():
        described = ConfigDict(use_attribute_docstrings=True)
        schema = TypeAdapter(list[kind], config=described).json_schema()["$defs"][kind.__name__]  # type: ignore[valid-type]
        lines += [
            "",
            f"## {name}",
            "",
            "| key | default | values | meaning |",
            "| --- " * 4 + "|",
        ]
        for field in dataclasses.fields(kind):
            about = schema["properties"][field.name]
            default = (
                "" if field.default is dataclasses.MISSING else f"`{json.dumps(field.default)}`"
            )
            meaning = about["description"].replace("\n", " ")
            lines.append(f"| `{field.name}` | {default} | {_values(about)} | {meaning} |")
    return PAGE.read_text().partition(MARKER)[0] + MARKER + "\n".join(lines) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page())
