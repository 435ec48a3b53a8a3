"""The gate's error rates and the Elo intervals' coverage, on players of known strength."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from evaluator import gate, schedule
from evaluator.strength import RunRatings
from infra.recipe.evaluator import EvaluatorSettings
from infra.recipe.recipe import Recipe
from infra.run.standings import Match, Standings
from players.matches.score import expected_score

CANDIDATES_IN_A_RUN = 30
LEADS = -35, 0, 70, 150
YOUNG = EvaluatorSettings(games=200, young_steps=50_000, rating_spacing=192)


class Games(NamedTuple):
    """How results are scattered. Whatever these are, the mean score is that of the Elo gap."""

    drawn: float = 0.0  # the share of games
    decided_by_opening: float = 0.0  # the share of pairs, which then tie


KINDS = {
    "independent games": Games(),
    "30% draws": Games(drawn=0.3),
    "half the pairs tie": Games(decided_by_opening=0.5),
}


def pair_scores(lead: float, kind: Games, rng: np.random.Generator) -> Iterator[float]:
    decisive = (1 - kind.drawn) * (1 - kind.decided_by_opening)
    chance = 0.5 + (expected_score(lead) - 0.5) / decisive
    while True:
        games = np.where(rng.random((64, 2)) < kind.drawn, 0.5, rng.random((64, 2)) < chance)
        yield from np.where(rng.random(64) < kind.decided_by_opening, 0.5, games.mean(1)).tolist()


def played_out(
    settings: EvaluatorSettings, match: Match, scores: Iterator[float], steps: float = math.inf
) -> Match:
    while (verdict := gate.verdict(settings, match, steps)) is None:
        match = match.with_pair(next(scores))
    return Match(match.network, match.opponent, match.purpose, 0, match.pairs, verdict)


def promotion_rate(
    settings: EvaluatorSettings, lead: float, kind: Games, trials: int, steps: float = math.inf
) -> tuple[float, float]:
    """Return the share of candidates promoted, and the mean length of their matches."""
    scores = pair_scores(lead, kind, np.random.default_rng(0))
    matches = [played_out(settings, Match(1, 0, "gate", 0), scores, steps) for _ in range(trials)]
    promoted = sum(match.verdict == "promoted" for match in matches)
    return promoted / trials, sum(match.games for match in matches) / trials


class Coverage(NamedTuple):
    of_all: float
    of_champion: float
    champion_bias: float  # the mean of its rating less its true strength
    champion_error: float


def coverage(
    settings: EvaluatorSettings, gain: float, spread: float, runs: int, steps: float = math.inf
) -> Coverage:
    """Simulate whole runs, where network n is `n * gain` strong, give or take `spread`."""
    rng = np.random.default_rng(0)
    recipe = replace(Recipe.read({}), evaluator=replace(settings, ladder="off"))
    covered, champions = [], []
    for _ in range(runs):
        true = [0.0, *rng.normal(gain * np.arange(1, CANDIDATES_IN_A_RUN + 1), spread)]
        standings = Standings()
        for candidate in range(1, len(true)):
            match: Match | None = Match(candidate, standings.champion, "gate", 0)
            while match:
                scores = pair_scores(true[match.network] - true[match.opponent], Games(), rng)
                standings.record(played_out(settings, match, scores, steps))
                older = schedule.next_opponent(RunRatings(recipe, 0, standings), False, False)
                match = (
                    Match(standings.champion, older, "rating", 0)
                    if isinstance(older, int)
                    else None
                )
        fit = RunRatings(recipe, 0, standings).fit
        for network in fit.networks[1:]:
            elo, error, *_ = fit.placing(network)
            covered.append(abs(elo - true[network]) <= error)
            if network == standings.champion:
                champions.append((covered[-1], elo - true[network], error))
    return Coverage(float(np.mean(covered)), *np.mean(champions, axis=0).tolist())


def main() -> None:
    gates = {
        "sequential, cap 400": (EvaluatorSettings(), math.inf),
        "sequential, cap 200": (EvaluatorSettings(games=200), math.inf),
        "young, cap 16": (YOUNG, 2000),
        "young, cap 80": (YOUNG, 20_000),
        "grown up, cap 200": (YOUNG, math.inf),
        "fixed, 55% of 400": (EvaluatorSettings(gate="fixed"), math.inf),
    }
    print("Share promoted (mean games), of 2,000 candidates with each lead in Elo")
    for name, (settings, steps) in gates.items():
        for label, kind in KINDS.items():
            rates = {lead: promotion_rate(settings, lead, kind, 2000, steps) for lead in LEADS}
            cells = [f"{lead:+}: {rate:.1%} ({games:.0f})" for lead, (rate, games) in rates.items()]
            print(f"{name:20} {label:19}", *cells, sep="  ", flush=True)
    print(f"\nCoverage of 95% intervals, in 300 runs of {CANDIDATES_IN_A_RUN} candidates")
    for name, (settings, steps) in gates.items():
        for gain, spread in ((100, 30), (30, 30), (5, 20), (0, 0)):
            found = coverage(settings, gain, spread, runs=300, steps=steps)
            print(
                f"{name:20} gain {gain:3} a candidate: all {found.of_all:.1%}, last champion "
                f"{found.of_champion:.1%} (bias {found.champion_bias:+.0f}, "
                f"error {found.champion_error:.0f})",
                flush=True,
            )


if __name__ == "__main__":
    main()
