"""Go's coordinates and results, as text. Action `row * size + column` has row 0 at the top."""

from sgfmill import common

from board.drawing import Diagram
from board.go.goban import Goban

Point = tuple[int, int]  # sgfmill's: the row from the bottom, and the column


def point_of(action: int, size: int) -> Point | None:
    row, column = divmod(action, size)
    return None if row == size else (size - 1 - row, column)


def vertex(action: int, size: int) -> str:
    """Write a move as GTP does: "C3" or "pass"."""
    return str(common.format_vertex(point_of(action, size)))


def action_at(text: str, size: int) -> int:
    """Read a GTP vertex. Raises ValueError if it is not on the board."""
    point = common.move_from_vertex(text, size)
    return size * size if point is None else int((size - 1 - point[0]) * size + point[1])


def score_text(lead: float) -> str:
    return result_text(lead, lead)


def result_text(outcome: float, score: float | None) -> str:
    """Write a result as SGF and GTP do. A `score` of None is a resignation."""
    if outcome == 0:
        return "0"
    return f"{'B' if outcome > 0 else 'W'}+{'R' if score is None else format(abs(score), 'g')}"


def diagram(goban: Goban) -> Diagram:
    size, stones = goban.size, goban.diagram()
    rows = [stones[row * size :][:size] for row in range(size)]
    return Diagram(rows, [str(size - row) for row in range(size)], common.column_letters[:size])
