"""From records to a player, in AlphaGo's four stages of 2016. Each leaves a file."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from board.machine.files import write_file
from infra.errors import UserError
from infra.run.layout import Run
from kosumi.operations import imitate
from kosumi.recipes.assignments import changed
from kosumi.recipes.composing import load_recipe
from nets.file import NetworkFile
from players.names import network_named

SHARES = {"supervised": 0.35, "rollouts": 0.05, "reinforced": 0.25, "value": 0.35}  # of the time
MOST_PASSES = 12  # over the records
ROLLOUT_SHARE = 0.5
PATTERN_SETTINGS = {"learning_rate": 0.03, "weight_decay": 0.0, "batch_size": 512}


def alphago(
    folder: Path,
    files: Sequence[Path],
    recipe: str,
    assignments: Sequence[str],
    minutes: float,
    say: imitate.Say,
    on_imitated: Callable[[dict[str, Any]], None],
) -> Path:
    """Return the player's file. A stage whose file is there already is not done again."""
    loaded = load_recipe(recipe, assignments)
    if loaded.game.name != "go" or loaded.network.towers != 1 or loaded.network.kind == "patterns":
        raise UserError("AlphaGo needs a recipe of Go with one tower, such as alphago9.")
    if folder.exists() and (not folder.is_dir() or Run(str(folder)).exists()):
        raise UserError(f"{folder} is a file or a run. Name a folder for the stages.")

    def stage(name: str, make: Callable[[float], NetworkFile]) -> NetworkFile:
        if (path := folder / f"{name}.safetensors").exists():
            say(f"\n{name.capitalize()}: done already, in {path}.")
        else:
            say(f"\n{name.capitalize()}, for about {minutes * SHARES[name]:.3g} minutes.")
            write_file(path, make(60 * minutes * SHARES[name]).to_bytes(), durable=True)
        return network_named(str(path))

    def imitated(name: str, seconds: float, *changes: str) -> NetworkFile:
        plan = imitate.plan_for(str(folder / name), files, recipe, [*assignments, *changes])
        learnt = imitate.imitate(plan, files, seconds / 60, MOST_PASSES, say)
        on_imitated(learnt)
        if learnt["was_stopped"]:
            raise KeyboardInterrupt
        return network_named(plan.run.location)

    supervised = stage("supervised", lambda seconds: imitated("supervised", seconds))
    patterns = ["game.planes=rich", "network.kind=patterns", "network.first_kernel=3"]
    patterns += [f"learner.{key}={value}" for key, value in PATTERN_SETTINGS.items()]
    rollouts = stage("rollouts", lambda seconds: imitated("rollouts", seconds, *patterns))

    from learner.supervised.alphago import learn_value, reinforce

    reinforced = stage("reinforced", lambda seconds: reinforce(supervised, seconds, say))
    value = stage("value", lambda seconds: learn_value(supervised, reinforced, seconds, say))
    path = folder / "alphago.safetensors"
    write_file(path, assembled(supervised, value, rollouts).to_bytes(), durable=True)
    return path


def assembled(
    prior: NetworkFile, value: NetworkFile, rollouts: NetworkFile, share: float = ROLLOUT_SHARE
) -> NetworkFile:
    """Make one network of two towers, whose search gives this share of a value to playouts."""
    if (prior.recipe.game, prior.recipe.network) != (value.recipe.game, value.recipe.network):
        raise UserError("The value network has another recipe. Delete its file to train it again.")
    changes = "network.towers=2", "network.rollouts=true", f"search.rollout_share={share}"
    weights = {
        group: {"policy": members, "value": value.weights[group]}
        for group, members in prior.weights.items()
    }
    weights["params"] |= rollouts.weights["params"]
    return NetworkFile(weights, changed(prior.recipe, changes), steps=0)
