"""Whether a run has reached the end that its recipe sets.

The learner publishes a last candidate there. So the answer follows from the newest revision and the
history, it is the same for every role and after any restart, and a higher limit undoes it.
"""

from infra.run.history import Moment
from infra.run.layout import Run
from infra.run.sections import Sections

LIMITS = "end_hours", "end_steps", "end_games"


def ending(sections: Sections, now: Moment) -> str | None:
    """Name the limit that these totals have reached, if they have."""
    for key, total in zip(LIMITS, (now.seconds / 3600, now.steps, now.games), strict=True):
        if 0 < (limit := sections["learner"].get(key, 0)) <= total:
            return f"learner.{key} = {limit:,.12g}"
    return None


def ending_of(run: Run) -> str | None:
    sections = run.revision().sections
    if not any(map(sections["learner"].get, LIMITS)):
        return None
    moments = run.history().totals.moments
    return ending(sections, moments[-1]) if moments else None


def has_ended(limit: str) -> str:
    return f"The run has reached its end, {limit}. To go on, raise that with --set."
