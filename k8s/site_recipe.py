"""What a site must know of its recipe: its path in the image, and the code and extras it needs.

This runs with nothing installed, so it reads only a few keys. `up.sh` checks the rest.
"""

import json
import tomllib
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

ROOT = Path(__file__).resolve().parents[1]
BUNDLED, OWN = ROOT / "kosumi" / "recipes", ROOT / "own"
CODE_KEYS = ("game", "name"), ("network", "kind"), ("learner", "loss")


class SiteRecipe(NamedTuple):
    """A recipe, as the Pods see it."""

    name: str  # a bundled recipe's, or a path in the image
    allowed: list[str]  # the user's own code
    extras: str


def read(name: str) -> SiteRecipe:
    """Raises ValueError, with the remedy, if the image would lack anything."""
    path = _find(name, Path())
    game, *others = (_setting(path, section, key, []) for section, key in CODE_KEYS)
    code = [each for each in (game, *others) if ":" in each and not each.startswith("pgx:")]
    # Each bundled game but Go needs the extra that has its name.
    extras = "" if game == "go" or game in code else game.partition(":")[0]
    in_image = name if path.parent == BUNDLED else _in_image(path)
    return SiteRecipe(in_image, [_allowance(each, path.parent) for each in code], extras)


def _find(name: str, folder: Path) -> Path:
    if name in (file.stem for file in BUNDLED.glob("*.toml")):
        return BUNDLED / f"{name}.toml"
    path = (folder / name).resolve()
    if not path.is_file():
        raise ValueError(f"There is no recipe {name}.")
    if not path.is_relative_to(OWN):
        raise ValueError(f"Only files in {OWN} go into the image. Put {name} there.")
    return path


def _setting(path: Path, section: str, key: str, heirs: list[Path]) -> str:
    data = path.read_bytes()
    text = "\n".join(data.decode(json.detect_encoding(data), errors="replace").splitlines())
    try:
        sections: dict[str, Any] = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise ValueError(f"{path} is not valid TOML: {error}.") from None
    inherited = ""
    if "extends" in sections and path not in heirs:
        parent = _find(str(sections["extends"]), path.parent)
        inherited = _setting(parent, section, key, [*heirs, path])
    own = sections.get(section)
    return str(own.get(key, inherited)) if isinstance(own, dict) else inherited


def _allowance(name: str, folder: Path) -> str:
    """A file is looked for as the learner will: from the image's root, then beside the recipe."""
    source, _, title = name.rpartition(":")
    if not source.endswith(".py"):
        return name
    for path in ((ROOT / source).resolve(), (folder / source).resolve()):
        if path.is_file() and path.is_relative_to(OWN) and not Path(source).is_absolute():
            return f"{_in_image(path)}:{title}"
    raise ValueError(
        f"The recipe names {source}, which would not be in the image. Put it beside the recipe, "
        f"and name it {Path(source).name}:{title}."
    )


def _in_image(path: Path) -> str:
    return str(PurePosixPath("/", *path.relative_to(ROOT).parts))
