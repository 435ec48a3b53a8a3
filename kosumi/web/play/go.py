"""The routes of `kosumi play` for Go. The page keeps the game, and sends it with each question."""

from typing import Annotated, Any, Literal

from fastapi import Body, FastAPI, Response
from pydantic import BaseModel, Field

from board.errors import IllegalMoveError, RecordError
from board.go import handicap, notation, sgf
from board.go.goban import Goban
from board.go.settings import LARGEST, LARGEST_KOMI, GoSettings
from board.go.writer import SgfWriter, frame
from infra.errors import UserError
from infra.service.access import Access
from kosumi.web.play.opponents import Opponents
from kosumi.web.play.questions import MOST_SECONDS, SHOWN_LINES, AnyQuestion, Text, unreadable
from kosumi.web.server import download, new_app
from players.go.passing import PassPolicy, choose
from players.player import RESIGN

RESIGN_BELOW = 0.02

Points = Annotated[list[int], Field(max_length=LARGEST**2)]


class Game(BaseModel):
    """A game as the page keeps it."""

    komi: Annotated[float, Field(ge=-LARGEST_KOMI, le=LARGEST_KOMI)]
    black: Points = []
    white: Points = []
    to_play: Literal[0, 1] = 0
    moves: Annotated[list[tuple[Literal[0, 1], int]], Field(max_length=sgf.MOST_MOVES)] = []


class Question(AnyQuestion):
    """A request about a game of Go."""

    game: Game
    mover: Literal[0, 1] | None = None  # for an analysis: if a record skips a turn here
    dead: Points | None = None  # for a count: as the player marked them
    players: tuple[Text, Text] = ("Black", "White")  # for a record


def play(opponents: Opponents, access: Access | None = None) -> FastAPI:
    settings = opponents.game
    assert isinstance(settings, GoSettings)
    app, size = new_app("play.html", access), settings.size

    @app.get("/api/about")
    def about() -> dict[str, Any]:
        counts = range(2, handicap.most_fixed_stones(size) + 1)
        handicaps = {count: handicap.fixed_handicap(size, count) for count in counts}
        told: dict[str, Any] = {"size": size, "komi": settings.komi}
        told |= {"rules": settings.rules, "sides": settings.sides, "suffix": SgfWriter.suffix}
        return told | {"handicaps": handicaps} | opponents.about()

    @app.post("/api/position")
    def position(question: Question) -> dict[str, Any]:
        goban = _goban(question.game, size)
        return frame(goban) | {"legal": goban.legal_actions(), "passes": goban.passes}

    @app.post("/api/move")
    def move(question: Question) -> dict[str, Any]:
        goban = _goban(question.game, size)
        policy = PassPolicy(question.simulations, MOST_SECONDS, True, RESIGN_BELOW)
        if opponents.only_moves:
            action = opponents.move(goban)
        else:
            with opponents.analyst(question.network) as analyst:
                action = choose(analyst, goban, policy)
        return {"action": None if action == RESIGN else action}

    @app.post("/api/analysis")
    def analysis(question: Question) -> dict[str, Any]:
        goban = _goban(question.game, size)
        goban = goban if question.mover is None else goban.turn_of(question.mover)
        with opponents.analyst(question.network) as analyst:
            found = analyst.analyse(goban, opponents.limits(question.simulations))
            lines, ownership = found.lines, found.ownership
            if ownership is None:
                ownership = analyst.final_ownership(goban, MOST_SECONDS)
            has_score = analyst.architecture.score
        best, sign = lines[0], 1 - 2 * goban.to_play
        return {
            "black": round(0.5 + sign * (best.win_rate - 0.5), 4),
            "lead": round(sign * best.lead, 1) if has_score else None,
            "ownership": ownership.round(2).tolist(),
            "lines": [
                {
                    "action": line.action,
                    "vertex": notation.vertex(line.action, size),
                    "visits": line.visits,
                    "win_rate": round(line.win_rate, 4),
                }
                for line in lines[:SHOWN_LINES]
            ],
        }

    @app.post("/api/count")
    def count(question: Question) -> dict[str, Any]:
        goban = _goban(question.game, size)
        if question.dead is None:
            with opponents.analyst(question.network) as analyst:
                dead = analyst.dead_stones(goban, MOST_SECONDS)
        else:
            dead = frozenset(question.dead)
        owners = goban.owners(dead)
        return {
            "dead": sorted(dead),
            "chains": goban.chains(),
            "owners": owners,
            "points": [owners.count(1), owners.count(-1)],
            "result": notation.score_text(goban.score(dead)),
        }

    @app.post("/api/sgf")
    @app.post("/api/record")
    def record(question: Question) -> Response:
        told = dict(zip(("PB", "PW", "RE"), (*question.players, question.result), strict=True))
        written = {name: text for name, text in told.items() if text}
        data = notation.goban_to_sgf(_goban(question.game, size), written)
        return download(data, "kosumi", SgfWriter(size))

    @app.post("/api/open")
    def open_record(data: Annotated[bytes, Body()] = b"") -> dict[str, Any]:
        try:
            found = sgf.read_game(data)
        except RecordError as error:
            raise unreadable(error) from None
        if (lines := found.end.size) != size:
            raise UserError(f"That game is {lines}x{lines}, and this network plays {size}x{size}.")
        first, *_ = line = found.end.line()
        usual = 0.5 if any(first.stones) else settings.komi
        game = {
            "komi": usual if found.komi is None else found.komi,
            "black": first.points_of(0),
            "white": first.points_of(1),
            "to_play": first.to_play,
            "moves": found.end.moves(),
        }
        told = {
            "players": found.players,
            "result": found.result,
            "has_komi": found.komi is not None,
        }
        return told | {"game": game, "positions": [frame(each) for each in line]}

    return app


def _goban(game: Game, size: int) -> Goban:
    place = "The setup"
    try:
        goban = Goban.begin(size, game.komi, game.black, game.white, game.to_play)
        for number, (player, action) in enumerate(game.moves, start=1):
            place = f"Move {number}"
            goban = goban.turn_of(player).play(action)
    except IllegalMoveError as error:
        raise UserError(f"{place} is illegal: {error}.") from None
    return goban
