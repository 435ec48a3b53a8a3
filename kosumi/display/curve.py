"""The Elo curve, drawn in a terminal."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

import plotille

COLUMNS, ROWS = 60, 12


def elo_curve(points: Sequence[tuple[int, float]], yardsticks: Mapping[str, float]) -> str:
    """Join each champion's number and Elo to the next's. Yardsticks are named beside their rows."""
    elos = [elo for _, elo in points] + list(yardsticks.values())
    low, high, last = min(elos), max(*elos, min(elos) + 1), points[-1][0]
    step = (high - low) / (ROWS - 1)  # each row is labelled with the Elo at its middle
    canvas = plotille.Canvas(
        COLUMNS,
        ROWS,
        xmin=0,
        xmax=last * (1 + 0.5 / COLUMNS),
        ymin=low - step / 2,
        ymax=high + step / 2,
    )
    for start, end in pairwise(points):
        canvas.line(*start, *end)
    names = [""] * ROWS
    for name, elo in yardsticks.items():
        names[round((high - elo) / step)] += f" {name}"
        for column in range(0, COLUMNS, 2):
            canvas.point(last * column / COLUMNS, elo)
    rows = enumerate(zip(canvas.plot().splitlines(), names, strict=True))
    lines = [f"{round(high - row * step):7} |{dots}{name}" for row, (dots, name) in rows]
    axis = f"{'Elo':>7} +{'-' * COLUMNS}\n{'':9}0{'network':^{COLUMNS - 8}}{last:>7}"
    return "\n".join([*lines, axis])
