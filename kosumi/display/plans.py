"""`kosumi train --dry-run`: the settings that each stage of a run would have."""

import json
from typing import Any

from infra.text import printable
from kosumi.recipes.assignments import Values, values_of
from kosumi.runs.planning import Plan


def plan_json(plan: Plan) -> dict[str, Any]:
    recipe = plan.revision.recipe
    return {
        "run": plan.run.location,
        "revision": plan.revision.number,
        "step": plan.steps,
        "changes": plan.changes,
        "notes": plan.notes,
        "stages": [{"step": step} | recipe.at(step).sections() for step in recipe.stage_steps],
    }


def plan_text(plan: Plan) -> str:
    """Give every setting of the first stage, and then what each later one changes."""
    recipe = plan.revision.recipe
    lines = [f"{plan.message} This is a dry run, so nothing is written."]
    before: Values = {}
    for step in recipe.stage_steps:
        values = values_of(recipe.at(step))
        del values["growth.stages"]
        changes = [
            printable(f"  {path} = {json.dumps(value, ensure_ascii=False)}")
            for path, value in values.items()
            if path not in before or value != before[path]
        ]
        lines += ["", f"From step {step:,}:", *(changes or ["  no change"])]
        before = values
    return "\n".join(lines)
