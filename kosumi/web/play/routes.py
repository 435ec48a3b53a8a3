"""The routes of `kosumi play`, for any game. The page keeps the game, and sends it each time."""

import pkgutil
from typing import Any

from fastapi import FastAPI, Response

from board.registry import entry_for
from infra.errors import UserError
from infra.service.access import Access
from kosumi.web.play import reviews
from kosumi.web.play.opponents import Opponents
from kosumi.web.play.questions import Question, told
from kosumi.web.play.table import Table
from kosumi.web.server import download, new_app
from players.player import RESIGN
from players.review import assess

HINT_SIMULATIONS, SHADING_SIMULATIONS = 400, 32


def play(opponents: Opponents, access: Access | None = None) -> FastAPI:
    app, arena, sides = new_app("play.html", access), opponents.arena, opponents.game.sides
    table: Table[Any] = pkgutil.resolve_name(entry_for(opponents.game.name).page)(opponents)
    GameQuestion: Any = Question[table.page_game]  # type: ignore[name-defined]  # noqa: N806
    table.add_routes(app)
    if entry_for(opponents.game.name).suffix:
        reviews.add_routes(app, opponents, table)

    @app.get("/api/about")
    def about() -> dict[str, Any]:
        return {"sides": sides, "suffix": table.writer.suffix} | table.about() | opponents.about()

    @app.post("/api/position")
    def position(question: GameQuestion) -> dict[str, Any]:
        board = table.board(question.game)
        return table.frame(board) | table.position(board)

    @app.post("/api/move")
    def move(question: GameQuestion) -> dict[str, Any]:
        if arena.outcome(board := table.board(question.game)) is not None:
            raise UserError("The game has ended.")
        if opponents.only_moves:
            action = opponents.move(board)
        else:
            with opponents.lent(opponents.opponent(question.network)) as analyst:
                action = table.choose(analyst, board, question)
        return {"action": None if action == RESIGN else action}

    @app.post("/api/analysis")
    def analysis(question: GameQuestion) -> dict[str, Any]:
        board = table.board(question.game)
        adviser = opponents.adviser(table.size_of(board))
        simulations = SHADING_SIMULATIONS if question.is_for_shading else HINT_SIMULATIONS
        with opponents.lent(adviser) as analyst:
            found = assess(arena, analyst, board, table.hint_limits(adviser, simulations))
            found = table.completed(found, analyst, board)
            analyst.forget()  # or this search would strengthen a weak opponent
        return told(found, arena, board, sides[0])

    @app.post("/api/record")
    def record(question: GameQuestion) -> Response:
        data = table.written(table.board(question.game), question)
        return download(data, "kosumi", table.writer)

    return app
