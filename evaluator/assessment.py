"""What `status`, the dashboard and the metrics say of a run's strength, in figures and in words."""

from dataclasses import replace

from board.sizes import board_name
from evaluator.ratings import Placing
from evaluator.strength import Json, RunRatings
from evaluator.trend import trend
from infra.recipe.search import USUAL_SIMULATIONS
from infra.run.layout import Run
from infra.run.results import Result, results_of_old_logs
from infra.text import counted
from nets.file import PlayableChampions
from players.ladder.file import Ladder

SAME_STRENGTH_ELO = 100


class Assessment:
    """A follower of a run's logs. It fits them again only when they have changed."""

    def __init__(self, run: Run) -> None:
        self._run, self._matches, self._history = run, run.standings(), run.history()
        self._playable = PlayableChampions(run)
        self._old_results: list[Result] | None = None
        self._fitted: object = None
        self.catch_up()

    def catch_up(self) -> "Assessment":
        self.standings = self._playable.of(self._matches.catch_up())
        self.moments = self._history.catch_up().moments
        steps = self._playable.steps
        if (state := (self._matches.length, self._run.newest_revision(), steps)) != self._fitted:
            self.revision, self._fitted = self._run.revision(), state
            standings = self.standings
            if not standings.results:
                if self._old_results is None:
                    self._old_results = results_of_old_logs(self._run.store)
                standings = replace(standings, results=self._old_results)
            self.ratings = RunRatings(self.revision.recipe, steps, standings)
        return self

    def to_json(self) -> Json:
        """Give `strength` and `trend`, as `status --json` has them. Either may be None."""
        found = trend(self.ratings, self.moments)
        return {"strength": self._strength(), "trend": found and found.to_json()}

    def _strength(self) -> Json | None:
        ratings, has_mix = self.ratings, self.revision.recipe.has_mix
        if not ratings.placings:
            return None
        network, simulations = max(ratings.placings), ratings.settings.simulations
        placing, ladder = ratings.placings[network], ratings.ladder
        who = f"Network {network}" + (f", on {board_name(ratings.board)}," if has_mix else "")
        search = f"{counted(simulations, 'simulation')} a move"
        method = f"That is from {counted(placing.games, 'game')} at {search}."
        if ratings.playing(placing):
            method = (
                f"That rating is for {USUAL_SIMULATIONS} simulations a move, as in play against "
                f"people. It is estimated from {counted(placing.games, 'game')} at {search}, in "
                f"which the network measured {written(ratings.on_ladder(placing))}."
            )
        marks = marks_of(ladder, simulations) if ladder else []
        return ratings.to_json(network) | {
            "simulations": simulations,
            "ladder": ratings.ladder_name,
            "board": ratings.board if has_mix else None,
            "playing_simulations": USUAL_SIMULATIONS,
            "marks": marks,
            "sentences": [headline(who, ratings.shown(placing), marks), method],
        }


def marks_of(ladder: Ladder, simulations: int) -> list[Json]:
    """Say where the players that people know stand. The first is the ladder's anchor."""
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


def chart_marks(elo: float, marks: list[Json]) -> list[Json]:
    """Choose the anchor, and the next player to aim for beyond both it and this Elo."""
    floor = max([elo, *(anchor["playing_elo"] for anchor in marks[:1])])
    above = [mark for mark in marks if mark["playing_elo"] > floor]
    return marks[:1] + sorted(above, key=lambda mark: mark["playing_elo"])[:1]


def written(placing: Placing) -> str:
    """After a clean sweep, only one end of the interval means anything."""
    if placing.bound:
        end = placing.elo + (-placing.error if placing.bound == "above" else placing.error)
        return f"{placing.bound} {end:,.0f}"
    return f"{placing.elo:,.0f} +/- {placing.error:,.0f}"


def headline(who: str, placing: Placing, marks: list[Json]) -> str:
    """Compare with the anchor. Elo among programs gives no rank, so only the anchor's is quoted."""
    if not marks:
        return f"{who} is {written(placing)} Elo."
    mark = marks[0]
    lead = placing.elo - mark["playing_elo"]
    rank = f", and often ranked {mark['rank']}" if mark["rank"] else ""
    figures = f"{written(placing)} Elo; {mark['name']} is {mark['playing_elo']:,}{rank}"
    relation = "stronger than" if lead > 0 else "weaker than"
    if placing.bound and ((lead > 0) != (placing.bound == "above") or abs(lead) < placing.error):
        return f"{who} is {figures}."
    if abs(lead) <= SAME_STRENGTH_ELO:
        relation = "about as strong as"
    elif abs(lead) < placing.error:
        relation = f"probably {relation}"
    return f"{who} is {relation} {mark['name']} ({figures})."
