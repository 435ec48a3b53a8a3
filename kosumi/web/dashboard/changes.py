"""Where a run's settings changed, by a revision or a stage, for the dashboard's charts to mark."""

from collections.abc import Sequence
from functools import cache
from itertools import pairwise
from typing import Any

from infra.run.history import Moment
from infra.run.layout import Run
from infra.text import counted
from kosumi.recipes.checks import differences

MOST_CHANGES = 40  # the newest are kept

Change = dict[str, Any]
"""A `label`, a `note` of what it did, and its place on each axis."""


class Changes:
    """The changes in one run. It reads each revision once."""

    def __init__(self, run: Run) -> None:
        self._recipe = cache(lambda number: run.revision(number).recipe)

    def between(self, moments: Sequence[Moment]) -> list[Change]:
        """A stage begins at a candidate, and a revision after the last one that did not have it."""
        changes: list[Change] = []
        pairs = [(a, b) for a, b in pairwise(moments) if a.revision is not None and _differ(a, b)]
        for before, after in pairs[-MOST_CHANGES:]:
            if after.revision != before.revision:
                found = differences(self._recipe(before.revision), self._recipe(after.revision))
                note = ", ".join(found.values())
                changes.append(_change(f"revision {after.revision}", note, before))
            if after.stage != before.stage:
                size = f"{after.blocks}x{after.channels} network, " if after.blocks else ""
                note = size + counted(after.simulations or 0, "simulation")
                changes.append(_change(f"stage {after.stage}", note, after))
        return changes


def _differ(before: Moment, after: Moment) -> bool:
    is_known = after.revision is not None
    return is_known and (before.revision, before.stage) != (after.revision, after.stage)


def _change(label: str, note: str, moment: Moment) -> Change:
    axes = "network", "seconds", "games", "steps"
    return {"label": label, "note": note} | {axis: getattr(moment, axis) for axis in axes}
