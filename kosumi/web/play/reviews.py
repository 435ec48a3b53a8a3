"""The routes that open a file and review a game, for either game.

The page holds a game as the text of a record. It asks again and again, and each answer is a little
more of the review. The last few are kept, so a reload finds its review as far on as it was.
"""

import re
import tempfile
import time
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from fastapi import Body, FastAPI, Response
from pydantic import BaseModel, Field

from board.errors import GameError, RecordError
from board.records.example import Record
from board.records.reading import games_in
from board.registry import entry_for
from infra.errors import UserError
from infra.recipe.search import USUAL_SIMULATIONS
from kosumi.web.play.opponents import Opponents
from kosumi.web.play.questions import MOST_SECONDS, Text, told
from kosumi.web.play.table import Table
from kosumi.web.server import LARGEST_UPLOAD_BYTES, download
from players.analyst import Analyst
from players.names import Spec
from players.review import Review

KEPT_REVIEWS = 4
MOST_LISTED_GAMES = 300
TURN_SECONDS = 0.5  # of work on a review, after which a request is answered


class ReviewRequest(BaseModel):
    """A request for more of a review."""

    record: str
    rules: Text | None = None  # if the record names none
    known: Annotated[int, Field(ge=0)] | None = None  # positions that the page has an analysis of


class Begun(NamedTuple):
    """A review that is kept."""

    review: Review
    adviser: Spec  # which makes all of it, even if a live run has a new champion meanwhile
    terms: str
    caveat: str | None


def add_routes(app: FastAPI, opponents: Opponents, table: Table[Any]) -> None:
    game, arena, writer, frame = opponents.game, opponents.arena, table.writer, table.frame

    @lru_cache(KEPT_REVIEWS)
    def begun(text: str, rules: str | None) -> Begun:
        record = next(entry_for(game.name).read_games(text.encode(errors="replace")))
        if isinstance(record, RecordError):
            raise _unreadable(record)
        (judged, terms), size = record.assuming(rules), record.game.get("size")
        adviser = opponents.adviser(size)
        review = adviser.review(judged, arena, game.sides, USUAL_SIMULATIONS)
        review.limits = replace(review.limits, seconds=MOST_SECONDS)
        return Begun(review, adviser, terms, adviser.caveat(opponents.on_board(size)))

    def work_on(review: Review, analyst: Analyst[Any]) -> None:
        deadline = time.monotonic() + TURN_SECONDS
        while not review.is_done and time.monotonic() < deadline:
            review.advance(analyst)
        analyst.forget()  # or this search would strengthen a weak opponent

    @app.post("/api/open", max_body_size=LARGEST_UPLOAD_BYTES)
    def open_file(data: Annotated[bytes, Body()] = b"", name: Text = "") -> dict[str, Any]:
        found, has_more = _first_games(data, name or writer.suffix, opponents)
        faults = [each for each in found if isinstance(each, RecordError)]
        if not (records := [each for each in found if not isinstance(each, RecordError)]):
            raise _unreadable(faults[0] if faults else RecordError("no game", "it holds none"))
        listed = [
            {"players": each.players, "result": each.result.strip("*"), "title": each.title()}
            | {"warning": each.warning, "record": each.written({}).decode()}
            for each in records
        ]
        return table.as_game(records[0]) | {
            "players": records[0].players,
            "result": listed[0]["result"],
            "positions": list(map(frame, records[0].boards())),
            "games": listed,
            "skipped": list(map(str, faults)),
            "has_more": has_more,
        }

    @app.post("/api/review")
    def go_on(question: ReviewRequest) -> dict[str, Any]:
        review, adviser, terms, caveat = begun(question.record, question.rules)
        with opponents.lent(adviser) as analyst:
            if question.known is not None:
                work_on(review, analyst)
            first = min(question.known or 0, len(review.assessments))
            news = zip(review.assessments[first:], review.boards[first:], strict=False)
            answer: dict[str, Any] = {
                "chances": [round(each, 4) for each in review.chances()],
                "first": first,
                "searched": review.searched,
                "analyses": [told(found, arena, each, game.sides[0]) for found, each in news],
                "mistakes": [each.described() for each in review.mistakes],
            }
            if question.known is None:
                answer |= {"positions": list(map(frame, review.boards)), "terms": terms}
                answer |= {"numbers": list(map(arena.numbered, review.boards))}
                answer |= {"caveat": caveat, "credit": review.credit}
        return answer

    @app.post("/api/reviewed")
    def save(question: ReviewRequest) -> Response:
        """A review that a restart, or four others, has put out of memory is made again."""
        review, adviser, *_ = begun(question.record, question.rules)
        while not review.is_done:
            with opponents.lent(adviser) as analyst:
                work_on(review, analyst)
        return download(review.written(), "kosumi-review", writer)


def _first_games(
    data: bytes, name: str, opponents: Opponents
) -> tuple[list[Record | RecordError], bool]:
    """Read a file as `kosumi records` would, by its name's suffixes. Say if it has more games."""
    suffixes = re.search(r"(\.[A-Za-z0-9]{1,5}){0,2}\Z", name)
    games, deadline = list[Record | RecordError](), time.monotonic() + MOST_SECONDS
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, f"file{suffixes[0] if suffixes else ''}")).write_bytes(data)
        for _, _, found in games_in([path]):
            if len(games) == MOST_LISTED_GAMES or (games and time.monotonic() > deadline):
                return games, True
            games.append(found if isinstance(found, RecordError) else _playable(found, opponents))
    return games, False


def _playable(record: Record, opponents: Opponents) -> Record | RecordError:
    if record.game["name"] != opponents.game.name:
        return RecordError("another game", f"this page is for {opponents.game.name}")
    try:
        opponents.on_board(record.game.get("size"))
    except (UserError, GameError) as error:
        return RecordError("board size", str(error).rstrip("."))
    return record


def _unreadable(error: RecordError) -> UserError:
    return UserError(f"That file cannot be read. {str(error)[0].upper()}{str(error)[1:]}.")
