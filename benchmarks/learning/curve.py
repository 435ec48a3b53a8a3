"""Strength against minutes of training, on a clock that is the same for fast and slow machines.

    python -m benchmarks.learning.curve train runs/timed 2 5 15 60 [--recipe NAME] [--set K=V]...
    python -m benchmarks.learning.curve draw strength.svg "go9 on 9x9" 2=3/40 5=52/100 ...

`train` makes one real run from zero, and names its champion after each number of standard minutes:
those of cores that evaluate a bare 3x32 network 7,700 times a second. Play each of them against
GNU Go, and give `draw` the points and the games. It also says how long it waited for games, in
seconds on the clock, the most memory that the run's processes held together, and each role's
share of their CPU time.
"""

import argparse
import html
import json
import math
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.harness.pictures import svg
from benchmarks.harness.watch import Watch
from infra.run.layout import Run
from players.matches.score import wilson

STANDARD_RATE = 7700
RATE_PROGRAM = """
import os
if hasattr(os, "sched_setaffinity"):
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
from benchmarks.speed.batched_search import bare_network
network = bare_network(64)
print(max(done / seconds for done, seconds in map(network.run_for, [2] * 5)))
"""
WATCH_SECONDS = 0.5
LEFT, TOP, WIDTH, HEIGHT = 60, 40, 600, 240
COLOURS = "#2563c9", "#b4500f"

Scores = dict[float, tuple[int, int]]  # points and games, by minutes


def bare_rate() -> float:
    """Take the best of several timings on one core, so that a slow moment buys no extra time."""
    command, one_thread = [sys.executable, "-c", RATE_PROGRAM], os.environ | {"PJRT_NPROC": "1"}
    return float(subprocess.run(command, env=one_thread, capture_output=True, check=True).stdout)


def train(run: str, minutes: list[float], options: list[str]) -> None:
    """Start-up, compiling with an empty cache, and the gate are all on the clock."""
    scale = STANDARD_RATE / (rate := bare_rate())
    print(json.dumps({"bare_rate": round(rate), "clock_minutes": round(scale * max(minutes), 2)}))
    command = [sys.executable, "-m", "kosumi", "train", run, *options]
    with tempfile.TemporaryDirectory() as cache:
        started, cold = time.monotonic(), os.environ | {"XDG_CACHE_HOME": cache}
        with subprocess.Popen(command, env=cold, stdout=subprocess.DEVNULL) as process:
            try:
                watch = Watch(Run(run), process.pid)
                for due in sorted(minutes):
                    while (now := time.monotonic()) < (end := started + 60 * scale * due):
                        keep_running(process, min(end, now + WATCH_SECONDS))
                        watch.look()
                    player = f"{run}@{Run(run).standings().totals.champion}"
                    found = {"minutes": due, "player": player, **watch.to_json()}
                    print(json.dumps(found), flush=True)
            finally:
                process.terminate()


def keep_running(process: subprocess.Popen[bytes], deadline: float) -> None:
    try:
        sys.exit(f"Training ended early: status {process.wait(deadline - time.monotonic())}.")
    except subprocess.TimeoutExpired:
        return


def picture(curves: dict[str, Scores]) -> str:
    """Draw each share of the points with Wilson's 95% interval, on a logarithmic time axis."""
    times = sorted({minutes for scores in curves.values() for minutes in scores})
    first, last = times[0] / 1.2, times[-1] * 1.2

    def x(minutes: float) -> int:
        return round(LEFT + WIDTH * math.log(minutes / first) / math.log(last / first))

    def y(share: float) -> int:
        return round(TOP + HEIGHT * (1 - share))

    def label(across: int, down: int, text: str, anchor: str = "middle") -> str:
        return f'<text x="{across}" y="{down}" text-anchor="{anchor}">{text}</text>'

    parts = [label(LEFT, 22, "Games won against GNU Go, from zero", "start")]
    for share in (0, 0.25, 0.5, 0.75, 1):
        style = 'stroke="#1d1f24" stroke-dasharray="5 4"' if share == 0.5 else 'stroke="#e2e2de"'
        parts.append(f'<path d="M{LEFT} {y(share)}h{WIDTH}" {style}/>')
        parts.append(label(LEFT - 8, y(share) + 5, f"{share:.0%}", "end"))
    parts.append(label(LEFT + WIDTH // 2, y(0.5) - 7, "GNU Go"))
    parts.append(
        label(LEFT + WIDTH // 2, y(0) + 44, "standard minutes of training on two CPU cores")
    )
    parts += [label(x(minutes), y(0) + 22, f"{minutes:g}") for minutes in times]
    for number, (name, scores) in enumerate(curves.items()):
        colour, line = COLOURS[number % len(COLOURS)], []
        for minutes, (points, games) in sorted(scores.items()):
            low, high = wilson(share := points / games, games)
            line.append(f"{(across := x(minutes) - 6 * number)},{y(share)}")
            bar = f'stroke="{colour}" stroke-opacity=".4" stroke-width="4"'
            parts += [
                f'<path d="M{across} {y(low)}V{y(high)}" {bar}/>',
                f'<circle cx="{across}" cy="{y(share)}" r="5" fill="{colour}"/>',
            ]
        key = label(LEFT + 10, y(1) + 20 * (1 + number), html.escape(name), "start")
        parts.append(f'<polyline points="{" ".join(line)}" fill="none" stroke="{colour}"/>')
        parts.append(f'<g fill="{colour}">{key}</g>')
    return svg(LEFT + WIDTH + 20, TOP + HEIGHT + 56, parts)


def curves_in(words: list[str]) -> dict[str, Scores]:
    """A word with no = in it names the curve of the marks that follow."""
    curves, name = dict[str, Scores](), ""
    for word in words:
        if "=" in word:
            minutes, points, games = word.replace("=", "/").split("/")
            curves.setdefault(name, {})[float(minutes)] = int(points), int(games)
        else:
            name = word
    return curves


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["train", "draw"])
    parser.add_argument("path", metavar="RUN|PICTURE")
    parser.add_argument("marks", nargs="+", metavar="MINUTES[=POINTS/GAMES]")
    arguments, options = parser.parse_known_args()
    if arguments.action == "draw":
        Path(arguments.path).write_text(picture(curves_in(arguments.marks)), encoding="utf-8")
    elif Run(arguments.path).exists():
        parser.error(f"{arguments.path} has begun already. Name a new run.")
    else:
        train(arguments.path, list(map(float, arguments.marks)), options)


if __name__ == "__main__":
    main()
