"""An AlphaGo Zero-style self-play cluster. `kosumi.api` says what is exported here."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from kosumi.api import Game, Go, GoSettings, Result, Shape, State, Symmetries

__all__ = ["Game", "Go", "GoSettings", "Result", "Shape", "State", "Symmetries"]


def __getattr__(name: str) -> Any:
    """Import on first use, so that the command line starts without JAX."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from kosumi.packages import check_unshadowed

    check_unshadowed("board")
    from kosumi import api

    return getattr(api, name)
