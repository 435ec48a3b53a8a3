"""Chess's share of `kosumi play`'s server."""

import time
from typing import Any

import chess

from board.chess import pgn
from board.chess.actions import action_of
from board.chess.fen import board_of
from board.chess.record import Record
from board.chess.settings import RULES, ChessSettings
from board.chess.writer import ending, frame, to_pgn
from board.errors import IllegalMoveError
from board.records.writer import Frame
from infra.errors import UserError
from kosumi.web.play.opponents import limits_of
from kosumi.web.play.questions import PageGame, Question, Text
from kosumi.web.play.table import Table
from players.analyst import Limits
from players.names import Spec

HINT_FACTOR = 4  # alpha-beta is quick, and its usual depth would advise moves that a review blames


class ChessPageGame(PageGame):
    """A game of chess as the page keeps it."""

    fen: Text = "startpos"


class ChessTable(Table[chess.Board]):
    """Chess, from any position."""

    page_game = ChessPageGame

    def about(self) -> dict[str, Any]:
        return {"rules": RULES} | self.writer.about("")

    def frame(self, board: chess.Board) -> Frame:
        return frame(board)

    def position(self, board: chess.Board) -> dict[str, Any]:
        legal = [
            {
                "action": action_of(move, board.turn),
                "squares": [move.from_square, move.to_square],
                "promotion": move.uci()[4:],
                "rook": _rook_of(move) if board.is_castling(move) else None,
            }
            for move in board.legal_moves
        ]
        result = board.result() if board.is_checkmate() else "1/2-1/2" if ending(board) else "*"
        earlier, numbered = board.root(), self.arena.numbered
        played = [f"{numbered(earlier)} {earlier.san_and_push(each)}" for each in board.move_stack]
        return {"legal": legal, "result": result, "played": played}

    def written(self, board: chess.Board, question: Question[Any]) -> bytes:
        result = question.result if question.result in pgn.WINNERS else "*"
        white, black = question.players or ChessSettings.sides
        tags = {"White": white, "Black": black, "Result": result}
        return to_pgn(board, tags | {"Event": "Casual game", "Date": time.strftime("%Y.%m.%d")})

    def first(self, game: ChessPageGame) -> chess.Board:
        try:
            return board_of(game.fen)
        except ValueError as error:
            raise UserError(f"That FEN cannot be played from: {error}.") from None

    def after(self, board: chess.Board, player: int, action: int) -> chess.Board:
        """Move on the same board, as a copy for each move would be slow in a long game."""
        moves = (each for each in board.legal_moves if action_of(each, board.turn) == action)
        if (move := next(moves, None)) is None:
            raise IllegalMoveError("no piece can make it")
        board.push(move)
        return board

    def as_game(self, record: Record) -> dict[str, Any]:
        return {"game": {"fen": record.end.root().fen(), "moves": record.moves()}}

    def hint_limits(self, adviser: Spec, simulations: int) -> Limits:
        return limits_of(adviser, HINT_FACTOR * simulations)


def _rook_of(castling: chess.Move) -> chess.Square:
    is_short = castling.to_square > castling.from_square
    return chess.square(7 if is_short else 0, chess.square_rank(castling.from_square))
