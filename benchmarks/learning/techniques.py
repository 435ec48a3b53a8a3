"""What a technique of `go9` is worth in Elo: the recipe as it is, less the recipe without it.

    taskset -c 0 python -m benchmarks.learning.techniques FOLDER go9 growth --minutes 4 16 32

Each named variant trains from zero, and is placed on the ladder after each number of minutes.
FOLDER keeps the runs and their placings, so a later command can add variants, seeds or minutes.
"""

import argparse
import json
import math
from collections.abc import Sequence
from pathlib import Path

from benchmarks.learning.sprint import sprint
from evaluator.ratings import Placing
from kosumi.operations.compare import difference
from kosumi.operations.rate import place_network
from players.ladder.file import ladder_for

RECIPE = "go9"
GAMES, SIMULATIONS = 512, 8


VARIANTS = {
    RECIPE: [],
    "growth": ["network.blocks=3", "network.channels=24"],
    "tying": ["network.symmetric=false"],
    "ownership": ["network.ownership=false"],
    "counting": ["network.counting=false"],
    "gumbel": ['search.rule="puct"', "search.simulations=16"],
    "muon": ['learner.optimiser="adam"', "learner.learning_rate=0.003"],
}

Placings = dict[float, Placing]  # by minutes


def placings_in(path: Path) -> Placings:
    saved = json.loads(path.read_bytes()) if path.exists() else {}
    return {float(minutes): Placing(*placing) for minutes, placing in saved.items()}


def measure(folder: Path, name: str, seed: int, marks: Sequence[float]) -> None:
    """Train one run on, through the marks that it has yet to reach."""
    placings = placings_in(path := folder / f"{name}-{seed}.json")
    for minutes in sorted(marks):
        if (more := minutes - max(placings, default=0)) > 0:
            assignments = [f"learner.seed={seed}", *VARIANTS[name]]
            network = sprint(path.with_suffix(""), RECIPE, assignments, more)
            ladder = ladder_for(network.recipe.game, "bundled")
            assert ladder
            placings[minutes] = place_network(ladder, network, SIMULATIONS, GAMES)
            path.write_text(json.dumps(placings), encoding="utf-8")
            about = {"run": path.stem, "minutes": minutes, "steps": network.steps}
            print(json.dumps(about | placings[minutes].to_json()), flush=True)


def worth(recipe: Sequence[Placing], variant: Sequence[Placing]) -> tuple[float, float]:
    """Give the recipe's lead, and half of its 95% interval: of the games alone, for one seed."""
    if (seeds := min(len(recipe), len(variant))) > 1:
        return difference(variant[:seeds], recipe[:seeds])
    return recipe[0].elo - variant[0].elo, math.hypot(recipe[0].error, variant[0].error)


def report(folder: Path) -> list[str]:
    """Give a row for each variant, at each mark that it shares with the recipe."""
    runs = {name: [*map(placings_in, sorted(folder.glob(f"{name}-*.json")))] for name in VARIANTS}
    rows, recipe = [], runs.pop(RECIPE)
    for name, own in runs.items():
        for minutes in sorted(set().union(*own) & set().union(*recipe)):
            sides = [[run[minutes] for run in side if minutes in run] for side in (recipe, own)]
            lead, error = worth(*sides)
            seeds = min(map(len, sides))
            rows.append(f"| {name} | {minutes:g} | {seeds} | {lead:+.0f} ± {error:.0f} |")
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="+", choices=VARIANTS)
    parser.add_argument("--minutes", type=float, nargs="+", default=[4, 16, 32])
    parser.add_argument("--seeds", type=int, default=1)
    asked = parser.parse_args()
    asked.folder.mkdir(parents=True, exist_ok=True)
    for name in asked.names:
        for seed in range(1, asked.seeds + 1):
            measure(asked.folder, name, seed, asked.minutes)
    print("| technique | minutes | seeds | worth in Elo |", *report(asked.folder), sep="\n")


if __name__ == "__main__":
    main()
