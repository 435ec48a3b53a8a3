"""How often the intervals of `strength` and `trend` hold the truth, in simulated runs.

The gate, the choice of rungs, the rule for stopping and the fits are the real ones.
"""

from typing import NamedTuple

import numpy as np

from benchmarks.checks.gate_accuracy import YOUNG, Games, pair_scores, played_out
from board.go.settings import GoSettings
from evaluator import ratings
from evaluator.ladder import ROUND_GAMES, is_settled
from evaluator.trend import trend
from infra.run.standings import Match, Standings
from players.ladder.file import Ladder, ladder_for
from players.ladder.placing import Placing, Row, place
from players.matches.score import expected_score

CANDIDATES, STEPS, FIRST_ELO = 45, 2000, 600
PLACED_EVERY = 4  # candidates


class Coverage(NamedTuple):
    """Shares of runs, and means in Elo."""

    strength: float
    bias: float
    error: float
    trend: float  # from the ladder
    trend_error: float
    own_trend: float  # from the run's matches alone
    own_trend_error: float


def placed(ladder: Ladder, elo: float, guess: float, rng: np.random.Generator) -> Placing:
    rows: list[Row] = []
    while not is_settled(ladder, rows):
        rung = ladder.next_rung(rows, guess)
        points = rng.binomial(ROUND_GAMES, expected_score(elo - rung.elo))
        rows.append((rung.elo, points, ROUND_GAMES))
    return place(rows)


def one_run(ladder: Ladder, true: list[float], rng: np.random.Generator) -> list[float]:
    standings, placings, guess = Standings(), dict[int, Placing](), true[0]
    for candidate in range(1, len(true)):
        match: Match | None = Match(candidate, standings.champion, "gate", 0)
        while match:
            scores = pair_scores(true[match.network] - true[match.opponent], Games(), rng)
            standings.record(played_out(YOUNG, match, scores, STEPS))
            older = ratings.rating_opponent(standings, standings.champion, YOUNG.rating_spacing)
            match = None if older is None else Match(standings.champion, older, "rating", 0)
        is_due = candidate % PLACED_EVERY == 0 or candidate == len(true) - 1
        if is_due and (champion := standings.champion) not in placings:
            placings[champion] = placed(ladder, true[champion], guess, rng)
            guess = placings[champion].elo
    elo, error, *_ = placings[standings.champion]
    found = [abs(miss := elo - true[standings.champion]) <= error, miss, error]
    for known in (placings, {}):
        recent = trend(standings, ratings.whole_fit(standings.matches), known)
        assert recent
        gain = true[recent.end] - true[recent.start] if recent.error else 0
        found += [abs(recent.gain - gain) <= recent.error, recent.error]
    return found


def coverage(gain: float, spread: float, runs: int) -> Coverage:
    """Network n is `n * gain` above the first, give or take `spread`."""
    rng, ladder = np.random.default_rng(0), ladder_for(GoSettings(size=9))
    assert ladder
    line = FIRST_ELO + gain * np.arange(CANDIDATES + 1)
    found = [one_run(ladder, rng.normal(line, spread).tolist(), rng) for _ in range(runs)]
    return Coverage(*np.mean(found, axis=0).tolist())


def main() -> None:
    for gain, spread in ((30, 30), (5, 20), (0, 0)):
        found = coverage(gain, spread, runs=500)
        print(f"gain {gain}:", {key: round(each, 3) for key, each in found._asdict().items()})


if __name__ == "__main__":
    main()
