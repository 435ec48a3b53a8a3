"""Turning chess's centipawns into a share of the points, and back. A centipawn counts as an Elo."""

from players.matches.score import elo_lead, expected_score

SURE = 0.999


def win_rate_of(centipawns: int) -> float:
    return expected_score(centipawns)


def centipawns_of(win_rate: float) -> int:
    return elo_lead(min(max(win_rate, 1 - SURE), SURE)) or 0
