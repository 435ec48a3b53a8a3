"""The Python API, which `kosumi` exports: the rules here, and the rest in these modules."""

from board.game import Game, Result, Shape, State, Symmetries
from board.go.game import Go
from board.go.settings import GoSettings

__all__ = ["Game", "Go", "GoSettings", "Result", "Shape", "State", "Symmetries"]
