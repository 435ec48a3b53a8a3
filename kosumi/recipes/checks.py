"""Filling a recipe's defaults in, finding its faults, and comparing two."""

import json
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from board.registry import FIXED_SETTINGS, entry_for
from evaluator.gate import fewest_games_to_promote
from evaluator.settings import EvaluatorSettings
from infra.errors import UserError
from infra.run.sections import Sections, game_kind, read_game, read_section, suggestion
from kosumi.recipes.reading import SECTIONS, Recipe
from nets.boards import mix_of
from nets.settings import NetworkSettings
from nets.stages import at_step

MOST_TREE_EDGES = 2**31  # of 16 bytes each


def filled(recipe: Sections, is_new: bool = False) -> Recipe:
    """Give every setting of this version a value. Unless it `is_new`, pass over any other."""
    for name in recipe if is_new else ():
        if name not in SECTIONS:
            raise UserError(f"A recipe has no section {name}. {suggestion(name, SECTIONS)}")
    kinds: dict[str, type] = SECTIONS | {"game": game_kind(recipe)}
    full = {name: asdict(read_section(recipe, name, kind, is_new)) for name, kind in kinds.items()}
    return json.loads(json.dumps(full))


def completed(recipe: Sections, inherited: Sections | None = None) -> Recipe:
    """Check everything, and fill in the defaults, so that a run never depends on them again.

    A fault that the `inherited` recipe has too is let by: a later check must not end a stored run.
    """
    full = filled(recipe, is_new=True)
    known = faults(filled(inherited)) if inherited else {}
    for fault, where in faults(full).items():
        if fault not in known:
            raise UserError(where + fault)
    return full


def faults(full: Recipe) -> dict[str, str]:
    """Find the settings that do not go together, each with the stage from which they do not."""
    found = dict.fromkeys(_faults(full), "")
    for stage in full["growth"]["stages"]:
        where = f"In growth.stages, from step {stage['step']}: "
        if stage["mix"] and "mix" not in full["game"]:
            raise UserError(f"{where}only Go has a mix of boards.")
        try:
            found = dict.fromkeys(_faults(filled(at_step(full, stage["step"]))), where) | found
        except UserError as error:
            raise UserError(f"{where}{error}") from None
    return dict(sorted(found.items(), key=lambda each: bool(each[1])))


def gate_fault(full: Recipe) -> str | None:
    """Say so if no score could promote a candidate that is past `young_steps`."""
    settings = read_section(full, "evaluator", EvaluatorSettings)
    if settings.games >= (fewest := fewest_games_to_promote(settings)):
        return None
    when = f" after step {settings.young_steps:,}" if settings.young_steps else ""
    return (
        f"A sequential gate of {settings.games} games can never promote{when}, even on a clean "
        f"sweep. Raise evaluator.games to {fewest} or more, or set evaluator.gate=fixed."
    )


def _faults(full: Recipe) -> Iterator[str]:
    game, network = read_game(full).sizes, NetworkSettings(**full["network"])
    learner, evaluator = full["learner"], full["evaluator"]
    if fault := network.fault():
        yield f"{fault}."
    for stage in full["growth"]["stages"]:
        if (stage["blocks"] or stage["channels"]) and not network.is_one_residual_tower:
            yield "Only one residual tower can grow. Add --set 'growth.stages=[]'."
        grows = stage["blocks"] > network.blocks or stage["channels"] > network.channels
        if grows and network.is_tied and stage["step"] < learner["tied_steps"]:
            yield (
                f"The network would grow at step {stage['step']} while its weights are tied, which "
                f"growing undoes. Set learner.tied_steps={stage['step']} or less, or grow later."
            )
    if full["search"]["score_weight"] and not network.score:
        yield "search.score_weight must be 0 for a network without network.score."
    yield from entry_for(full["game"]["name"]).faults(full)
    boards = [read_game(board.sections).sizes for board in mix_of(full).values()]
    if full["game"].get("mix") and not network.fits_any_board:
        yield "game.mix needs a network for any board: residual or plain, with global_pooling."
    if evaluator["opening_moves"] >= min(boards[0].move_limit, boards[0].usual_moves):
        yield "evaluator.opening_moves leaves no game to play. Lower it."
    if not evaluator["young_steps"] and (fault := gate_fault(full)):
        yield fault
    if 0 < learner["window_start"] < boards[-1].move_limit:
        yield "learner.window_start is less than one game. Raise it, or set it to 0."
    names = [each["name"] for each in evaluator["yardsticks"]]
    if len(set(names)) < len(names):
        yield "Two of evaluator.yardsticks have the same name. Rename one."
    for role, section in (("actor", "search"), ("evaluator", "evaluator")):
        edges = 2 * full[role]["lanes"] * full[section]["simulations"] * game.most_moves
        if edges > MOST_TREE_EDGES:
            yield f"{role}.lanes times {section}.simulations makes trees of over 32 GB. Lower one."


def differences(old: Sections, new: Sections) -> dict[str, str]:
    """Describe each setting that differs between two completed recipes."""
    if (game := new["game"]["name"]) != old["game"]["name"]:
        new = {"game": {"name": game}}
    return {
        f"{name}.{key}": f"{name}.{key} {_change(key, old[name][key], value)}"
        for name, section in new.items()
        for key, value in section.items()
        if value != old[name][key]
    }


def _change(key: str, old: Any, new: Any) -> str:
    if key != "stages":
        return f"from {json.dumps(old)} to {json.dumps(new)}"
    steps = {each["step"] for each in [*old, *new] if (each in old) != (each in new)}
    return " and ".join(f"at step {step:,}" for step in sorted(steps)) or "in their order"


def fixed_differences(old: Sections, new: Sections) -> list[str]:
    fixed = [f"game.{key}" for key in FIXED_SETTINGS]
    changes = differences(old, new).items()
    return [text for path, text in changes if path in fixed or path.startswith("network.")]
