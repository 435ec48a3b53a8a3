"""Go's share of `kosumi play`'s server, with the route that counts a game."""

import contextlib
from typing import Annotated, Any, Literal

from fastapi import FastAPI
from pydantic import Field

from board.errors import IllegalMoveError
from board.go import counting, handicap, notation
from board.go.goban import Goban
from board.go.record import Record
from board.go.rulesets import RULESETS, ruleset_named
from board.go.settings import LARGEST, LARGEST_KOMI, SMALLEST, GoSettings
from board.go.writer import frame, goban_to_sgf
from board.records.writer import Frame
from infra.errors import UserError
from kosumi.web.play.questions import MOST_SECONDS, PageGame, Points, Question, Text
from kosumi.web.play.table import Table
from players.go.careless import careless
from players.go.passing import PassPolicy, choose
from players.review import PositionAnalysis

RESIGN_BELOW = 0.02


class GoPageGame(PageGame):
    """A game of Go as the page keeps it."""

    komi: Annotated[float, Field(ge=-LARGEST_KOMI, le=LARGEST_KOMI)]
    size: int | None = None  # by default the player's
    rules: Text | None = None  # by default the command's
    black: Points = Field(default=[])
    white: Points = Field(default=[])
    to_play: Literal[0, 1] = 0


class GoTable(Table[Goban]):
    """Go, on any board that the opponent can play."""

    page_game = GoPageGame

    def about(self) -> dict[str, Any]:
        settings = self.opponents.game
        assert isinstance(settings, GoSettings)
        own = {"size": settings.size, "komi": settings.komi, "rules": settings.rules}
        choices = {"boards": self._boards(), "rulesets": RULESETS}
        return own | choices | {"ruleset": self.arena.first.rules.name}

    def frame(self, board: Goban) -> Frame:
        return frame(board)

    def position(self, board: Goban) -> dict[str, Any]:
        moves = enumerate(board.moves(), start=1)
        played = [f"{number}. {self.arena.named(board, action)}" for number, (_, action) in moves]
        fields = {"passes": board.passes, "prisoners": board.prisoners, "played": played}
        return fields | {"legal": board.legal_actions(), "barred": board.refusals()}

    def written(self, board: Goban, question: Question[Any]) -> bytes:
        """A game that has ended in passes is counted here, as the page may still be waiting."""
        result, dead = question.result, None
        if board.passes >= 2 and not result.endswith("+R"):
            dead = self._dead_stones(board, question.dead)
            result = notation.score_text(counting.count(board, dead).lead)
        players = question.players or GoSettings.sides
        given = zip(("PB", "PW", "RE"), (*players, result), strict=True)
        return goban_to_sgf(board, {key: text for key, text in given if text}, dead=dead)

    def first(self, game: GoPageGame) -> Goban:
        settings = self.opponents.on_board(game.size)
        assert isinstance(settings, GoSettings)
        rules = ruleset_named(game.rules) if game.rules else self.arena.first.rules
        try:
            return Goban.begin(
                settings.size, game.komi, game.black, game.white, game.to_play, rules
            )
        except IllegalMoveError as error:
            raise UserError(f"The setup is illegal: {error}.") from None

    def after(self, board: Goban, player: int, action: int) -> Goban:
        return board.turn_of(player).play(action)

    def as_game(self, record: Record) -> dict[str, Any]:
        first = record.assuming(None)[0].end.line()[0]
        terms = {"size": first.size, "komi": first.komi, "rules": first.rules.name}
        setup = {"black": first.points_of(0), "white": first.points_of(1), "to_play": first.to_play}
        game = terms | setup | {"moves": record.moves()}
        return {"game": game, "has_komi": record.komi is not None}

    def size_of(self, board: Goban) -> int:
        return board.size

    def choose(self, analyst: Any, board: Goban, question: Question[Any]) -> int:
        policy = PassPolicy(question.simulations, MOST_SECONDS, True, RESIGN_BELOW)
        return careless(analyst, board, choose(analyst, board, policy), question.temperature)

    def completed(self, found: PositionAnalysis, analyst: Any, board: Goban) -> PositionAnalysis:
        if found.ownership is None:
            return found._replace(ownership=analyst.final_ownership(board, MOST_SECONDS))
        return found

    def add_routes(self, app: FastAPI) -> None:
        @app.post("/api/count")
        def count(question: Question[GoPageGame]) -> dict[str, Any]:
            board = self.board(question.game)
            found = counting.count(board, dead := self._dead_stones(board, question.dead))
            chains = board.chains() if board.rules.is_agreed else []
            fields = {"dead": sorted(dead), "chains": chains, "points": found.points}
            return found._asdict() | fields | {"result": notation.score_text(found.lead)}

    def _dead_stones(self, board: Goban, marked: list[int] | None) -> frozenset[int]:
        """Take those that the player has `marked`, or else ask the adviser."""
        if not board.rules.is_agreed:
            return frozenset()
        if marked is not None:
            return frozenset(board.points_of(0) + board.points_of(1)).intersection(marked)
        with self.opponents.lent(self.opponents.adviser(board.size)) as analyst:
            return frozenset(analyst.dead_stones(board, MOST_SECONDS))

    def _boards(self) -> dict[int, Any]:
        boards = {}
        for size in range(SMALLEST, LARGEST + 1):
            counts = range(2, handicap.most_fixed_stones(size) + 1)
            with contextlib.suppress(UserError):
                caveat = self.opponents.opponent(None).caveat(self.opponents.on_board(size))
                handicaps = {count: handicap.fixed_handicap(size, count) for count in counts}
                boards[size] = {"handicaps": handicaps, "caveat": caveat}
        return boards
