"""Turning chess's centipawns into a share of the points, and back. A centipawn counts as an Elo."""

from players.matches.score import elo_lead, expected_score

SURE = 0.999
LEVEL_DRAWS = 0.4


def win_rate_of(centipawns: int) -> float:
    return expected_score(centipawns)


def centipawns_of(win_rate: float) -> int:
    return elo_lead(min(max(win_rate, 1 - SURE), SURE)) or 0


def wins_draws_losses(win_rate: float) -> tuple[int, int, int]:
    """Guess at them, in thousandths. Draws are likeliest in a level game."""
    draws = 4 * LEVEL_DRAWS * win_rate * (1 - win_rate)
    wins, losses = (round(1000 * (share - draws / 2)) for share in (win_rate, 1 - win_rate))
    return wins, 1000 - wins - losses, losses
