"""What each technique of `go9` is worth in Elo: the recipe as it is, less the recipe without it.

    taskset -c 0 python -m benchmarks.learning.techniques FOLDER [NAME]... [--seeds 2]

This trains and rates whichever of the named variants FOLDER lacks, and prints the table of all that
it has. Once it holds the opponents, processes on other cores can share the names.
"""

import argparse
import json
import math
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import stats

from benchmarks.harness.duels import short_duel
from benchmarks.learning.curve import STANDARD_RATE, bare_rate, champion_after
from benchmarks.learning.sprint import sprint
from kosumi.recipes.reading import read_recipe
from nets.file import NetworkFile

RECIPE = "go9"
NO_GROWTH = "growth.stages=[]"
GAMES, SIMULATIONS = 200, 8


class Trial(NamedTuple):
    """Variants that are compared with one another. The first is the recipe as it is."""

    variants: dict[str, list[str]]
    minutes: float
    opponent_minutes: float  # of the run that supplies the opponent
    goes_on: bool  # from that run, or else starts from zero
    gated: bool = False  # a real `kosumi train`, and not a sprint


def stages(count: int, *without: str) -> list[str]:
    """Put the recipe's first stages in force at once, all but some of their settings."""
    merged: dict[str, float] = {}
    for stage in read_recipe(RECIPE)["growth"]["stages"][:count]:
        merged |= stage | {"step": 1}
    pairs = ", ".join(f"{key} = {value}" for key, value in merged.items() if key not in without)
    return [f"growth.stages=[{{{pairs}}}]", "learner.tied_steps=0"]


EARLY = {
    "go9": [],
    "ownership": ["network.ownership=false"],
    "counting": ["network.counting=false"],
    "score": ["network.score=false", "search.score_weight=0", "search.settled_value=0.9"],
    "symmetric": ["network.symmetric=false"],
    "planes": ['game.planes="agz"', "network.counting=false", NO_GROWTH],
    "gumbel": ['search.rule="puct"', "search.simulations=16"],
    "few-simulations": ["search.simulations=16", "search.considered_moves=8"],
    "value-scale": ["search.value_scale=0.1", "search.least_value_range=0"],
    "hurrying": ["search.settled_value=0", "actor.lanes=32", "learner.samples_per_position=1"],
    "late-passes": ["game.earliest_pass=0"],
    "spared-eyes": ["game.spare_eyes=false"],
    "muon": ['learner.optimiser="adam"', "learner.learning_rate=0.003"],
    "search-values": ["learner.search_value_share=0"],
    "window": ["learner.window_start=0"],
    "average": ["learner.average_steps=1"],
}
MIDDLE = {
    "deeper": stages(1),
    "more-simulations": stages(1, "simulations", "samples_per_position"),
    "true-values": stages(1, "score_in_search", "least_value_range", "settled_value"),
    "halving": [*stages(1), "learner.halving_steps=0"],
}
LATE = {
    "grown": stages(2),
    "larger-network": stages(2, "blocks", "channels"),
    "varied-komi": stages(2, "komi_spread"),
}
GATED = {
    "gated": [],
    "short-matches": ["evaluator.young_steps=0", "evaluator.rating_spacing=0"],
    "blank-start": ["learner.blank_start=false"],
}
TRIALS = {
    "early": Trial(EARLY, minutes=2, opponent_minutes=1.5, goes_on=False),
    "middle": Trial(MIDDLE, minutes=3, opponent_minutes=4, goes_on=True),
    "late": Trial(LATE, minutes=6, opponent_minutes=8, goes_on=True),
    "gate": Trial(GATED, minutes=4, opponent_minutes=1.5, goes_on=False, gated=True),
}


def opponent_of(folder: Path, trial: Trial) -> tuple[Path, NetworkFile]:
    run = folder / f"opponent-{trial.opponent_minutes:g}"
    if not (saved := run.with_name(f"{run.name}.safetensors")).exists():
        shutil.rmtree(run, ignore_errors=True)
        saved.write_bytes(sprint(run, RECIPE, [NO_GROWTH], trial.opponent_minutes).to_bytes())
    return run, NetworkFile.from_bytes(saved.read_bytes(), str(saved))


def gated_run(folder: Path, recipe: str, assignments: Sequence[str], minutes: float) -> NetworkFile:
    """Train with all three roles for so many standard minutes, and return the champion."""
    return champion_after(minutes * STANDARD_RATE / bare_rate(), folder, recipe, assignments)


def measure(folder: Path, trial: Trial, name: str, seed: int) -> None:
    if (result := folder / f"{name}.{seed}.json").exists():
        return
    (trunk, opponent), run = opponent_of(folder, trial), result.with_suffix("")
    shutil.rmtree(run, ignore_errors=True)
    if trial.goes_on:
        shutil.copytree(trunk, run)
    network = (gated_run if trial.gated else sprint)(
        run, RECIPE, trial.variants[name], trial.minutes
    )
    # Both sides search alike, so that only the networks differ.
    search = opponent.sections["search"] | {
        "score_weight": network.sections["search"]["score_weight"]
    }
    player = NetworkFile(network.weights, {**network.sections, "search": search}, network.steps)
    found = short_duel(player, opponent, GAMES, SIMULATIONS) | {"steps": network.steps}
    result.write_text(json.dumps(found), encoding="utf-8")
    print(run.name, json.dumps(found), flush=True)


def worths(elos: Sequence[Sequence[float]]) -> list[tuple[float, float]]:
    """Give the first group's lead over each other one, and half of its 95% interval.

    A few runs say little of their spread, so all the groups' are pooled.
    """
    freedom = sum(len(each) - 1 for each in elos)
    squares = sum(len(each) * float(np.var(each)) for each in elos)
    error = stats.t.ppf(0.975, freedom) * math.sqrt(squares / freedom) if freedom else math.inf
    first, *others = elos
    return [
        (float(np.mean(first) - np.mean(each)), error * math.sqrt(1 / len(first) + 1 / len(each)))
        for each in others
    ]


def report(folder: Path, trial: Trial) -> None:
    """Widen each interval by the error of the variant's matches, which is large for a sweep."""
    duels = {
        name: [json.loads(path.read_bytes()) for path in paths]
        for name in trial.variants
        if (paths := sorted(folder.glob(f"{name}.*.json")))
    }
    if next(iter(trial.variants)) not in duels:
        return
    found = worths([[duel["elo"] for duel in each] for each in duels.values()])
    for (name, each), (worth, error) in zip(list(duels.items())[1:], found, strict=True):
        of_matches = math.hypot(*(duel["error"] for duel in each)) / len(each)
        print(f"| {name} | {len(each)} | {worth:+.0f} ± {math.hypot(error, of_matches):.0f} |")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    trial_of = {name: trial for trial in TRIALS.values() for name in trial.variants}
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"of: {' '.join(trial_of)}")
    parser.add_argument("--seeds", type=int, default=2)
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(trial_of):
        parser.error(f"There is no variant {min(unknown)}.")
    arguments.folder.mkdir(parents=True, exist_ok=True)
    for name in arguments.names or trial_of:
        for seed in range(arguments.seeds):
            measure(arguments.folder, trial_of[name], name, seed)
    for trial in TRIALS.values():
        report(arguments.folder, trial)


if __name__ == "__main__":
    main()
