"""Writes the tables in settings.md from the settings' own types, defaults and docstrings."""

import dataclasses
import json
from pathlib import Path
from typing import Any

from pydantic import ConfigDict, TypeAdapter

from kosumi.recipe import SECTIONS

PAGE = Path(__file__).with_name("settings.md")
MARKER = "<!-- `make settings` writes the rest of this page. -->\n"
BOUNDS = {"minimum": "≥", "exclusiveMinimum": ">", "maximum": "≤", "exclusiveMaximum": "<"}


def _values(schema: dict[str, Any]) -> str:
    if choices := schema.get("enum") or [schema[key] for key in schema if key == "const"]:
        return ", ".join(choices)
    bounds = [f"{sign} {schema[key]:g}" for key, sign in BOUNDS.items() if key in schema]
    return ", ".join(["even" if "multipleOf" in schema else schema["type"], *bounds])


def page() -> str:
    lines = []
    for name, kind in SECTIONS.items():
        described = ConfigDict(use_attribute_docstrings=True)
        schema = TypeAdapter(list[kind], config=described).json_schema()["$defs"][kind.__name__]  # type: ignore[valid-type]
        lines += [
            "",
            f"## [{name}]",
            "",
            "| key | default | values | meaning |",
            "| --- " * 4 + "|",
        ]
        for field in dataclasses.fields(kind):
            about, default = schema["properties"][field.name], json.dumps(field.default)
            lines.append(
                f"| `{field.name}` | `{default}` | {_values(about)} | {about['description']} |"
            )
    return PAGE.read_text().partition(MARKER)[0] + MARKER + "\n".join(lines) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page())
