"""An AlphaGo Zero-style self-play cluster. docs/library.md describes what is exported here.

Everything else is internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from board.chess.game import Chess as Chess
    from board.chess.settings import ChessSettings
    from board.conformance import check_game
    from board.errors import GameError, IllegalMoveError
    from infra.errors import UserError
    from kosumi.api import Game, Go, GoSettings, Result, Shape, State, Symmetries
    from kosumi.api.games import PlayedGame, read_records
    from kosumi.api.matches import Match, match
    from kosumi.api.networks import Evaluation, Line, TrainedNetwork, load_network
    from kosumi.api.positions import Position
    from kosumi.api.runs import Run, open_run, train
    from learner.window.examples import Batch
    from nets.network import Matrix, Network
    from nets.prediction import Prediction
    from search.batched.rule import Decision

_HOMES = {
    "kosumi.api": "Game Go GoSettings Result Shape State Symmetries",
    "board.chess.game": "Chess",
    "board.chess.settings": "ChessSettings",
    "board.conformance": "check_game",
    "board.errors": "GameError IllegalMoveError",
    "infra.errors": "UserError",
    "kosumi.api.games": "PlayedGame read_records",
    "kosumi.api.matches": "Match match",
    "kosumi.api.networks": "Evaluation Line TrainedNetwork load_network",
    "kosumi.api.positions": "Position",
    "kosumi.api.runs": "Run open_run train",
    "learner.window.examples": "Batch",
    "nets.network": "Matrix Network",
    "nets.prediction": "Prediction",
    "search.batched.rule": "Decision",
}

# `Chess` is left out, so that `import *` works without its extra.
__all__ = [
    "Batch", "ChessSettings", "Decision", "Evaluation", "Game", "GameError", "Go", "GoSettings",
    "IllegalMoveError", "Line", "Match", "Matrix", "Network", "PlayedGame", "Position",
    "Prediction", "Result", "Run", "Shape", "State", "Symmetries", "TrainedNetwork", "UserError",
    "check_game", "load_network", "match", "open_run", "read_records", "train",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    """Import on first use, so that the command line starts without JAX."""
    if not (home := next((each for each in _HOMES if name in _HOMES[each].split()), None)):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from kosumi.packages import NAMES, check_unshadowed

    for package in ["board"] if home.startswith("board.") or home == "kosumi.api" else NAMES:
        check_unshadowed(package)
    if name == "Chess":
        import_module("board.extras").require("chess")
    return getattr(import_module(home), name)


def __dir__() -> list[str]:
    return __all__
