"""What limits a run: its actors, its learner or its evaluator, by how long each waits."""

import math
import time
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

ROLES = "actors", "learner", "evaluator"
MEMORY_SECONDS = 120
NOTABLE_SHARE = 0.1  # of a role's time, spent waiting
BEHIND_CANDIDATES, BEHIND_SHARE = 4, 0.25  # since the last verdict, and of all the steps


class RecentMeans:
    """Means over time, in which the past fades after about two minutes."""

    def __init__(self) -> None:
        self._sums, self._seconds = defaultdict[str, float](float), 0.0
        self._noted_at = time.monotonic()

    def note(self, seconds: float | None = None, **figures: float) -> None:
        """These figures have held for so many seconds: by default, since the last call."""
        before, self._noted_at = self._noted_at, time.monotonic()
        seconds = self._noted_at - before if seconds is None else seconds
        fading = math.exp(-seconds / MEMORY_SECONDS)
        self._seconds = fading * self._seconds + seconds
        for name in {*self._sums, *figures}:
            self._sums[name] = fading * self._sums[name] + seconds * figures.get(name, 0)

    @property
    def is_empty(self) -> bool:
        return not self._seconds

    def __getitem__(self, name: str) -> float:
        return self._sums.get(name, 0) / self._seconds if self._seconds else 0


def limiting_role(learner: Mapping[str, Any]) -> str | None:
    """Read the learner's heartbeat. Nothing is known until it has trained and loaded its window."""
    if not (waits := learner.get("waits")) or not learner["steps"]:
        return None
    is_far_ahead = (
        learner["unjudged_candidates"] >= BEHIND_CANDIDATES
        and learner["unjudged_steps"] >= BEHIND_SHARE * learner["steps"]
    )
    if is_far_ahead or waits["verdict"] >= max(NOTABLE_SHARE, waits["games"]):
        return "evaluator"
    return "actors" if waits["games"] >= NOTABLE_SHARE else "learner"


def limit_of(learner: Mapping[str, Any], evaluator: Mapping[str, Any]) -> dict[str, Any] | None:
    """Give `limit`, as `status --json` has it, from the two roles' heartbeats."""
    if not (role := limiting_role(learner)):
        return None
    waits = learner["waits"]
    has_spare_actors = waits["actors"] >= NOTABLE_SHARE
    sentences = {
        "actors": (
            f"The actors limit the run: the learner waits for games {waits['games']:.0%} of the "
            "time. Add actors, on this machine or on others."
        ),
        "learner": (
            "The learner limits the run: it seldom waits for games, so more actors would add "
            f"little. Give it a faster device{', or remove actors' if has_spare_actors else ''}."
        ),
        "evaluator": (
            "The evaluator limits the run: it is behind, so the actors play an old champion. Give "
            "it more CPU, raise evaluator.time_share, or lower evaluator.games."
        ),
    }
    shares = waits["actors"], waits["games"] + waits["verdict"], evaluator.get("waiting", 0)
    waiting = {each: round(share, 3) for each, share in zip(ROLES, shares, strict=True)}
    return {"role": role, "waiting": waiting, "sentence": sentences[role]}
