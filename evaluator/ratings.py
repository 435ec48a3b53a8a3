"""Elo ratings: one Bradley-Terry fit of any games, in which some players' ratings are fixed.

Those are the rungs of a ladder or, where there is none, one player at Elo 0. Firth's correction
keeps ratings finite after a clean sweep. An *error* is half the width of a 95% interval.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from evaluator.chain import Chain
from infra.run.standings import Match
from players.matches.score import ELO_PER_LOGIT, INTERVAL_DEVIATIONS

PROMOTION_WEIGHT = 0.25  # with 1, benchmarks/checks/gate_accuracy.py finds the intervals too narrow
PRIOR_ELO = 500.0  # the standard deviation of a network's lead over its first opponent
VAGUE_ELO = 50_000.0  # in its place, for players that come in no order
NEWTON_STEPS = 100
LONGEST_STEP = 1.0  # in logits, between any two opponents
TOLERANCE = 1e-3
ERROR_PER_LOGIT = INTERVAL_DEVIATIONS * ELO_PER_LOGIT

Player = int | str
"""A run's network by its number, or anyone else by name."""
NOBODY = ""  # stands at Elo 0, and holds any player that nothing else does


class Link(NamedTuple):
    """What the fit counts of some games."""

    player: Player
    opponent: Player
    points: float
    games: float


class Placing(NamedTuple):
    """Where a player stands."""

    elo: float
    error: float
    bound: str | None = None  # "above" if it has won every game, and "below" if it has lost all
    games: int = 0

    @staticmethod
    def of(figures: Mapping[str, Any], prefix: str = "") -> "Placing":
        """Read `to_json`, or with a `prefix` other figures of the same games."""
        return Placing(figures[f"{prefix}elo"], figures[f"{prefix}error"], figures.get("bound"))

    def to_json(self) -> dict[str, object]:
        return self._asdict() | {"elo": round(self.elo, 1), "error": round(self.error, 1)}

    def after(self, points: float, games: int) -> "Placing":
        """Add what its own games say of the figure."""
        bounds: dict[float, str] = {0: "below", games: "above"}
        return self._replace(bound=bounds.get(points), games=games)

    def widened(self, error: float) -> "Placing":
        return self._replace(error=math.hypot(self.error, error))


def link_of(match: Match) -> Link:
    """Champions are picked for having won, so their promotions hold more than a share of luck."""
    weight = PROMOTION_WEIGHT if match.verdict == "promoted" else 1.0
    return Link(match.network, match.opponent, weight * match.points, weight * match.games)


class Fit:
    """The ratings of all who have played, and what is known of the gaps between them."""

    def __init__(self, links: Sequence[Link], fixed: Mapping[Player, float]) -> None:
        played = [link for link in links if link.games]
        free = {player for link in played for player in link[:2]} - {*fixed}
        self._fixed = fixed
        self.networks = sorted({0, *(each for each in free if isinstance(each, int))})
        # All the fixed players are node 0. Others come before the networks, which meet them often.
        order = [*sorted(free - {*self.networks}), *(n for n in self.networks if n not in fixed)]
        self._nodes = {player: node for node, player in enumerate(order, start=1)}
        self._solve_for(played, self._ties(played))

    def __contains__(self, player: Player) -> bool:
        return player in self._nodes or player in self._fixed

    def placing(self, player: Player) -> Placing:
        node = self._nodes.get(player, 0)
        elo = ELO_PER_LOGIT * float(self._strength[node]) + self._fixed.get(player, 0)
        return Placing(elo, ERROR_PER_LOGIT * math.sqrt(self._variance[node]))

    def weighted_sum(self, players: Sequence[Player], weights: Sequence[float]) -> Placing:
        """A gain is such a sum. Its error is far less than those of the ratings in it."""
        force = self._force(players, weights)
        elo = np.dot(weights, [self.placing(player).elo for player in players])
        return Placing(float(elo), ERROR_PER_LOGIT * math.sqrt(max(0, force @ self._solve(force))))

    def from_network_zero(self, players: Sequence[Player]) -> list[Placing]:
        covariance, zero = self._solve(self._force([0], [1])), self._nodes.get(0, 0)
        errors = ERROR_PER_LOGIT * np.sqrt(abs(self._variance + covariance[zero] - 2 * covariance))
        base = self.placing(0).elo
        return [
            Placing(self.placing(each).elo - base, float(errors[self._nodes.get(each, 0)]))
            for each in players
        ]

    def _force(self, players: Sequence[Player], weights: Sequence[float]) -> np.ndarray:
        nodes = [self._nodes.get(player, 0) for player in players]
        return np.bincount(nodes, weights, 1 + len(self._nodes))

    def _ties(self, played: Sequence[Link]) -> dict[Player, Player]:
        """A weak prior ties each network to its first opponent, or else to the one before it."""
        ties: dict[Player, Player] = dict.fromkeys(self._nodes, NOBODY)
        ties.update(zip(self.networks[1:], self.networks, strict=False))
        for player, opponent, _, _ in reversed(played):
            if isinstance(player, int) and isinstance(opponent, int) and opponent < player:
                ties[player] = opponent
        return ties

    def _solve_for(self, played: Sequence[Link], ties: Mapping[Player, Player]) -> None:
        """Take Newton's steps. Ratings are in logits here."""
        pairs = [*(link[:2] for link in played), *ties.items()]
        nodes = [[self._nodes.get(player, 0) for player in pair] for pair in pairs]
        known = [[self._fixed.get(player, 0) for player in pair] for pair in pairs]
        first, second = np.array(nodes, int).reshape(-1, 2).T
        known_lead = np.subtract(*np.reshape(known, (-1, 2)).T) / ELO_PER_LOGIT
        points, games = np.reshape([link[2:] for link in played] + [(0, 0)] * len(ties), (-1, 2)).T
        priors = [VAGUE_ELO if older == NOBODY else PRIOR_ELO for older in ties.values()]
        stiffness = (ELO_PER_LOGIT / np.array([math.inf] * len(played) + priors)) ** 2

        count = 1 + len(self._nodes)
        chain, strength = Chain(count, first, second), np.zeros(count)
        strength[1:] = np.mean([*self._fixed.values()]) / ELO_PER_LOGIT
        for _ in range(NEWTON_STEPS):
            lead = strength[first] - strength[second] + known_lead
            chance = (1 + np.tanh(lead / 2)) / 2
            information = games * chance * (1 - chance)
            self._variance, lead_variance, self._solve = chain.invert(information + stiffness)
            # Firth's correction: up to one drawn game is added to a match, by how much rests on it.
            draws = information * lead_variance
            pull = points + draws / 2 - (games + draws) * chance - stiffness * lead
            step = self._solve(np.bincount(first, pull, count) - np.bincount(second, pull, count))
            strength += step / np.abs((step[first] - step[second]) / LONGEST_STEP).max(initial=1)
            if np.abs(step).max() < TOLERANCE:
                break
        self._strength = strength
