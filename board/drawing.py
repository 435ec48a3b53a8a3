"""A board of stones on a grid, or of cells that hold text, for a terminal and as SVG."""

from collections.abc import Sequence
from html import escape
from typing import NamedTuple

PIXELS = 30  # between two points
CELL_PIXELS = 40
FILLS = {"X": "#17181c", "O": "#f8f7f3"}


class Diagram(NamedTuple):
    """A board from its top row down. X is player 0's, and O the other's."""

    rows: Sequence[str]
    row_names: Sequence[str]
    column_names: Sequence[str]

    def text(self) -> str:
        named = zip(self.row_names, self.rows, strict=True)
        lines = (f"{name:>2} {' '.join(row)}" for name, row in named)
        return "\n".join(["   " + " ".join(self.column_names), *lines])

    def svg(self) -> str:
        right, bottom = len(self.column_names) - 1, len(self.rows) - 1
        lines = [f"M0 {y}H{right}" for y in range(bottom + 1)]
        lines += [f"M{x} 0V{bottom}" for x in range(right + 1)]
        labels: list[tuple[float, float, str]] = []
        labels += [(x, bottom + 0.9, name) for x, name in enumerate(self.column_names)]
        labels += [(-0.8, y + 0.12, name) for y, name in enumerate(self.row_names)]
        box = f'x="-1.2" y="-0.7" width="{right + 1.9}" height="{bottom + 1.9}"'
        parts = [
            f'<rect {box} rx="0.2" fill="#dcb35c"/><path d="{"".join(lines)}" stroke="#543"/>',
            *(f'<text x="{x}" y="{y}">{name}</text>' for x, y, name in labels),
            *(
                f'<circle cx="{x}" cy="{y}" r="0.47" fill="{FILLS[stone]}" stroke="#543"/>'
                for y, row in enumerate(self.rows)
                for x, stone in enumerate(row)
                if stone in FILLS
            ),
        ]
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{PIXELS * (right + 2)}" '
            f'viewBox="-1.2 -0.7 {right + 1.9} {bottom + 1.9}" stroke-width="0.03" '
            f'font-family="sans-serif" font-size="0.36" text-anchor="middle">{"".join(parts)}</svg>'
        )


class TextDiagram(NamedTuple):
    """A board from its top row down, with a number or a short text in each cell."""

    rows: Sequence[Sequence[str]]
    row_names: Sequence[str]
    column_names: Sequence[str]

    def text(self) -> str:
        rows = [self.column_names, *self.rows]
        width = max(len(cell) for row in rows for cell in row)
        lines = (
            f"{name:>2} {' '.join(cell.rjust(width) for cell in row)}".rstrip()
            for name, row in zip(["", *self.row_names], rows, strict=True)
        )
        return "\n".join(lines)

    def svg(self) -> str:
        width, height = len(self.column_names), len(self.rows)
        lines = [f"M0 {y}H{width}" for y in range(height + 1)]
        lines += [f"M{x} 0V{height}" for x in range(width + 1)]
        labels = [(x + 0.5, height + 0.3, name) for x, name in enumerate(self.column_names)]
        labels += [(-0.3, y + 0.5, name) for y, name in enumerate(self.row_names)]
        box = f'x="-0.6" y="-0.3" width="{width + 0.9}" height="{height + 0.9}"'
        parts = [
            f'<rect {box} rx="0.2" fill="#dcb35c"/><path d="{"".join(lines)}" stroke="#543"/>',
            *(f'<text x="{x}" y="{y}" font-size="0.3">{name}</text>' for x, y, name in labels),
            *(
                f'<text x="{x + 0.5}" y="{y + 0.5}" font-size="{min(0.5, 1.4 / len(cell)):.2f}">'
                f"{escape(cell)}</text>"
                for y, row in enumerate(self.rows)
                for x, cell in enumerate(row)
                if cell
            ),
        ]
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{CELL_PIXELS * (width + 1)}" '
            f'viewBox="-0.6 -0.3 {width + 0.9} {height + 0.9}" stroke-width="0.03" '
            'font-family="sans-serif" text-anchor="middle" dominant-baseline="central">'
            f"{''.join(parts)}</svg>"
        )
