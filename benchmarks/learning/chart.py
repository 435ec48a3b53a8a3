"""The README's chart: the Elo of a run's champions against its minutes on the clock.

    python -m benchmarks.learning.chart strength.svg "Two cores of a Zen 5" \
        "go9 on 9x9" 9 1=runs/go9@58 2=runs/go9@105 "go on 19x19" 19 8=minute-8.safetensors ...

Each curve has a name, a board size, and champions by their minutes. They are rated on that board's
ladder as the evaluator rates them, and the chart shows the figure that `status` would lead with.
"""

import argparse
import html
import json
import math
from pathlib import Path

from benchmarks.harness.pictures import svg
from board.go.settings import GoSettings
from evaluator.ratings import Placing
from kosumi.operations.rate import place_network
from players.ladder.file import ladder_for
from players.names import network_named

SIMULATIONS, GAMES = 2, 96
LEFT, TOP, WIDTH, HEIGHT = 60, 40, 600, 260
GRID_ELO, GNU_GO = 500, 1800
COLOURS = "#2563c9", "#b4500f"

Curve = dict[float, Placing]  # by minutes


def rated(player: str, size: int) -> Placing:
    ladder = ladder_for(GoSettings(size=size))
    assert ladder, f"No ladder is bundled for size {size}."
    placing = place_network(ladder, network_named(player), SIMULATIONS, GAMES)
    elo, error = ladder.when_playing(placing.elo, SIMULATIONS)
    return placing._replace(elo=elo).widened(error)


def curves_in(words: list[str]) -> dict[str, Curve]:
    curves, name, size = dict[str, Curve](), "", 0
    for word in words:
        if word.isdigit():
            size = int(word)
        elif "=" in word:
            minutes, _, player = word.partition("=")
            placing = curves.setdefault(name, {})[float(minutes)] = rated(player, size)
            print(json.dumps({"curve": name, "minutes": minutes} | placing.to_json()), flush=True)
        else:
            name = word
    return curves


def label(across: int, down: int, text: str, anchor: str = "middle") -> str:
    return f'<text x="{across}" y="{down}" text-anchor="{anchor}">{html.escape(text)}</text>'


def picture(curves: dict[str, Curve], machine: str) -> str:
    """Draw each Elo with its 95% interval, on a logarithmic time axis."""
    times = sorted({minutes for curve in curves.values() for minutes in curve})
    first, last = times[0] / 1.2, times[-1] * 1.2
    placings = [placing for curve in curves.values() for placing in curve.values()]
    lowest = GRID_ELO * math.floor(min(p.elo - p.error for p in placings) / GRID_ELO)
    highest = GRID_ELO * math.ceil(max(p.elo + p.error for p in placings) / GRID_ELO)

    def x(minutes: float) -> int:
        return round(LEFT + WIDTH * math.log(minutes / first) / math.log(last / first))

    def y(elo: float) -> int:
        return round(TOP + HEIGHT * (highest - elo) / (highest - lowest))

    parts = [label(LEFT, 22, "Estimated Elo at 400 simulations a move, from zero", "start")]
    for level in range(lowest, highest + 1, GRID_ELO):
        parts.append(f'<path d="M{LEFT} {y(level)}h{WIDTH}" stroke="#e2e2de"/>')
        parts.append(label(LEFT - 8, y(level) + 5, f"{level:,}", "end"))
    parts += [
        f'<path d="M{LEFT} {y(GNU_GO)}h{WIDTH}" stroke="#1d1f24" stroke-dasharray="5 4"/>',
        label(LEFT + WIDTH, y(GNU_GO) + 17, "GNU Go", "end"),
        label(LEFT + WIDTH // 2, y(lowest) + 44, f"minutes of training on {machine}"),
        *(label(x(minutes), y(lowest) + 22, f"{minutes:g}") for minutes in times),
    ]
    for number, (name, curve) in enumerate(curves.items()):
        colour, line = COLOURS[number % len(COLOURS)], []
        for minutes, (elo, error, *_) in sorted(curve.items()):
            line.append(f"{x(minutes)},{y(elo)}")
            bar = f'stroke="{colour}" stroke-opacity=".4" stroke-width="4"'
            parts += [
                f'<path d="M{x(minutes)} {y(elo - error)}V{y(elo + error)}" {bar}/>',
                f'<circle cx="{x(minutes)}" cy="{y(elo)}" r="5" fill="{colour}"/>',
            ]
        key = label(LEFT + 10, TOP + 20 * (1 + number), name, "start")
        parts.append(f'<polyline points="{" ".join(line)}" fill="none" stroke="{colour}"/>')
        parts.append(f'<g fill="{colour}">{key}</g>')
    return svg(LEFT + WIDTH + 20, TOP + HEIGHT + 56, parts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("picture", type=Path)
    parser.add_argument("machine")
    parser.add_argument("curves", nargs="+", metavar="NAME SIZE MINUTES=PLAYER")
    asked = parser.parse_args()
    asked.picture.write_text(picture(curves_in(asked.curves), asked.machine), encoding="utf-8")


if __name__ == "__main__":
    main()
