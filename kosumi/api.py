"""The public Python API, which `kosumi` exports. Everything that is not named here is internal."""

from board.game import Game, Result, Shape, State, Symmetries
from board.go.game import Go
from board.go.settings import GoSettings

__all__ = ["Game", "Go", "GoSettings", "Result", "Shape", "State", "Symmetries"]
