"""JAX's cache of compiled programs. Importing this does not import JAX."""

import os
import re
import warnings
from contextlib import suppress
from pathlib import Path
from typing import Any

from board.machine.cache import private_cache

WORTH_KEEPING_SECONDS = 0.1  # of compiling. With JAX's 1 s, each actor would compile several.
UNREADABLE = r"Error reading persistent compilation cache entry for '([\w.<>-]+)'"


def use_compilation_cache(role: str) -> None:
    """Give each role its own, so that one cannot run code in another. Call this before JAX loads.

    Without a home that can be written, every start compiles.
    """
    if folder := private_cache(role):
        os.environ.setdefault("JAX_COMPILATION_CACHE_DIR", str(folder))
    os.environ.setdefault("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", str(WORTH_KEEPING_SECONDS))
    if location := os.environ.get("JAX_COMPILATION_CACHE_DIR"):
        _delete_what_is_unreadable(Path(location))


def _delete_what_is_unreadable(folder: Path) -> None:
    """A kill or a full disk can cut an entry short, and JAX never writes over one.

    It only warns, with the program's name, and compiles. With the entry gone, it stores the result.
    """
    show = warnings.showwarning

    def delete_or_show(message: Warning | str, *details: Any, **more: Any) -> None:
        if not (found := re.match(UNREADABLE, str(message))):
            return show(message, *details, **more)
        with suppress(OSError):
            for entry in folder.glob(f"{found[1]}-*-cache"):
                entry.unlink(missing_ok=True)
        return None

    warnings.filterwarnings("always", UNREADABLE)
    warnings.showwarning = delete_or_show
