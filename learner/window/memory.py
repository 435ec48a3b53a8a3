"""How large the replay window is, and whether that fits in memory. This needs no JAX."""

import math

import numpy as np

from infra.errors import UserError
from infra.recipe.learner import LearnerSettings
from infra.recipe.recipe import Recipe
from infra.run.records import Ledger
from infra.service.limits import memory_limit

# KataGo's window: at first it takes 40% of new positions in, and ever less after that.
GROWTH_SLOPE, GROWTH_EXPONENT = 0.4, 0.75
WINDOW_SHARE = 0.75  # of the memory. The rest is for JAX, the networks and games in transit.
WAITED_SHARE, LONGEST_WAIT = 0.05, 200_000  # of a network's earlier positions, and in positions


def positions_to_wait_for(earlier: int) -> int:
    """Say how many a new run collects before it trains a network that has learnt from `earlier`.

    The network would memorise the run's first few games, and misjudge groups for long afterwards.
    """
    return min(int(WAITED_SHARE * earlier), LONGEST_WAIT)


def position_limit(settings: LearnerSettings, played: int) -> float:
    """Return how many positions the window may hold when this many have been played."""
    start = settings.window_start
    if start == 0:
        return math.inf
    growth = (max(played / start, 1) ** GROWTH_EXPONENT - 1) / GROWTH_EXPONENT
    return float(start * (1 + GROWTH_SLOPE * growth))


def expected_positions(settings: LearnerSettings, ledger: Ledger) -> int:
    """Return about how many of a run's positions its window holds."""
    share = min(1, settings.window_games / max(ledger.games, 1))
    return int(min(share * ledger.positions, position_limit(settings, ledger.positions)))


def window_budget() -> int:
    """Return the bytes that a window may take on this machine, or in this container."""
    return int(WINDOW_SHARE * memory_limit())


def check_window(recipe: Recipe, played: Ledger | None = None) -> None:
    """Refuse a window that cannot hold its part of these games or, by default, all that it may."""
    settings, budget = recipe.learner, window_budget()
    game_bytes, moves = max(_usual_game(recipe.at(step)) for step in recipe.stage_steps)
    games = expected_positions(settings, played) / moves if played else math.inf
    needed = game_bytes * min(games, settings.window_games)
    if needed > budget:
        raise UserError(
            f"The replay window needs about {needed / 1e9:,.1f} GB, at {game_bytes / moves:,.0f} "
            f"bytes a position, and may take {budget / 1e9:.1f} GB here. Give the learner more "
            f"memory, or --set learner.window_games={int(budget / game_bytes)} at most."
        )


def _usual_game(recipe: Recipe) -> tuple[float, float]:
    """Give the mean bytes and moves of the games of one stage.

    Most of a mix's games are on its small boards, where moves are both fewer and quicker.
    """
    boards = [recipe.on(board).game.sizes for board in recipe.mix]
    moves = np.array([board.usual_moves for board in boards])
    rates = np.array([*recipe.mix.values()]) / moves**2
    shares = rates / rates.sum()
    return shares @ (moves * [board.position_bytes for board in boards]), shares @ moves
