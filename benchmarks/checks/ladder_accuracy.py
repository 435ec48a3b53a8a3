"""How often the intervals of `strength` and `trend` hold the truth, in simulated runs.

The gate, the choice of rungs, the rule for stopping and the fits are the real ones. The rungs'
ratings are taken to be true, so the ladder's own error is left out of the strength's interval.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from benchmarks.checks.gate_accuracy import YOUNG, Games, pair_scores, played_out
from evaluator.rater import ROUND_GAMES
from evaluator.schedule import next_opponent
from evaluator.strength import RunRatings
from evaluator.trend import trend
from infra.recipe.recipe import Recipe
from infra.run.results import Result, with_result
from infra.run.standings import Match, Standings
from players.ladder.file import Rung
from players.matches.score import expected_score

CANDIDATES, STEPS, FIRST_ELO = 45, 2000, 600
PLACED_EVERY = 4  # candidates


class Coverage(NamedTuple):
    """Shares of runs, and means in Elo."""

    strength: float
    bias: float
    error: float
    trend: float
    trend_error: float


def simulated(recipe: Recipe, true: list[float], rng: np.random.Generator) -> RunRatings:
    """Every few candidates the champion plays once to be rated, and the last plays on."""
    standings = Standings()

    def play(match: Match) -> None:
        scores = pair_scores(true[match.network] - true[match.opponent], Games(), rng)
        standings.record(played_out(YOUNG, match, scores, STEPS))

    def rate() -> bool:
        ratings, champion = RunRatings(recipe, 0, standings), standings.champion
        opponent = next_opponent(ratings, is_trained=False, is_last=True)
        if isinstance(opponent, Rung):
            points = rng.binomial(ROUND_GAMES, expected_score(true[champion] - opponent.elo))
            result = Result(
                champion, opponent.name, points, ROUND_GAMES, ladder=ratings.ladder_name
            )
            standings.results = with_result(standings.results, result)
        elif opponent is not None:
            play(Match(champion, opponent, "rating", 0))
        return opponent is not None

    for candidate in range(1, len(true)):
        play(Match(candidate, standings.champion, "gate", 0))
        if candidate % PLACED_EVERY == 0:
            rate()
    while rate():
        pass
    return RunRatings(recipe, 0, standings)


def one_run(recipe: Recipe, true: list[float], rng: np.random.Generator) -> list[float]:
    ratings = simulated(recipe, true, rng)
    champions, placing = (
        ratings.standings.champions,
        ratings.fit.placing(ratings.standings.champion),
    )
    miss = placing.elo - true[champions[-1]] + (0 if ratings.placings else true[0])
    halfway = max(each for each in champions if each <= CANDIDATES / 2)
    first, last = true[halfway], true[champions[-1]]
    gain, error, *_ = trend(ratings, moments=[]) or (0, 0)
    return [
        abs(miss) <= placing.error,
        miss,
        placing.error,
        abs(gain - last + first) <= error,
        error,
    ]


def coverage(gain: float, spread: float, runs: int, ladder: str = "bundled") -> Coverage:
    """Network n is `n * gain` above the first, give or take `spread`."""
    rng = np.random.default_rng(0)
    recipe = replace(Recipe.read({}), evaluator=replace(YOUNG, simulations=2, ladder=ladder))
    line = FIRST_ELO + gain * np.arange(CANDIDATES + 1)
    found = [one_run(recipe, rng.normal(line, spread).tolist(), rng) for _ in range(runs)]
    return Coverage(*np.mean(found, axis=0).tolist())


def main() -> None:
    for ladder in ("bundled", "off"):
        for gain, spread in ((30, 30), (5, 20), (0, 0)):
            found = coverage(gain, spread, runs=300, ladder=ladder)._asdict()
            print(ladder, f"gain {gain}:", {key: round(each, 3) for key, each in found.items()})


if __name__ == "__main__":
    main()
