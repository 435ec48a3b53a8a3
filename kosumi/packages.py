"""Kosumi's packages have plain names, such as `board`, which a user's own files may have too."""

import os
import sys
from importlib import machinery, util

NAMES = ("actor", "board", "evaluator", "infra", "learner", "nets", "players", "search")
HOME = os.path.dirname(os.path.dirname(__file__))  # noqa: PTH120


def import_own() -> None:
    """Import each from beside this package, whatever comes first on the path."""
    for name in NAMES:
        spec = machinery.PathFinder.find_spec(name, [HOME])
        if spec and spec.loader and name not in sys.modules:
            sys.modules[name] = util.module_from_spec(spec)
            spec.loader.exec_module(sys.modules[name])


def check_unshadowed(name: str) -> None:
    """In someone else's program the name may be theirs, so it is neither taken over nor run."""
    own, found = machinery.PathFinder.find_spec(name, [HOME]), util.find_spec(name)
    if own and own.origin and found and found.origin and not _is_same(own.origin, found.origin):
        raise ImportError(f"{found.origin} hides Kosumi's own package {name}. Rename it.")


def _is_same(first: str, second: str) -> bool:
    return os.path.realpath(first) == os.path.realpath(second)
