"""The Elo curve, drawn in a terminal."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

import plotille

COLUMNS, ROWS = 60, 12


def elo_curve(stretches: Sequence[Sequence[tuple[int, float]]], levels: Mapping[str, float]) -> str:
    """Join the champions' numbers and Elo within each stretch. Other players are dotted lines."""
    elos = [elo for points in stretches for _, elo in points] + list(levels.values())
    low, high, last = min(elos), max(*elos, min(elos) + 1), stretches[-1][-1][0]
    step = (high - low) / (ROWS - 1)  # each row is labelled with the Elo at its middle
    canvas = plotille.Canvas(
        COLUMNS,
        ROWS,
        xmin=0,
        xmax=last * (1 + 0.5 / COLUMNS),
        ymin=low - step / 2,
        ymax=high + step / 2,
    )
    for points in stretches:
        canvas.point(*points[0])
        for start, end in pairwise(points):
            canvas.line(*start, *end)
    for elo in levels.values():
        for column in range(0, COLUMNS, 2):
            canvas.point(last * column / COLUMNS, elo)
    rows = enumerate(canvas.plot().splitlines())
    lines = [f"{round(high - row * step):7} |{dots}" for row, dots in rows]
    axis = f"{'Elo':>7} +{'-' * COLUMNS}\n{'':9}0{'network':^{COLUMNS - 8}}{last:>7}"
    ranked = sorted(levels.items(), key=lambda level: -level[1])
    return "\n".join([*lines, axis, *(f"{round(elo):7} is {name}, dotted" for name, elo in ranked)])
