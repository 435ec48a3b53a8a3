"""A run's ratings: all its matches and results in one fit, on a ladder's scale if it has one."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

from board.plugin import PluginSettings
from evaluator.ratings import Fit, Link, Placing, Player, link_of
from infra.errors import UserError
from infra.recipe.recipe import Recipe
from infra.run.results import Result
from infra.run.standings import Match, Standings
from players.ladder.file import BUNDLED, OFF, Ladder, ladder_for

Json = dict[str, Any]


class RunRatings:
    """What a run's games say, on the board that its champion plays most."""

    def __init__(self, recipe: Recipe, steps: int, standings: Standings) -> None:
        """`steps` are the champion's."""
        self.standings, self.settings = standings, recipe.evaluator
        game, self.board = recipe.game, ""
        # A game from outside has one board, and only its own code could name that board.
        if not isinstance(game, PluginSettings):
            self.board = recipe.at(steps).leading_board
            game = recipe.on(self.board).game
        self.ladder: Ladder | None = None
        with suppress(UserError):  # a user's own ladder may be on the evaluator's machine alone
            self.ladder = ladder_for(game, self.settings.ladder)
        results = list(filter(self._is_comparable, standings.results))
        names = [each.ladder for each in results if each.ladder]
        self.ladder_name = self.ladder.name if self.ladder else next(reversed(names), None)
        self.has_ladder = bool(self.ladder_name) or self.settings.ladder not in (BUNDLED, OFF)
        self.rounds = [each for each in results if each.ladder and each.ladder == self.ladder_name]
        named = {each.name: each.player for each in self.settings.yardsticks}
        met = {each.opponent: each.player for each in standings.results if each.player}
        self._players = named | {name: met[name] for name in sorted(met) if name not in named}
        self.meetings = [r for r in results if r.player and r.player == self._players[r.opponent]]

        rungs = {rung.name: rung.elo for rung in self.ladder.rungs} if self.ladder else {}
        fixed: dict[Player, float] = {
            each.opponent: rungs.get(each.opponent, each.elo or 0) for each in self.rounds
        }
        links = [Link(r.network, _name(r), r.points, r.games) for r in self.rounds + self.meetings]
        self.fit = Fit([*map(link_of, standings.matches), *links], fixed or {0: 0})

    def _is_comparable(self, result: Result) -> bool:
        is_same_search = result.simulations in (None, self.settings.simulations)
        return is_same_search and (not self.board or result.board in (None, self.board))

    @cached_property
    def placings(self) -> dict[int, Placing]:
        """Give the champions that have been measured on the ladder's scale, oldest first.

        They have played a rung or, past the top one, a rating match. The gate had no say in those
        games. The errors leave out the ladder's own, which `on_ladder` adds.
        """
        points, games = defaultdict[int, float](float), Counter[int]()
        first = min((each.network for each in self.rounds), default=self.standings.champion + 1)
        matches = [m for m in self.standings.matches if m.purpose == "rating" and m.network > first]
        played: list[Result | Match] = [*self.rounds, *matches]
        for each in played:
            points[each.network] += each.points
            games[each.network] += each.games
        return {
            network: self.fit.placing(network).after(points[network], games[network])
            for network in self.standings.champions
            if games[network]
        }

    def on_this_board(self) -> list[int]:
        """List the networks that have played on it. The fit says little of the others there."""
        matches = (m for m in self.standings.matches if m.board in (None, self.board) and m.games)
        return sorted({*self.placings, *(n for m in matches for n in (m.network, m.opponent))})

    def on_ladder(self, placing: Placing) -> Placing:
        return placing.widened(self.ladder.error_at(placing.elo)) if self.ladder else placing

    def playing(self, placing: Placing) -> Placing | None:
        """Estimate the strength of that network as it plays people, if the ladder can."""
        if not (self.ladder and self.ladder.playing_marks):
            return None
        elo, error = self.ladder.when_playing(placing.elo, self.settings.simulations)
        return placing._replace(elo=elo).widened(error)

    def shown(self, placing: Placing) -> Placing:
        """Give the one figure that people are shown."""
        return self.playing(placing) or self.on_ladder(placing)

    def to_json(self, network: int) -> Json:
        playing = self.playing(placing := self.placings[network])
        return self.on_ladder(placing).to_json() | {
            "network": network,
            "playing_elo": playing and round(playing.elo),
            "playing_error": playing and round(playing.error),
        }

    def yardsticks(self) -> list[Json]:
        """Describe those that have played, and those that the recipe names."""
        named, rows = {each.name for each in self.settings.yardsticks}, []
        for name in self._players:
            results = [each for each in self.meetings if each.opponent == name]
            if (row := self._yardstick(name, results))["games"] or name in named:
                rows.append(row)
        return rows

    def _yardstick(self, name: str, results: Sequence[Result]) -> Json:
        points, games = sum(each.points for each in results), sum(each.games for each in results)
        row = dict.fromkeys(("elo", "error", "bound", "strength", "strength_error"))
        if games:
            (own,) = self.fit.from_network_zero([player := _name(results[0])])
            row |= own.after(games - points, games).to_json()
            if self.rounds:
                elo, error, *_ = self.on_ladder(self.fit.placing(player))
                row |= {"strength": round(elo, 1), "strength_error": round(error, 1)}
        trouble = results[-1].trouble if results else None
        return row | {"name": name, "games": games, "points": points, "trouble": trouble}


def _name(result: Result) -> str:
    """Keep a yardstick apart from a rung of the same name."""
    return f"yardstick {result.opponent}" if result.player else result.opponent
