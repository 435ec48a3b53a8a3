"""Code from outside Kosumi that a recipe names: a game, a network or a loss.

Loading it runs it, and anyone who can write a store or a network file can name some. So it is
loaded only if this process's environment lists it, as the command line arranges. A file is always
taken from the path in that list, and never from the recipe's, so a run works from any folder.
"""

import importlib
import importlib.util
import json
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

from board.errors import GameError

ALLOWED = "KOSUMI_ALLOWED_GAMES"
"""Holds a name on each line, of any of the three kinds. Child processes inherit it."""
NAME = r"[^\n]+:\w+"  # FILE.py:Name, or package.module:Name

_may_take_accelerators = True


def allow(names: Iterable[str]) -> None:
    """The newest stands for any earlier one with the same file's name."""
    names = [names] if isinstance(names, str) else names
    by_identity = {identity(name): name for name in (*_allowed(), *map(_absolute, names))}
    os.environ[ALLOWED] = "\n".join(by_identity.values())


def allowed_as(name: str) -> str | None:
    return next((each for each in _allowed() if identity(each) == identity(name)), None)


def identity(name: str) -> str:
    """Leave out the folder of a file."""
    return Path(name).name if _file_of(name) else name


def beside(folder: Path, name: str) -> str:
    """Take a file from this folder if the current one does not have it."""
    path = _file_of(name)
    return str(folder / name) if path and not path.exists() and (folder / path).exists() else name


def stay_on_the_cpu() -> None:
    """For a process that only checks or draws. Others' code may make JAX's arrays as it loads."""
    global _may_take_accelerators
    _may_take_accelerators = False


def leave_accelerators_if_asked() -> None:
    if not _may_take_accelerators:
        importlib.import_module("jax").config.update("jax_platforms", "cpu")


@contextmanager
def loading(name: str, what: str) -> Iterator[Any]:
    """Give the class or function. Whatever goes wrong in the block is taken to be its fault."""
    if not (found := allowed_as(name)):
        raise GameError(
            f"The {what} is {json.dumps(name)}, and loading it would run its code. If you trust "
            "it, name it with --allow, by its path from here."
        )
    with blaming(name, what):
        path, (module, _, title) = _file_of(found), found.rpartition(":")
        yield getattr(_run(path.resolve()) if path else importlib.import_module(module), title)


@contextmanager
def blaming(name: str, what: str) -> Iterator[None]:
    leave_accelerators_if_asked()
    try:
        yield
    except GameError:
        raise
    except Exception as error:  # whatever the user's code raises
        raise GameError(
            f"Cannot load the {what} {name}: {type(error).__name__}: {error}."
        ) from error


def _allowed() -> list[str]:
    return os.environ.get(ALLOWED, "").splitlines()


def _file_of(name: str) -> Path | None:
    source = name.rpartition(":")[0]
    return Path(os.path.expanduser(source)) if source.endswith(".py") else None  # noqa: PTH111


def _absolute(name: str) -> str:
    path = _file_of(name)
    return f"{path.absolute()}:{name.rpartition(':')[2]}" if path else name


@cache
def _run(path: Path) -> ModuleType:
    if str(path.parent) not in sys.path:  # last, so that the files beside it hide nothing
        sys.path.append(str(path.parent))
    spec = importlib.util.spec_from_file_location(f"kosumi_outside_{path.stem}", path)
    assert spec and spec.loader
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
