"""The routes of `kosumi play` for chess. They have the names and the manner of Go's."""

import time
from typing import Annotated, Any, Literal

import chess
from fastapi import FastAPI, Response
from pydantic import BaseModel, Field

from board.arena import Arena
from board.chess import pgn
from board.chess.actions import action_of
from board.chess.fen import board_of
from board.chess.record import Record
from board.chess.settings import RULES, ChessSettings
from board.chess.writer import PgnWriter, ending, frame, to_pgn
from infra.errors import UserError
from infra.service.access import Access
from kosumi.web.play import reviews
from kosumi.web.play.opponents import Opponents
from kosumi.web.play.questions import AnyQuestion, Text, told
from kosumi.web.server import download, new_app
from players.review import assess


class PageGame(BaseModel):
    """A game as the page keeps it."""

    fen: Text = "startpos"
    moves: Annotated[list[tuple[Literal[0, 1], int]], Field(max_length=pgn.MOST_MOVES)] = []


class Question(AnyQuestion):
    """A request about a game of chess."""

    game: PageGame
    players: tuple[Text, Text] = ChessSettings.sides  # for a record


def play(opponents: Opponents, access: Access | None = None) -> FastAPI:
    app, writer = new_app("play.html", access), PgnWriter()

    arena = opponents.arena
    reviews.add_routes(app, opponents, frame, _as_game)

    @app.get("/api/about")
    def about() -> dict[str, Any]:
        fields = {"rules": RULES, "sides": ChessSettings.sides, "suffix": writer.suffix}
        return fields | writer.about("") | opponents.about()

    @app.post("/api/position")
    def position(question: Question) -> dict[str, Any]:
        board = _board(question.game)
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
        fields = {"legal": legal, "result": result}
        return frame(board) | fields | {"played": _played(board, arena)}

    @app.post("/api/move")
    def move(question: Question) -> dict[str, Any]:
        if how := ending(board := _board(question.game)):
            raise UserError(f"The game has ended, by {how}.")
        if opponents.only_moves:
            return {"action": opponents.move(board)}
        with opponents.analyst(question.network) as analyst:
            analyst.forget()  # or a hint's search would strengthen a weak opponent
            found = analyst.analyse(board, opponents.limits(question.simulations))
        return {"action": found.lines[0].action}

    @app.post("/api/analysis")
    def analysis(question: Question) -> dict[str, Any]:
        board = _board(question.game)
        with opponents.analyst(question.network) as analyst:
            analyst.forget()
            found = assess(arena, analyst, board, opponents.limits(question.simulations))
        return told(found, arena, board, ChessSettings.sides[0])

    @app.post("/api/record")
    def record(question: Question) -> Response:
        result = question.result if question.result in pgn.WINNERS else "*"
        tags = {"White": question.players[0], "Black": question.players[1], "Result": result}
        tags |= {"Event": "Casual game", "Date": time.strftime("%Y.%m.%d")}
        return download(to_pgn(_board(question.game), tags), "kosumi", writer)

    return app


def _rook_of(castling: chess.Move) -> chess.Square:
    is_short = castling.to_square > castling.from_square
    return chess.square(7 if is_short else 0, chess.square_rank(castling.from_square))


def _as_game(record: Record) -> dict[str, Any]:
    return {"game": {"fen": record.end.root().fen(), "moves": record.moves()}}


def _played(board: chess.Board, arena: Arena[chess.Board]) -> list[str]:
    earlier = board.root()
    return [f"{arena.numbered(earlier)} {earlier.san_and_push(each)}" for each in board.move_stack]


def _board(game: PageGame) -> chess.Board:
    try:
        board = board_of(game.fen)
    except ValueError as error:
        raise UserError(f"That FEN cannot be played from: {error}.") from None
    for number, (_, action) in enumerate(game.moves, start=1):
        moves = (each for each in board.legal_moves if action_of(each, board.turn) == action)
        if (move := next(moves, None)) is None:
            raise UserError(f"Move {number} is illegal.")
        board.push(move)
    return board
