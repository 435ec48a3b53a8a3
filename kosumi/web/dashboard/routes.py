"""The dashboard's routes. They only read the store, and name a run by its place in the list."""

from collections.abc import Callable, Sequence
from typing import Annotated, Any, Literal

from fastapi import FastAPI, HTTPException, Path, Response

from board.registry import under, writer_for
from infra.run.layout import Run
from infra.service.access import Access
from infra.stubs.selfplay_pb2 import GameRecord
from kosumi.runs.export import game_file, writers_of
from kosumi.web.dashboard import replays
from kosumi.web.dashboard.overview import Overview
from kosumi.web.server import download, new_app

LISTED_GAMES = 100

Number = Annotated[int, Path(ge=0, lt=10**12)]
GameKind = Literal["self-play", "gate", "rating"]  # numbered by shard, or else by network


def dashboard(
    runs: Sequence[Run],
    access: Access | None = None,
    training: Callable[[], dict[str, Any] | None] = lambda: None,
) -> FastAPI:
    """`training` tells of the `kosumi train` that serves it, if one does."""
    app, overviews = new_app("dashboard.html", access), [Overview(run) for run in runs]

    def overview_of(run: int) -> Overview:
        if run >= len(overviews):
            raise HTTPException(404, "There is no such run.")
        return overviews[run]

    def game_of(run: int, source: GameKind, number: int, place: int) -> GameRecord:
        found = overview_of(run).run
        if source == "self-play":
            games = replays.self_play_games(found, number)
        else:
            games = replays.match_games(found, number, source)
        if place >= len(games):
            raise HTTPException(404, "That game is not in the store. Retention may have taken it.")
        return games[place]

    @app.get("/api/runs")
    def locations() -> list[str]:
        return [run.location for run in runs]

    app.get("/api/training")(training)

    @app.get("/api/runs/{run}")
    def overview(run: Number) -> Response:
        return Response(overview_of(run).json(), media_type="application/json")

    @app.get("/api/runs/{run}/{source}/{number}")
    def games(run: Number, source: GameKind, number: Number) -> dict[str, Any]:
        if is_match := source != "self-play":
            records = replays.match_games(overview_of(run).run, number, source)
        else:
            number, records = replays.nearest_shard(overview_of(run).run, number)
        writers, shown = writers_of(overview_of(run).run), records[:LISTED_GAMES]
        listed = [replays.listing(record, writers(record.rules), is_match) for record in shown]
        return {"number": number, "games": listed}

    @app.get("/api/runs/{run}/{source}/{number}/{place}")
    def game(run: Number, source: GameKind, number: Number, place: Number) -> dict[str, Any]:
        record = game_of(run, source, number, place)
        found = overview_of(run).run
        game = found.revision().recipe.game
        opening = None if source == "self-play" else replays.opening_moves(found, number, source)
        writer = writer_for(under(game, record.rules))
        return replays.replay(record, writer, game.sides[0].lower(), opening)

    @app.get("/api/runs/{run}/{source}/{number}/{place}/file")
    def file(run: Number, source: GameKind, number: Number, place: Number) -> Response:
        name, is_match = f"{source}-{number}-{place + 1}", source != "self-play"
        record = game_of(run, source, number, place)
        writer = writers_of(overview_of(run).run)(record.rules)
        return download(game_file(record, writer, name, is_match), name, writer)

    return app
