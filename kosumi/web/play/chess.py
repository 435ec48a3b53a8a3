"""The routes of `kosumi play` for chess. They have the names and the manner of Go's."""

from typing import Annotated, Any, Literal

import chess
from fastapi import Body, FastAPI, Response
from pydantic import BaseModel, Field

from board.chess import pgn
from board.chess.actions import action_of, move_of
from board.chess.fen import board_of
from board.chess.settings import RULES, ChessSettings
from board.chess.writer import PgnWriter, ending, frame, to_pgn
from board.errors import RecordError
from infra.errors import UserError
from infra.service.access import Access
from kosumi.web.play.opponents import Opponents
from kosumi.web.play.questions import SHOWN_LINES, AnyQuestion, Text, unreadable
from kosumi.web.server import download, new_app
from search.line import Line


class Game(BaseModel):
    """A game as the page keeps it."""

    fen: Text = "startpos"
    moves: Annotated[list[tuple[Literal[0, 1], int]], Field(max_length=pgn.MOST_MOVES)] = []


class Question(AnyQuestion):
    """A request about a game of chess."""

    game: Game
    players: tuple[Text, Text] = ChessSettings.sides  # for a record


def play(opponents: Opponents, access: Access | None = None) -> FastAPI:
    app, writer = new_app("play.html", access), PgnWriter()

    def lines_of(board: chess.Board, question: Question) -> list[Line]:
        with opponents.analyst(question.network) as analyst:
            return analyst.analyse(board, opponents.limits(question.simulations)).lines

    @app.get("/api/about")
    def about() -> dict[str, Any]:
        told = {"rules": RULES, "sides": ChessSettings.sides, "suffix": writer.suffix}
        return told | writer.about("") | opponents.about()

    @app.post("/api/position")
    def position(question: Question) -> dict[str, Any]:
        board = _board(question.game)
        legal = [
            {
                "action": action_of(move, board.turn),
                "squares": [move.from_square, move.to_square],
                "promotion": move.uci()[4:],
            }
            for move in board.legal_moves
        ]
        result = board.result() if board.is_checkmate() else "1/2-1/2" if ending(board) else "*"
        return frame(board) | {"legal": legal, "ending": ending(board), "result": result}

    @app.post("/api/move")
    def move(question: Question) -> dict[str, Any]:
        if how := ending(board := _board(question.game)):
            raise UserError(f"The game has ended, by {how}.")
        if opponents.only_moves:
            return {"action": opponents.move(board)}
        return {"action": lines_of(board, question)[0].action}

    @app.post("/api/analysis")
    def analysis(question: Question) -> dict[str, Any]:
        board = _board(question.game)
        advice = lines_of(board, question) if any(board.legal_moves) else []
        chances = advice[0].win_rate if advice else 0.0 if board.is_check() else 0.5
        lines = [
            {"action": line.action, "vertex": board.san(move_of(line.action, board))}
            | {"visits": line.visits, "win_rate": round(line.win_rate, 4)}
            for line in advice[:SHOWN_LINES]
        ]
        return {"white": round(chances if board.turn else 1 - chances, 4), "lines": lines}

    @app.post("/api/record")
    def record(question: Question) -> Response:
        result = question.result if question.result in pgn.WINNERS else "*"
        tags = {"White": question.players[0], "Black": question.players[1], "Result": result}
        return download(to_pgn(_board(question.game), tags), "kosumi", writer)

    @app.post("/api/open")
    def open_record(data: Annotated[bytes, Body()] = b"") -> dict[str, Any]:
        if isinstance(found := next(pgn.read_games(data)), RecordError):
            raise unreadable(found)
        positions = [frame(board := found.end.root())]
        game: dict[str, Any] = {"fen": board.fen(), "moves": []}
        for each in found.end.move_stack:
            game["moves"].append((int(not board.turn), action_of(each, board.turn)))
            board.push(each)
            positions.append(frame(board))
        told = {"players": found.players, "result": found.result.strip("*")}
        return told | {"game": game, "positions": positions}

    return app


def _board(game: Game) -> chess.Board:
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
