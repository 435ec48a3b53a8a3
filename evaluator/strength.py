"""How strong a run is on a fixed scale, and whether it is still improving, in figures and words."""

import contextlib
from typing import Any

from board.sizes import board_name
from evaluator.ratings import Fit, whole_fit
from evaluator.trend import trend
from infra.errors import UserError
from infra.recipe.recipe import Recipe
from infra.recipe.search import USUAL_SIMULATIONS
from infra.run.rounds import Rounds
from infra.run.standings import Standings
from infra.text import counted
from players.ladder.file import Ladder, ladder_for
from players.ladder.placing import Placing, Row, place

ROUGHLY = 50  # a guess is a multiple of this
SAME_RANK_ELO = 100

Json = dict[str, Any]


class StrengthEstimator:
    """What a run's results come to. It works out again only what has changed since it was asked."""

    def __init__(self) -> None:
        self.fit: Fit = whole_fit([])
        self.placings: dict[int, Placing] = {}
        self._matches, self._rows = 0, dict[int, list[Row]]()

    def estimate(self, recipe: Recipe, standings: Standings, rounds: Rounds) -> Json:
        """Give `strength` and `trend`, as `status --json` has them. Either may be None."""
        if len(matches := list(standings.matches)) != self._matches:
            self._matches, self.fit = len(matches), whole_fit(matches)
        rows = {n: each for n, each in list(rounds.rows.items()) if n <= standings.champion}
        self.placings = {
            n: self.placings[n] if each == self._rows.get(n) else place(each)
            for n, each in sorted(rows.items())
        }
        self._rows, found = rows, trend(standings, self.fit, self.placings)
        return {"strength": self._strength(recipe, rounds), "trend": found and found.to_json()}

    def _strength(self, recipe: Recipe, rounds: Rounds) -> Json | None:
        if not self.placings:
            return None
        placing = self.placings[network := max(self.placings)]
        ladder = _installed(recipe, rounds.ladder)
        playing = None
        if ladder and not placing.bound:
            playing = ladder.when_playing(placing.elo, rounds.simulations)
        strength = placing.to_json() | {
            "network": network,
            "simulations": rounds.simulations,
            "ladder": rounds.ladder,
            "board": ladder.settings.sizes.rules if ladder and recipe.has_mix else None,
            "playing_elo": playing and ROUGHLY * round(playing / ROUGHLY),
            "playing_simulations": USUAL_SIMULATIONS,
            "marks": marks_of(ladder, rounds.simulations) if ladder else [],
        }
        return strength | {"sentences": sentences(strength)}


def _installed(recipe: Recipe, name: str) -> Ladder | None:
    """A user's own ladder may be on the evaluator's machine alone."""
    games = [recipe.on(board).game for board in recipe.boards] if recipe.has_mix else [recipe.game]
    for game in games:
        with contextlib.suppress(UserError):
            if (ladder := ladder_for(game, recipe.evaluator.ladder)) and ladder.name == name:
                return ladder
    return None


def marks_of(ladder: Ladder, simulations: int) -> list[Json]:
    """Say where the players that people know stand. A network has `simulations`, or is playing."""
    return [
        {
            "name": mark.name,
            "elo": round(ladder.elo_of(mark.network, simulations) if mark.network else mark.elo),
            "playing_elo": round(mark.elo),
            "rank": mark.rank or None,
        }
        for mark in ladder.marks
        if mark.name
    ]


def written(placing: Json) -> str:
    elo = f"{placing['elo']:,.0f}"
    return f"{placing['bound']} {elo}" if placing["bound"] else f"{elo} +/- {placing['error']:,.0f}"


def sentences(strength: Json) -> list[str]:
    search, marks = counted(strength["simulations"], "simulation"), strength["marks"]
    where = f" on {board_name(board)}" if (board := strength.get("board")) else ""
    told = [f"Network {strength['network']} is {written(strength)} Elo{where}, at {search} a move."]
    if marks:
        told.append(f"On this fixed scale {standing(marks, 'elo')}.")
    if (playing := strength["playing_elo"]) is not None:
        others = [each for each in marks if each["playing_elo"] != each["elo"]]
        told.append(
            f"At {USUAL_SIMULATIONS} simulations, as it plays you, expect about {playing:,}"
            + "".join(f": {each}" for each in ranks(playing, marks))
            + (f". There {standing(others, 'playing_elo')}." if others else ".")
        )
    return told


def standing(marks: list[Json], key: str) -> str:
    return ", and ".join(f"{each['name']} is {each[key]:,}" for each in marks)


def ranks(elo: float, marks: list[Json]) -> list[str]:
    """Elo among programs does not convert to ranks, so only compare with a player that has one."""

    def compared(mark: Json) -> str:
        if abs(lead := elo - mark["elo"]) <= SAME_RANK_ELO:
            return f"roughly {mark['rank']}, like {mark['name']}"
        return f"{'stronger' if lead > 0 else 'weaker'} than {mark['name']}'s {mark['rank']}"

    return [compared(mark) for mark in marks if mark["rank"]]
