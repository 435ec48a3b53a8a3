"""The games' rules, as `kosumi` exports them. They need only the package `board`."""
# ruff: noqa: E402

from kosumi.packages import check_unshadowed

check_unshadowed("board")

from board.chess.settings import ChessSettings as ChessSettings
from board.conformance import check_game as check_game
from board.errors import GameError as GameError
from board.errors import IllegalMoveError as IllegalMoveError
from board.game import Game as Game
from board.game import Result as Result
from board.game import Shape as Shape
from board.game import State as State
from board.game import Symmetries as Symmetries
from board.go.game import Go as Go
from board.go.settings import GoSettings as GoSettings
