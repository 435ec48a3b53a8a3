"""The routes that open a file and review a game, for either game.

The page holds a game as the text of a record. It asks again and again, and each answer is a little
more of the review. The last few are kept, so a reload finds its review as far on as it was.
"""

import re
import tempfile
import time
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any

from fastapi import Body, FastAPI, Response
from pydantic import Field

from board.errors import GameError, RecordError
from board.records.example import Record
from board.records.reading import games_in
from board.records.writer import Frame
from board.registry import GameSettings, entry_for, writer_for
from infra.errors import UserError
from kosumi.web.play.opponents import Opponents
from kosumi.web.play.questions import MOST_SECONDS, AnyQuestion, Text, told
from kosumi.web.server import LARGEST_UPLOAD_BYTES, download
from players.review import Review

KEPT_REVIEWS = 4
MOST_LISTED_GAMES = 300
TURN_SECONDS = 0.5  # of work on a review, after which a request is answered


class Question(AnyQuestion):
    """A request for more of a review."""

    record: str
    rules: Text | None = None  # if the record names none
    known: Annotated[int, Field(ge=0)] | None = None  # positions that the page has an analysis of


def add_routes(
    app: FastAPI,
    opponents: Opponents,
    frame: Callable[[Any], Frame],
    as_game: Callable[[Any], dict[str, Any]],
) -> None:
    """`as_game` gives a record in the terms of the other routes."""
    game, arena, writer = opponents.game, opponents.arena, writer_for(opponents.game)

    @lru_cache(KEPT_REVIEWS)
    def begun(text: str, rules: str | None, *_: object) -> tuple[Review, str, GameSettings]:
        record = next(entry_for(game.name).read_games(text.encode(errors="replace")))
        if isinstance(record, RecordError):
            raise _unreadable(record)
        judged, terms = record.assuming(rules)
        return Review(judged, arena, game.sides), terms, opponents.on_board(record.game.get("size"))

    def review_of(question: Question) -> tuple[Review, str, GameSettings]:
        return begun(question.record, question.rules, question.network, question.simulations)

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
        return as_game(records[0]) | {
            "players": records[0].players,
            "result": listed[0]["result"],
            "positions": list(map(frame, records[0].boards())),
            "games": listed,
            "skipped": list(map(str, faults)),
            "has_more": has_more,
        }

    @app.post("/api/review")
    def go_on(question: Question) -> dict[str, Any]:
        (review, terms, board), limits = review_of(question), opponents.limits(question.simulations)
        with opponents.analyst(question.network) as analyst:
            deadline = time.monotonic() + TURN_SECONDS
            while question.known is not None and not review.is_done and time.monotonic() < deadline:
                review.advance(analyst, limits)
            first = min(question.known or 0, len(review.assessments))
            news = zip(review.assessments[first:], review.boards[first:], strict=False)
            answer: dict[str, Any] = {
                "chances": [round(each, 4) for each in review.chances()],
                "first": first,
                "analyses": [told(found, arena, each, game.sides[0]) for found, each in news],
                "mistakes": [each.described() for each in review.mistakes],
            }
            if question.known is None:
                answer |= {"positions": list(map(frame, review.boards)), "terms": terms}
                answer |= {"numbers": list(map(arena.numbered, review.boards))}
                answer |= {"caveat": opponents.caveat(board)}
        return answer

    @app.post("/api/reviewed")
    def save(question: Question) -> Response:
        with opponents.analyst(question.network):
            return download(review_of(question)[0].written(), "kosumi-review", writer)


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
