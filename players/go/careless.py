"""Playing worse on purpose, for beginners: a network's policy, flattened and drawn from."""

import random
from typing import TYPE_CHECKING

from board.go.goban import Goban
from players.go.settled import is_settled
from players.player import RESIGN

if TYPE_CHECKING:
    from players.go.analyst import GoAnalyst


def careless(analyst: "GoAnalyst", goban: Goban, best: int, temperature: float) -> int:
    """Replace the move that has just been chosen. It still ends a game properly."""
    if not temperature or best in (RESIGN, goban.pass_action):
        return best
    if goban.passes or is_settled(goban, analyst.search.ownership):
        return best
    priors = analyst.search.root.priors
    points = [each for each in goban.legal_actions()[:-1] if priors[each]]
    return random.choices(points, priors[points] ** (1 / temperature))[0]
