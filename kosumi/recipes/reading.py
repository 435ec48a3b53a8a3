"""Finding and reading a recipe's file, and those that it extends."""

import io
import tomllib
from pathlib import Path
from typing import NamedTuple

from board.machine.files import decoded
from board.registry import DEFAULT_GAME
from infra.errors import UserError
from infra.text import user_path
from kosumi.recipes.assignments import Values, flattened, where_is

FOLDER = Path(__file__).parent
DEFAULT_RECIPE = "go9"


class RecipeFile(NamedTuple):
    """What a recipe's file says. It may still have faults."""

    values: Values  # with those that it inherits
    own: Values  # those that are in the user's files, and not in a bundled one
    bundled: str  # the bundled recipe that it is or extends, if any
    folders: tuple[Path, ...] = ()  # of the user's files, this one's first


def bundled_names() -> list[str]:
    return sorted(file.stem for file in FOLDER.glob("*.toml"))


def find_recipe(name: str, folder: Path = Path()) -> Path:
    path = FOLDER / f"{name}.toml" if name in bundled_names() else folder / user_path(name)
    if not path.exists() or path.is_dir():
        raise UserError(f"There is no recipe {name}. Give a file, or {', '.join(bundled_names())}.")
    return path


def read_recipe(name: str) -> RecipeFile:
    return _read(name, Path(), heirs=[])


def _read(name: str, folder: Path, heirs: list[Path]) -> RecipeFile:
    """`heirs` are the recipes that extend this one."""
    path = find_recipe(name, folder)
    if path.resolve() in heirs:
        raise UserError(f"{name} extends itself. Take one `extends` out.")
    parent, values = _parse(name, path)
    base = RecipeFile({}, {}, "")
    if parent is not None:
        base = _read(parent, path.parent, [*heirs, path.resolve()])
    game = base.values.get("game.name", DEFAULT_GAME)
    if values.get("game.name", game) != game:
        base = base._replace(values=_without_game(base.values), own=_without_game(base.own))
    if name in bundled_names():
        return RecipeFile(base.values | values, {}, name)
    folders = path.parent, *base.folders
    return RecipeFile(base.values | values, base.own | values, base.bundled, folders)


def _parse(name: str, path: Path) -> tuple[str | None, Values]:
    """Give the recipe that one file extends, and the file's own settings."""
    text = io.StringIO(decoded(path.read_bytes()), newline=None).read()  # with any line ends
    try:
        sections = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise UserError(f"{name} is not valid TOML: {error}.") from None
    if not sections:
        raise UserError(f"{name} has no settings. A recipe begins with a section such as [game].")
    parent = sections.pop("extends", None)
    for key, section in sections.items():
        if not isinstance(section, dict):
            raise UserError(f"In {name}, {key} is outside any section. {where_is(key)}")
        if "extends" in section:
            raise UserError(f"In {name}, extends is inside [{key}]. Move it to the first line.")
    if not isinstance(parent, str | None):
        raise UserError(f'In {name}, extends must name one recipe, as in extends = "go9".')
    return parent, flattened(sections)


def _without_game(values: Values) -> Values:
    return {path: value for path, value in values.items() if not path.startswith("game.")}
