"""Where a run's Elo curve has gaps, which the terminal and the dashboard both leave open."""

from bisect import bisect
from collections.abc import Sequence

FEWEST_IN_A_GAP, GAP_SHARE = 5, 0.15  # of champions that were not measured, and of all of them


def stretches(measured: Sequence[int], champions: Sequence[int]) -> list[list[int]]:
    """Split the measured champions wherever so many were passed over that a line would mislead."""
    parts, longest = list[list[int]](), max(FEWEST_IN_A_GAP, GAP_SHARE * len(champions))
    for network in measured:
        if not parts or bisect(champions, network) - bisect(champions, parts[-1][-1]) > longest:
            parts.append([])
        parts[-1].append(network)
    return parts
