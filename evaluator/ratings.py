"""Elo ratings: one Bradley-Terry fit over all of a run's matches, with network 0 at 0.

Champions are picked for having won, so the matches that promoted them hold more than their share
of luck, and a chain of them overstates the gain. The fit therefore leans on the matches that
champions play afterwards, and gives a promoting match less weight. Firth's correction keeps ratings
finite after a clean sweep, and a weak prior places a network that no match links to network 0.
The error is half the width of a 95% interval for the distance from network 0.
"""

import math
from collections.abc import Callable, Sequence
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from evaluator.chain import Chain
from infra.run.standings import Match, Standings
from infra.run.yardsticks import Tally
from players.ladder.placing import Placing, place
from players.matches.score import ELO_PER_LOGIT, INTERVAL_DEVIATIONS

PROMOTION_WEIGHT = 0.25  # with 1, benchmarks/checks/gate_accuracy.py finds the intervals too narrow
PRIOR_ELO = 500.0  # the standard deviation of a network's lead over its first opponent
VAGUE_ELO = 50_000.0  # in its place, for players that come in no order
NEWTON_STEPS = 100
LONGEST_STEP = 1.0  # in logits, between any two opponents
TOLERANCE = 1e-3
INFORMATIVE_ELO = 400.0  # a match across a wider gap is mostly a sweep, and says little


class Rating(NamedTuple):
    """A network's Elo, and half the width of its 95% interval."""

    network: int
    elo: float
    error: float


class Link(NamedTuple):
    """What the fit counts of a match."""

    network: int
    opponent: int
    points: float
    games: float


class Fit(NamedTuple):
    """The ratings of a run's networks, and what is known of the gaps between them."""

    ratings: list[Rating]
    solve: Callable[[np.ndarray], np.ndarray]  # multiplies by their covariance, in logits

    def gain(self, older: int, newer: int) -> tuple[float, float]:
        """Give one network's lead over another, and an error far less than either one's own."""
        networks, elos, _ = np.array(self.ratings).T
        signs = (networks == newer).astype(float) - (networks == older)
        deviation = math.sqrt(signs @ self.solve(signs))
        return float(signs @ elos), INTERVAL_DEVIATIONS * ELO_PER_LOGIT * deviation


def fit(matches: Sequence[Match]) -> list[Rating]:
    """Rate network 0 and each network that has played, oldest first."""
    return whole_fit(matches).ratings


def whole_fit(matches: Sequence[Match]) -> Fit:
    weighted = ((m, _weight(m)) for m in matches if m.games)
    return _fit([Link(m.network, m.opponent, w * m.points, w * m.games) for m, w in weighted])


def fit_players(results: Sequence[tuple[str, str, float, int]], anchor: str) -> dict[str, Rating]:
    """Rate any players from `anchor`. A result is two names, the first's points, and the games."""
    names = list(dict.fromkeys([anchor, *(name for each in results for name in each[:2])]))
    links = [Link(names.index(one), names.index(other), *score) for one, other, *score in results]
    return dict(zip(names, _fit(links, is_a_run=False).ratings, strict=True))


def _fit(played: Sequence[Link], is_a_run: bool = True) -> Fit:
    networks = sorted({0} | {n for link in played for n in (link.network, link.opponent)})
    if not played:
        return Fit([Rating(0, 0.0, 0.0)], np.zeros_like)
    index_of = {network: index for index, network in enumerate(networks)}
    # Each network is tied to one older one: its first opponent, or else the one just before it.
    ties = {index: index - 1 for index in range(1, len(networks))}
    ties |= {
        index_of[m.network]: index_of[m.opponent] for m in played[::-1] if m.opponent < m.network
    }

    first = np.array([index_of[match.network] for match in played] + list(ties))
    second = np.array([index_of[match.opponent] for match in played] + list(ties.values()))
    counted = [(link.games, link.points) for link in played]
    games, points = np.array(counted + [(0, 0)] * len(ties)).T
    stiffness = (games == 0) * (ELO_PER_LOGIT / (PRIOR_ELO if is_a_run else VAGUE_ELO)) ** 2

    count, strength = len(networks), np.zeros(len(networks))
    chain = Chain(count, first, second)
    for _ in range(NEWTON_STEPS):
        lead = strength[first] - strength[second]
        chance = (1 + np.tanh(lead / 2)) / 2
        information = games * chance * (1 - chance)
        variance, lead_variance, solve = chain.invert(information + stiffness)
        # Firth's correction: up to one drawn game is added to a match, by how much rests on it.
        draws = information * lead_variance
        pull = points + draws / 2 - (games + draws) * chance - stiffness * lead
        step = solve(np.bincount(first, pull, count) - np.bincount(second, pull, count))
        strength += step / max(1, np.abs(step[first] - step[second]).max() / LONGEST_STEP)
        if np.abs(step).max() < TOLERANCE:
            break
    deviation = np.sqrt(variance)
    elos, errors = ELO_PER_LOGIT * strength, INTERVAL_DEVIATIONS * ELO_PER_LOGIT * deviation
    return Fit(list(map(Rating, networks, elos.tolist(), errors.tolist())), solve)


def place_yardstick(tally: Tally, ratings: Sequence[Rating]) -> Placing | None:
    """Say where an outside player stands among a run's networks."""
    elo, scores = {rating.network: rating.elo for rating in ratings}, tally.scores.items()
    rows = [(elo[n], games - points, games) for n, (points, games) in scores if n in elo]
    return place(rows) if rows else None


def _weight(match: Match) -> float:
    return PROMOTION_WEIGHT if match.verdict == "promoted" else 1.0


def rating_opponent(standings: Standings, champion: int, spacing: int = 0) -> int | None:
    """Choose an older champion for this one to meet, unless it has met one since its gate.

    The older the better, as one match then checks several links of the chain. With a `spacing`,
    the gate must first have played so many games since the last such match, and the opponent is
    old enough to check every link that was passed over.
    """
    older = [network for network in standings.champions if network < champion]
    own = [match for match in standings.matches if match.network == champion]
    if not older or any(match.purpose == "rating" for match in own):
        return None
    since = takewhile(lambda match: match.purpose == "gate", reversed(standings.matches))
    if any(match.games for match in own) and sum(match.games for match in since) < spacing:
        return None
    elo = {rating.network: rating.elo for rating in fit(standings.matches)}
    rated = [network for network in older if network in elo]
    if champion not in elo or len(rated) == 1:  # the gate is off, or this is the first promotion
        return rated[-1]
    within_reach = (n for n in rated[:-1] if elo[champion] - elo[n] <= INFORMATIVE_ELO)
    checked = [0, *(match.network for match in standings.matches if match.purpose == "rating")]
    return min(next(within_reach, rated[-2]), checked[-1] if spacing else champion)
