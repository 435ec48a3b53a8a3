"""One game of chess. Draws need no claim, and there is no move limit."""

from typing import TYPE_CHECKING

import chess
import chess.svg

from board.arena import Arena, DeadStones, Ending
from board.chess import writer
from board.chess.actions import action_of, actions_of, move_of, played
from board.chess.claims import played_on
from board.chess.setup import Setup
from board.errors import IllegalMoveError

if TYPE_CHECKING:
    from board.chess.game import Chess
    from board.chess.rules import ChessPosition


class ChessArena(Arena[chess.Board]):
    """Chess on a board of python-chess."""

    def __init__(self) -> None:
        self.first = chess.Board()

    def setup(self, board: chess.Board) -> str:
        return Setup(fen=board.root().fen()).text()

    def actions(self, board: chess.Board) -> list[int]:
        return actions_of(board.move_stack, board.root().turn)

    def named(self, board: chess.Board, action: int) -> str:
        return board.san(move_of(action, board))

    def action_named(self, board: chess.Board, name: str) -> int:
        """Take UCI's notation too."""
        if not (move := board.parse_san(name)):
            raise ValueError("a player cannot pass")
        return action_of(move, board.turn)

    def drawn(self, board: chess.Board) -> str:
        return str(board)

    def svg(self, board: chess.Board) -> str:
        last = board.peek() if board.move_stack else None
        return str(chess.svg.board(board, size=320, lastmove=last))

    def begun(self, setup: str) -> chess.Board:
        return Setup.parse(setup).board()

    def numbered(self, board: chess.Board) -> str:
        return f"{board.fullmove_number}{'.' if board.turn else '...'}"

    def to_play(self, board: chess.Board) -> int:
        return int(not board.turn)

    def legal_actions(self, board: chess.Board) -> list[int]:
        return [action_of(move, board.turn) for move in board.legal_moves]

    def play(self, board: chess.Board, action: int) -> chess.Board:
        if action not in self.legal_actions(board):
            raise IllegalMoveError(f"action {action}, which is illegal")
        return played(board, [action])

    def ending(self, board: chess.Board, dead_stones: DeadStones) -> Ending | None:
        if board.is_checkmate():
            return self.conceded(self.to_play(board))
        return Ending(0.5, "1/2-1/2") if writer.ending(board) else None

    def written(self, board: chess.Board, ending: Ending, players: tuple[str, str]) -> bytes:
        tags = {"White": players[0], "Black": players[1], "Result": ending.result}
        if ending.forfeit:
            tags |= {"Termination": "rules infraction", "TerminationDetails": ending.forfeit}
        return writer.to_pgn(board, {"Event": "Kosumi match"} | tags)

    def position(self, game: "Chess", board: chess.Board) -> "ChessPosition":
        return game.position_of(played_on(board))

    def identity(self, board: chess.Board) -> str:
        return board.epd()
