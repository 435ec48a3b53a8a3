"""Training two recipes several times each, and rating what comes of them.

Each run is a whole local cluster with an empty compilation cache. It is stopped by the CPU time of
its processes, which other work on the machine changes far less than it does the time on the clock.
"""

import json
import math
import tempfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import psutil
from scipy import stats

from board.machine.files import write_file
from board.registry import is_same_game
from evaluator.assessment import written
from evaluator.ratings import Placing
from infra.errors import UserError
from infra.run.layout import Run
from infra.text import printable
from kosumi.operations.rate import place_network
from kosumi.operations.train import LocalCluster, Watcher
from kosumi.runs import planning
from nets.file import NetworkFile, champion_of
from players.ladder.file import Ladder, Rung, ladder_for
from players.matches.score import INTERVAL_DEVIATIONS

SIDES = "first", "second"


class Variant(NamedTuple):
    """A recipe, and changes to it."""

    recipe: str
    assignments: Sequence[str]

    def __str__(self) -> str:
        return printable(" ".join([self.recipe, *self.assignments]))


class Terms(NamedTuple):
    """What all the runs of a comparison share."""

    cpu_minutes: float
    seeds: int
    simulations: int
    games: int
    ladder: str


def compare(
    variants: Sequence[Variant],
    terms: Terms,
    folder: Path,
    allowed: Sequence[str],
    say: Callable[[str], None],
) -> dict[str, Any]:
    """Give what `compare --json` prints. The two take turns, in case the machine's speed drifts."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UserError(f"{folder} is a file, or is not empty. Give --to a new folder.")
    plans = [planning.plan(str(folder / "first-1"), *each) for each in variants]
    one, other = (plan.revision.recipe.game for plan in plans)
    if not is_same_game(one, other):
        raise UserError(f"The two recipes play different games: {one.title}, and {other.title}.")
    for side, plan in zip(SIDES, plans, strict=True):
        for note in plan.notes:
            say(printable(f"In the {side} recipe: {note}"))
    ladder, placings = ladder_for(one, terms.ladder), (list[Placing](), list[Placing]())
    for seed in range(1, terms.seeds + 1):
        for side, variant, own in zip(SIDES, variants, placings, strict=True):
            location = folder / f"{side}-{seed}"
            say(f"Training {location}: {variant}")
            seeded = variant._replace(assignments=[f"learner.seed={seed}", *variant.assignments])
            train_for(terms.cpu_minutes, location, seeded, allowed)
            champion = champion_of(run := Run(str(location)))
            ladder = ladder or _ladder_of_one(run, champion, terms.simulations)
            file = NetworkFile.of_run(run, champion)
            own.append(place_network(ladder, file, terms.simulations, terms.games))
            say(f"Its champion, network {champion}, is {written(own[-1])}.")
    assert ladder
    found = _figures(variants, placings) | terms._asdict() | {"ladder": ladder.name}
    write_file(folder / "comparison.json", json.dumps(found).encode())
    return found


def train_for(cpu_minutes: float, run: Path, variant: Variant, allowed: Sequence[str]) -> None:
    limit = _cpu_seconds() + 60 * cpu_minutes
    with tempfile.TemporaryDirectory() as cache:
        plan = planning.plan(str(run), *variant)
        cluster = LocalCluster(plan, None, allowed, {"JAX_COMPILATION_CACHE_DIR": cache})
        with cluster.begun():
            trained = cluster.train(Watcher(), None, must_stop=lambda: _cpu_seconds() >= limit)
    if trained.ending:
        raise UserError(f"The training of {run} ended early, so nothing is compared.")


def difference(first: Sequence[Placing], second: Sequence[Placing]) -> tuple[float, float]:
    """Give the second's lead, and half of Welch's 95% interval.

    The spread among runs includes the luck of their games, so it is never taken for less than that.
    """
    means, variances, freedom = [], [], len(first) - 1
    for placings in (first, second):
        elos, errors = np.array([each[:2] for each in placings]).T
        luck = np.mean((errors / INTERVAL_DEVIATIONS) ** 2)
        means.append(elos.mean())
        variances.append(max(elos.var(ddof=1), luck) / len(elos))
    welch = freedom * sum(variances) ** 2 / sum(each**2 for each in variances)
    return float(means[1] - means[0]), float(stats.t.ppf(0.975, welch)) * math.sqrt(sum(variances))


def _cpu_seconds() -> float:
    """Count this process, its children, and those of them that have ended."""
    seconds = 0.0
    with suppress(psutil.NoSuchProcess):
        for process in (parent := psutil.Process(), *parent.children()):
            seconds += sum(process.cpu_times()[:4])
    return seconds


def _ladder_of_one(run: Run, champion: int, simulations: int) -> Ladder:
    """With no ladder for the game, the first run's champion is the one rung, at Elo 0."""
    recipe, rungs = run.revision().recipe, [Rung(run.network_name(champion), simulations)]
    name, opening_moves = f"{run.location}@{champion}", recipe.evaluator.opening_moves
    return Ladder(name, asdict(recipe.game), opening_moves, rungs, folder=Path(run.location))


def _figures(variants: Sequence[Variant], placings: Sequence[Sequence[Placing]]) -> dict[str, Any]:
    lead, error = difference(*placings)
    sides = {
        side: variant._asdict() | {"runs": [each.to_json() for each in own]}
        for side, variant, own in zip(SIDES, variants, placings, strict=True)
    }
    return {"difference": round(lead, 1), "error": round(error, 1)} | sides
