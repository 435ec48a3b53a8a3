"""The routes of `kosumi play` for Go. The page keeps the game, and sends it with each question."""

import contextlib
from typing import Annotated, Any, Literal

from fastapi import FastAPI, Response
from pydantic import BaseModel, Field

from board.errors import IllegalMoveError
from board.go import counting, handicap, notation
from board.go.goban import Goban
from board.go.record import MOST_MOVES, Record
from board.go.rulesets import RULESETS, ruleset_named
from board.go.settings import LARGEST, LARGEST_KOMI, SMALLEST, GoSettings
from board.go.writer import SgfWriter, frame, goban_to_sgf
from infra.errors import UserError
from infra.service.access import Access
from kosumi.web.play import reviews
from kosumi.web.play.opponents import Opponents
from kosumi.web.play.questions import MOST_SECONDS, AnyQuestion, Text, told
from kosumi.web.server import download, new_app
from players.go.careless import careless
from players.go.passing import PassPolicy, choose
from players.player import RESIGN
from players.review import assess

RESIGN_BELOW = 0.02

Points = Annotated[list[int], Field(max_length=LARGEST**2)]


class PageGame(BaseModel):
    """A game as the page keeps it."""

    komi: Annotated[float, Field(ge=-LARGEST_KOMI, le=LARGEST_KOMI)]
    size: int | None = None  # by default the player's
    rules: Text | None = None  # by default the command's
    black: Points = []
    white: Points = []
    to_play: Literal[0, 1] = 0
    moves: Annotated[list[tuple[Literal[0, 1], int]], Field(max_length=MOST_MOVES)] = []


class Question(AnyQuestion):
    """A request about a game of Go."""

    game: PageGame
    temperature: Annotated[float, Field(ge=0, le=100)] = 0  # for a move: over 0 it is careless
    mover: Literal[0, 1] | None = None  # for an analysis: if a record skips a turn here
    dead: Points | None = None  # for a count: as the player marked them
    players: tuple[Text, Text] = ("Black", "White")  # for a record


def play(opponents: Opponents, access: Access | None = None) -> FastAPI:
    settings, arena = opponents.game, opponents.arena
    assert isinstance(settings, GoSettings)
    app = new_app("play.html", access)
    reviews.add_routes(app, opponents, frame, _as_game)

    @app.get("/api/about")
    def about() -> dict[str, Any]:
        return {
            "size": settings.size,
            "komi": settings.komi,
            "ruleset": arena.first.rules.name,
            "rules": settings.rules,
            "sides": settings.sides,
            "suffix": SgfWriter.suffix,
            "boards": _boards(opponents),
            "rulesets": RULESETS,
            **opponents.about(),
        }

    @app.post("/api/position")
    def position(question: Question) -> dict[str, Any]:
        goban = _goban(question.game, opponents)
        moves = enumerate(goban.moves(), start=1)
        played = [f"{number}. {arena.named(goban, action)}" for number, (_, action) in moves]
        fields = {"passes": goban.passes, "prisoners": goban.prisoners, "played": played}
        return frame(goban) | fields | {"legal": goban.legal_actions(), "barred": goban.refusals()}

    @app.post("/api/move")
    def move(question: Question) -> dict[str, Any]:
        goban = _goban(question.game, opponents)
        policy = PassPolicy(question.simulations, MOST_SECONDS, True, RESIGN_BELOW)
        if opponents.only_moves:
            action = opponents.move(goban)
        else:
            with opponents.analyst(question.network) as analyst:
                best = choose(analyst, goban, policy)
                action = careless(analyst, goban, best, question.temperature)
        return {"action": None if action == RESIGN else action}

    @app.post("/api/analysis")
    def analysis(question: Question) -> dict[str, Any]:
        goban = _goban(question.game, opponents)
        goban = goban if question.mover is None else goban.turn_of(question.mover)
        with opponents.analyst(question.network) as analyst:
            found = assess(arena, analyst, goban, opponents.limits(question.simulations))
            if found.ownership is None:
                found = found._replace(ownership=analyst.final_ownership(goban, MOST_SECONDS))
            analyst.forget()  # or this search would strengthen a weak opponent
        return told(found, arena, goban, settings.sides[0])

    @app.post("/api/count")
    def count(question: Question) -> dict[str, Any]:
        goban, dead = _goban(question.game, opponents), frozenset(question.dead or ())
        if question.dead is None:
            with opponents.best_analyst(goban.size) as analyst:
                dead = analyst.dead_stones(goban, MOST_SECONDS)
        chains = goban.chains() if goban.rules.is_agreed else []
        dead = dead.intersection(point for chain in chains for point in chain)
        found = counting.count(goban, dead)
        fields = {"dead": sorted(dead), "chains": chains, "points": found.points}
        return found._asdict() | fields | {"result": notation.score_text(found.lead)}

    @app.post("/api/record")
    def record(question: Question) -> Response:
        given = zip(("PB", "PW", "RE"), (*question.players, question.result), strict=True)
        data = goban_to_sgf(_goban(question.game, opponents), {k: t for k, t in given if t})
        return download(data, "kosumi", SgfWriter(settings.size))

    return app


def _boards(opponents: Opponents) -> dict[int, Any]:
    boards = {}
    for size in range(SMALLEST, LARGEST + 1):
        counts = range(2, handicap.most_fixed_stones(size) + 1)
        with contextlib.suppress(UserError):
            caveat = opponents.caveat(opponents.on_board(size))
            handicaps = {count: handicap.fixed_handicap(size, count) for count in counts}
            boards[size] = {"handicaps": handicaps, "caveat": caveat}
    return boards


def _as_game(record: Record) -> dict[str, Any]:
    first = record.assuming(None)[0].end.line()[0]
    terms = {"size": first.size, "komi": first.komi, "rules": first.rules.name}
    setup = {"black": first.points_of(0), "white": first.points_of(1), "to_play": first.to_play}
    return {"game": terms | setup | {"moves": record.moves()}, "has_komi": record.komi is not None}


def _goban(game: PageGame, opponents: Opponents) -> Goban:
    settings, place = opponents.on_board(game.size), "The setup"
    assert isinstance(settings, GoSettings)
    rules = ruleset_named(game.rules) if game.rules else opponents.arena.first.rules
    try:
        goban = Goban.begin(settings.size, game.komi, game.black, game.white, game.to_play, rules)
        for number, (player, action) in enumerate(game.moves, start=1):
            place = f"Move {number}"
            goban = goban.turn_of(player).play(action)
    except IllegalMoveError as error:
        raise UserError(f"{place} is illegal: {error}.") from None
    return goban
