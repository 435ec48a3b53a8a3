"""Whether a run has ended: at a limit that its recipe sets, or because its training has diverged.

At a limit the learner publishes a last candidate, so the answer follows from the newest revision
and the history. A learner that can publish nothing leaves a note on the revision instead. Either
way the answer is the same for every role and after any restart, and a new revision can undo it.
"""

from infra.errors import DamagedError, DivergedError, KosumiError, UserError
from infra.recipe.learner import LearnerSettings
from infra.run.history import Moment
from infra.run.layout import Run
from infra.run.revision import Revision
from infra.store.envelope import seal, unseal

DIVERGED = "Training diverged"  # how that ending begins


def ending(settings: LearnerSettings, now: Moment) -> str | None:
    """Name the limit that these totals have reached, if they have."""
    for key, limit, total in (
        ("end_hours", settings.end_hours, now.seconds / 3600),
        ("end_steps", settings.end_steps, now.steps),
        ("end_games", settings.end_games, now.games),
    ):
        if 0 < limit <= total:
            return f"learner.{key} = {limit:,.12g}"
    return None


def ending_of(run: Run, revision: Revision | None = None) -> str | None:
    """Say why the run has ended under its newest revision, or would have under this one."""
    revision = revision or run.revision()
    if note := run.store.read(name := run.ending_name(revision.number)):
        try:
            return unseal(note, name).decode()
        except DamagedError:  # the next learner comes to the same end
            pass
    if not revision.recipe.learner.has_an_end:
        return None
    moments = run.history().totals.moments
    return ending(revision.recipe.learner, moments[-1]) if moments else None


def note_ending(run: Run, revision: int, reason: str) -> None:
    run.store.create(run.ending_name(revision), seal(reason.encode()))


def announce_ending(run: Run, reason: str) -> None:
    """Have the learner's heartbeat say it, which is where the other roles look first."""
    last = {key: each for key, each in run.heartbeat("learner").items() if key != "time"}
    run.beat("learner", **last | {"stopped": True, "ended": reason})


def has_ended(reason: str) -> str:
    if reason.startswith(DIVERGED):
        return (
            f"{reason}, so the run has ended. The diverged weights were not published. "
            "Resume from the last checkpoint with a lower --set learner.learning_rate."
        )
    return f"The run has reached its end, {reason}. To go on, raise that limit with --set."


def refusal_to_train(reason: str) -> KosumiError:
    return (DivergedError if reason.startswith(DIVERGED) else UserError)(has_ended(reason))
