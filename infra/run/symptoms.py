"""Signs that self-play has gone wrong, in any game, although every role is running.

A run that has collapsed still plays, trains and promotes, so nothing else would show it.
"""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

from infra.run.history import Moment

KINDS = "short_games", "one_sided", "refused_games"
STRETCH_GAMES = 200  # that are judged together
ONE_SIDED_SHARE = 0.93
SHRUNK_SHARE = 2 / 3  # of an earlier stretch's mean length
MEMORY_STEPS = 5000  # for which earlier stretches count. Games may well get shorter over a run.
REFUSED_SHARE = 0.05


def symptoms(
    moments: Sequence[Moment], learner: Mapping[str, Any], sides: Sequence[str]
) -> dict[str, str]:
    """Give a sentence for each of the `KINDS` that shows now. `learner` is its heartbeat."""
    found = {}
    if stretches := _stretches(moments):
        (start, end), *earlier = stretches
        games, length = end.games - start.games, _mean_length(start, end)
        longest = max((_mean_length(*each) for each in earlier), default=0)
        if length < SHRUNK_SHARE * longest:
            found["short_games"] = (
                f"Games have shrunk from {longest:.0f} moves to {length:.0f}, so self-play may be "
                "ending them too early."
            )
        first, _, second = (
            now - then for now, then in zip(end.outcomes, start.outcomes, strict=True)
        )
        for side, wins in zip(sides, (first, second), strict=True):
            if wins > ONE_SIDED_SHARE * games:
                found["one_sided"] = (
                    f"{side} has won {wins / games:.0%} of the last {games:,} games, so unless "
                    "the game is solved, self-play has collapsed."
                )
    if (share := learner.get("refused_share", 0)) > REFUSED_SHARE:
        found["refused_games"] = (
            f"The learner has refused {share:.0%} of recent games, and its log says why."
        )
    return found


def _stretches(moments: Sequence[Moment]) -> list[tuple[Moment, Moment]]:
    """Cut the recent history into stretches, each as its start and its end, the newest first."""
    cuts = list(moments[-1:])
    for moment in reversed([Moment(), *moments]):
        if cuts and cuts[-1].games - moment.games >= STRETCH_GAMES:
            if len(cuts) > 2 and cuts[-1].steps < cuts[0].steps - MEMORY_STEPS:
                break
            cuts.append(moment)
    return [(start, end) for end, start in pairwise(cuts)]


def _mean_length(start: Moment, end: Moment) -> float:
    return (end.positions - start.positions) / (end.games - start.games)
