"""Where compiled programs are kept. Whoever can write there can run code in those who read it."""

import os
import shutil
import stat
from pathlib import Path

PRIVATE = 0o700


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "kosumi"


def private_cache(name: str) -> Path | None:
    """Give a folder that only this user can write, or None if there can be no such folder.

    One that others could write is emptied first, as nothing in it can be trusted.
    """
    try:
        root = cache_folder()
        folder = root / name
        for each in (root.parent, root, folder):
            each.mkdir(PRIVATE, parents=True, exist_ok=True)
        if {root.stat().st_uid, folder.stat().st_uid} != {os.geteuid()}:
            return None
        root.chmod(PRIVATE)
        if folder.stat().st_mode & (stat.S_IWGRP | stat.S_IWOTH):
            shutil.rmtree(folder)
            folder.mkdir(PRIVATE, exist_ok=True)
    except (OSError, RuntimeError):  # the second is for a user without a home
        return None
    return folder
