"""The routes of `kosumi play` for a game from outside, on a plain board. They follow Go's."""

from typing import Annotated, Any, Literal

from fastapi import FastAPI, Response
from pydantic import BaseModel, Field

from board.errors import IllegalMoveError
from board.jitted_arena import JittedArena, Lane
from board.records.grid import frame
from board.records.writer import Header
from board.registry import writer_for
from infra.errors import UserError
from infra.service.access import Access
from kosumi.web.play.opponents import Opponents
from kosumi.web.play.questions import AnyQuestion, Text, told
from kosumi.web.server import download, new_app
from players.review import assess

MOST_MOVES = 3000


class PageGame(BaseModel):
    """A game as the page keeps it."""

    moves: Annotated[list[tuple[Literal[0, 1], int]], Field(max_length=MOST_MOVES)] = []


class Question(AnyQuestion):
    """A request about a game from outside."""

    game: PageGame
    players: tuple[Text, Text] = ("", "")  # for a record


def play(opponents: Opponents, access: Access | None = None) -> FastAPI:
    app, arena, writer = new_app("play.html", access), opponents.arena, writer_for(opponents.game)
    assert isinstance(arena, JittedArena)

    @app.get("/api/about")
    def about() -> dict[str, Any]:
        fields = {"rules": arena.game.rules, "sides": opponents.game.sides, "suffix": writer.suffix}
        return fields | {"title": opponents.game.title} | writer.about("") | opponents.about()

    @app.post("/api/position")
    def position(question: Question) -> dict[str, Any]:
        ending = arena.ending(board := _board(arena, question.game), lambda _: frozenset())
        actions = [] if ending else arena.legal_actions(board)
        return frame(arena, board) | {
            "legal": [{"action": each, "vertex": arena.named(board, each)} for each in actions],
            "result": ending.result if ending else None,
            "played": [
                f"{n}. {arena.named(board, each)}" for n, each in enumerate(board.actions, 1)
            ],
        }

    @app.post("/api/move")
    def move(question: Question) -> dict[str, Any]:
        if arena.outcome(board := _board(arena, question.game)) is not None:
            raise UserError("The game has ended.")
        with opponents.analyst(question.network) as analyst:
            return {
                "action": analyst.analyse(board, opponents.limits(question.simulations))
                .lines[0]
                .action
            }

    @app.post("/api/analysis")
    def analysis(question: Question) -> dict[str, Any]:
        board = _board(arena, question.game)
        with opponents.analyst(question.network) as analyst:
            found = assess(arena, analyst, board, opponents.limits(question.simulations))
            analyst.forget()  # or this search would strengthen a weak opponent
        return told(found, arena, board, opponents.game.sides[0])

    @app.post("/api/record")
    def record(question: Question) -> Response:
        board, header = (
            _board(arena, question.game),
            Header("kosumi", question.players, question.result),
        )
        return download(writer.written(board.setup, board.actions, header), "kosumi", writer)

    return app


def _board(arena: JittedArena, game: PageGame) -> Lane:
    board = arena.first
    for number, (_, action) in enumerate(game.moves, start=1):
        try:
            board = arena.play(board, action)
        except IllegalMoveError:
            raise UserError(f"Move {number} is illegal.") from None
    return board
