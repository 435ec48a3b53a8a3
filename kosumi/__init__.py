"""Kosumi's public Python API. Everything that is not named here is internal."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from board.game import Game, Result, Shape, State, Symmetries
    from board.go.game import Go
    from board.go.settings import GoSettings

__all__ = ["Game", "Go", "GoSettings", "Result", "Shape", "State", "Symmetries"]

_HOMES = {
    "Game": "board.game",
    "Go": "board.go.game",
    "GoSettings": "board.go.settings",
    "Result": "board.game",
    "Shape": "board.game",
    "State": "board.game",
    "Symmetries": "board.game",
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that the command line starts without JAX."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
