"""Start a recipe many times as a newcomer does, with nothing compiled, and look for a collapse.

    python -m benchmarks.checks.starts --recipe go9 --starts 40 --steps 1500
    python -m benchmarks.checks.starts --recipe go9 --starts 5 --minutes 5 [--warm]

Each line gives a run's worst stretch of 300 steps, how far the learner got past the last verdict,
and the longest wait between two verdicts. With --minutes it also gives the Elo by steps.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np

from benchmarks.harness.cluster import ROOT
from evaluator.assessment import written
from infra.run.history import Moment
from infra.run.layout import Run
from kosumi.operations.rate import place_network
from kosumi.runs.status import read_status
from nets.file import NetworkFile
from players.ladder.file import ladder_for

STRETCH_STEPS = 300
ELO_STEPS, RATING_GAMES = (4000, 8000, 16_000), 256


def stretches(moments: Sequence[Moment]) -> Iterator[tuple[float, float]]:
    """From each candidate on, give the mean game and the share of the side that won more."""
    for place, first in enumerate(moments):
        later = (each for each in moments[place:] if each.steps >= first.steps + STRETCH_STEPS)
        if (last := next(later, None)) and (games := last.games - first.games):
            wins, _, losses = np.subtract(last.outcomes, first.outcomes)
            yield (last.positions - first.positions) / games, max(wins, losses) / games


def gate_delays(folder: Path, run: Run, moments: Sequence[Moment]) -> tuple[int, float]:
    """Give the most steps, and the most seconds, from one verdict's candidate to the next's."""
    steps = {moment.network: moment.steps for moment in moments}
    gates = [match for match in run.standings().totals.matches if match.purpose == "gate"]
    files = [folder / run.match_games_name(match.network, "gate") for match in gates]
    times = [file.stat().st_mtime for file in files]
    judged = [0, *(steps[match.network] for match in gates if match.network in steps)]
    return max(b - a for a, b in pairwise(judged)), max(
        (b - a for a, b in pairwise(times)), default=0
    )


def elos(run: Run) -> str:
    """Give the Elo that the run printed, and rate its champions at some steps with fresh games."""
    status, ladder = read_status(run), ladder_for(run.revision().recipe.game)
    assert ladder
    champions = [NetworkFile.of_run(run, number) for number in status["champions"]]
    told = [f"Elo {written(status['strength'])}"]
    for steps in (each for each in ELO_STEPS if each <= status["steps"]):
        champion = [each for each in champions if each.steps <= steps][-1]
        simulations = status["strength"]["simulations"]
        placing = place_network(ladder, champion, simulations, RATING_GAMES)
        told.append(f"{written(placing)} at step {steps}")
    return ", ".join(told)


def start(folder: Path, cache: Path, flags: Sequence[str]) -> Run:
    environment = os.environ | {"XDG_CACHE_HOME": str(cache), "PYTHONPATH": str(ROOT)}
    command = [sys.executable, "-P", "-m", "kosumi", "train", str(folder), "--dashboard=off"]
    subprocess.run([*command, *flags], env=environment, stdout=subprocess.DEVNULL, check=True)
    return Run.existing(str(folder))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--recipe", default="go9")
    parser.add_argument("--starts", type=int, default=5)
    parser.add_argument("--steps", type=int, default=1500, help="at which each run ends")
    parser.add_argument("--minutes", type=float, help="train for so long instead")
    parser.add_argument("--warm", action="store_true", help="compile in an extra run first")
    parser.add_argument("--keep", type=Path, help="a folder in which to leave the runs")
    given = parser.parse_args()
    end = f"--minutes={given.minutes}" if given.minutes else f"--set=end_steps={given.steps}"
    flags = [f"--recipe={given.recipe}", end]
    with tempfile.TemporaryDirectory() as scratch:
        if given.warm:
            start(Path(scratch, "first"), Path(scratch, "cache"), flags)
        for number in range(1, given.starts + 1):
            folder = Path(given.keep or scratch, f"{given.recipe}-{number}")
            run = start(folder, Path(scratch, "cache" if given.warm else f"cache-{number}"), flags)
            moments = [Moment(), *run.history().totals.moments]
            lengths, shares = zip(*stretches(moments), strict=True)
            steps, seconds = gate_delays(folder, run, moments)
            print(
                f"{number}: step {moments[-1].steps} in {moments[-1].seconds:.0f} s;",
                f"shortest games {min(lengths):.1f}; most won {max(shares):.1%};",
                f"verdicts at most {steps} steps and {seconds:.1f} s apart;",
                elos(run) if given.minutes else "",
                flush=True,
            )


if __name__ == "__main__":
    main()
