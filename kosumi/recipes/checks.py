"""Finding the settings of a recipe that do not go together, and comparing two recipes."""

import json
from collections.abc import Iterator
from typing import Any

from board.registry import BUNDLED, FIXED_SETTINGS, entry_for
from evaluator.gate import fewest_games_to_promote
from infra.errors import UserError
from infra.recipe.evaluator import EvaluatorSettings
from infra.recipe.recipe import Recipe
from kosumi.recipes.assignments import values_of

MOST_TREE_EDGES = 2**31  # of 16 bytes each


def check(recipe: Recipe, inherited: Recipe | None = None) -> None:
    """Raise UserError for the first fault.

    A fault that the `inherited` recipe has too is let by: a later check must not end a stored run.
    """
    known = faults(inherited) if inherited else {}
    for fault, where in faults(recipe).items():
        if fault not in known:
            raise UserError(where + fault)


def faults(recipe: Recipe) -> dict[str, str]:
    """Find the settings that do not go together, each with the stage from which they do not."""
    found: dict[str, str] = {}
    for step in recipe.stage_steps:
        where = f"In growth.stages, from step {step}: " if step else ""
        try:
            staged = Recipe.read(recipe.at(step).sections())  # which checks the stage's values
        except (UserError, ValueError) as error:
            raise UserError(f"{where}{error}") from None
        for fault in _faults(staged):
            found.setdefault(fault, where)
    return found


def gate_fault(settings: EvaluatorSettings) -> str | None:
    """Say so if no score could promote a candidate that is past `young_steps`."""
    if settings.games >= (fewest := fewest_games_to_promote(settings)):
        return None
    when = f" after step {settings.young_steps:,}" if settings.young_steps else ""
    return (
        f"A sequential gate of {settings.games} games can never promote{when}, even on a clean "
        f"sweep. Raise evaluator.games to {fewest} or more, or set evaluator.gate=fixed."
    )


def _faults(recipe: Recipe) -> Iterator[str]:
    network, search, learner = recipe.network, recipe.search, recipe.learner
    evaluator = recipe.evaluator
    if fault := network.fault():
        yield f"{fault}."
    yield from _growth_faults(recipe)
    if search.score_weight and not network.score:
        yield "search.score_weight must be 0 for a network without network.score."
    if network.score and learner.score_in_search > search.score_weight:
        yield (
            "learner.score_in_search is above search.score_weight, so the value targets would be "
            "wrong. Lower it, as with --set learner.score_in_search=0."
        )
    yield from _game_faults(recipe)
    boards = [recipe.on(board).game.sizes for board in recipe.mix]
    if evaluator.opening_moves >= min(boards[0].move_limit, boards[0].usual_moves):
        yield "evaluator.opening_moves leaves no game to play. Lower it."
    if not evaluator.young_steps and (fault := gate_fault(evaluator)):
        yield fault
    if 0 < learner.window_start < boards[-1].move_limit:
        yield "learner.window_start is less than one game. Raise it, or set it to 0."
    names = [each.name for each in evaluator.yardsticks]
    if len(set(names)) < len(names):
        yield "Two of evaluator.yardsticks have the same name. Rename one."
    for keys, nodes in (
        ("actor.lanes times search.simulations", recipe.actor.lanes * search.simulations),
        ("evaluator.lanes times evaluator.simulations", evaluator.lanes * evaluator.simulations),
    ):
        if 2 * nodes * recipe.game.sizes.most_moves > MOST_TREE_EDGES:
            yield f"{keys} makes trees of over 32 GB. Lower one."


def _growth_faults(recipe: Recipe) -> Iterator[str]:
    network = recipe.network
    for stage in recipe.growth.stages:
        names_a_size = stage.blocks or stage.channels or stage.group_pooling
        if names_a_size and not network.is_one_residual_tower:
            yield "Only one residual tower can grow. Add --set 'growth.stages=[]'."
        grows = stage.blocks > network.blocks or stage.channels > network.channels
        grows |= stage.group_pooling and not network.group_pooling
        if grows and network.is_tied and stage.step < recipe.learner.tied_steps:
            yield (
                f"The network would grow at step {stage.step} while its weights are tied, which "
                f"growing undoes. Set learner.tied_steps={stage.step} or less, or grow later."
            )


def _game_faults(recipe: Recipe) -> Iterator[str]:
    entry = entry_for(recipe.game.name)
    in_use = {path for path, value in values_of(recipe).items() if value}
    in_use.add(f"network.kind={recipe.network.kind}")
    if recipe.growth.steps_that_name("mix"):
        in_use.add("game.mix")
    for other in BUNDLED.values():
        for setting in other.own_settings:
            if other is not entry and setting in in_use:
                yield f"{setting} is only for {other.title}. Leave it out."
    yield from entry.faults(recipe.game, in_use)
    if entry.mix(recipe.game) and not recipe.network.fits_any_board:
        yield "game.mix needs a network for any board: residual or plain, with global_pooling."


def differences(old: Recipe, new: Recipe) -> dict[str, str]:
    """Describe each setting that differs, by its path."""
    before, after = values_of(old), values_of(new)
    paths = list(after) if old.game.name == new.game.name else ["game.name"]
    return {
        path: f"{path} {_change(path, before[path], after[path])}"
        for path in paths
        if after[path] != before[path]
    }


def _change(path: str, old: Any, new: Any) -> str:
    if path != "growth.stages":
        return f"from {json.dumps(old)} to {json.dumps(new)}"
    steps = {each["step"] for each in [*old, *new] if (each in old) != (each in new)}
    return " and ".join(f"at step {step:,}" for step in sorted(steps)) or "in their order"


def fixed_differences(old: Recipe, new: Recipe) -> list[str]:
    fixed = [f"game.{key}" for key in FIXED_SETTINGS]
    changes = differences(old, new).items()
    return [text for path, text in changes if path in fixed or path.startswith("network.")]
