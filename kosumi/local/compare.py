"""`kosumi compare`: train two recipes several times each, and rate what comes of them.

Each run is a real `kosumi train` with an empty compilation cache. It is stopped by the CPU time of
its processes, which other work on the machine changes far less than it does the time on the clock.
"""

import json
import math
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import psutil
from scipy import stats

from board.registry import FIXED_SETTINGS
from evaluator.strength import written
from infra.errors import UserError
from infra.run.layout import Run
from infra.run.sections import read_game
from infra.text import printable, write_file
from kosumi.local.rate import climb_at_once
from kosumi.runs import planning
from nets.file import NetworkFile, champion_of
from players.ladder.file import Ladder, Rung, ladder_for
from players.ladder.placing import Placing
from players.matches.score import INTERVAL_DEVIATIONS

WATCH_SECONDS = 0.5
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
    variants: Sequence[Variant], terms: Terms, folder: Path, allowed: Sequence[str], as_json: bool
) -> None:
    """The two take turns, so that a drift in the machine's speed falls on both."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UserError(f"{folder} is a file, or is not empty. Give --to a new folder.")
    plans = [planning.plan(str(folder / "first-1"), *each) for each in variants]
    one, other = (plan.revision.sections for plan in plans)
    for key in set(FIXED_SETTINGS) - {"planes"}:
        if one["game"].get(key) != other["game"].get(key):
            raise UserError(f"The two recipes play different games: game.{key} differs.")
    ladder, placings = ladder_for(read_game(one), terms.ladder), (list[Placing](), list[Placing]())
    for seed in range(1, terms.seeds + 1):
        for side, variant, own in zip(SIDES, variants, placings, strict=True):
            _say(f"Training {(location := folder / f'{side}-{seed}')}: {variant}", as_json)
            seeded = variant._replace(assignments=[f"learner.seed={seed}", *variant.assignments])
            train_for(terms.cpu_minutes, location, seeded, allowed)
            champion = champion_of(run := Run(str(location)))
            ladder = ladder or _ladder_of_one(run, champion, terms.simulations)
            file = NetworkFile.of_run(run, champion)
            *_, (_, placing) = climb_at_once(ladder, file, terms.simulations, terms.games)
            _say(f"Its champion, network {champion}, is {written(placing.facts())}.", as_json)
            own.append(placing)
    assert ladder
    found = _facts(variants, placings) | terms._asdict() | {"ladder": ladder.name}
    write_file(folder / "comparison.json", json.dumps(found).encode())
    print(json.dumps(found) if as_json else f"\n{_summary(found)}")


def train_for(cpu_minutes: float, run: Path, variant: Variant, allowed: Sequence[str]) -> None:
    options = [f"--recipe={variant.recipe}", "--dashboard=off"]
    options += [f"--set={each}" for each in variant.assignments]
    options += [f"--allow={each}" for each in allowed]
    command = [sys.executable, "-P", "-m", "kosumi", "train", *options, "--", str(run)]
    with tempfile.TemporaryDirectory() as cache:
        cold = os.environ | {"JAX_COMPILATION_CACHE_DIR": cache}
        with subprocess.Popen(command, env=cold, stdout=subprocess.DEVNULL) as process:
            try:
                while process.poll() is None and _cpu_seconds(process.pid) < 60 * cpu_minutes:
                    time.sleep(WATCH_SECONDS)
                if process.poll() is not None:
                    raise UserError(f"The training of {run} ended early, so nothing is compared.")
            finally:
                process.terminate()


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


def _cpu_seconds(pid: int) -> float:
    """Count a process, its children, and those of them that have ended."""
    seconds = 0.0
    with suppress(psutil.NoSuchProcess):
        for process in (parent := psutil.Process(pid), *parent.children()):
            seconds += sum(process.cpu_times()[:4])
    return seconds


def _ladder_of_one(run: Run, champion: int, simulations: int) -> Ladder:
    """With no ladder for the game, the first run's champion is the one rung, at Elo 0."""
    sections, rungs = run.revision().sections, [Rung(run.network_name(champion), simulations)]
    opening_moves, folder = sections["evaluator"]["opening_moves"], Path(run.location)
    return Ladder(
        f"{run.location}@{champion}", sections["game"], opening_moves, rungs, folder=folder
    )


def _facts(variants: Sequence[Variant], placings: Sequence[Sequence[Placing]]) -> dict[str, Any]:
    lead, error = difference(*placings)
    sides = {
        side: variant._asdict() | {"runs": [each.facts() for each in own]}
        for side, variant, own in zip(SIDES, variants, placings, strict=True)
    }
    return {"difference": round(lead, 1), "error": round(error, 1)} | sides


def _summary(found: dict[str, Any]) -> str:
    lines = [f"Elo against {printable(found['ladder'])}, at {found['simulations']} simulations:"]
    for side in SIDES:
        variant, runs = (
            Variant(found[side]["recipe"], found[side]["assignments"]),
            found[side]["runs"],
        )
        lines.append(f"{side:7} {variant}: {'; '.join(map(written, runs))}")
    lead, error = found["difference"], found["error"]
    verdict = "stronger" if lead > error else "weaker" if lead < -error else "not shown to differ"
    lines.append(f"The second is {verdict}: {lead:+,.0f} +/- {error:,.0f} Elo, at 95%.")
    if any(run["bound"] for side in SIDES for run in found[side]["runs"]):
        lines.append("A champion won or lost every game, so the true difference may be far larger.")
    return "\n".join(lines)


def _say(news: str, as_json: bool) -> None:
    print(news, file=sys.stderr if as_json else sys.stdout, flush=True)
