"""Go's coordinates, and its records. Action `row * size + column` has row 0 at the top."""

from collections.abc import Iterable, Mapping, Sequence

from sgfmill import common, sgf

from board.go.goban import Goban
from board.go.setup import Setup

Point = tuple[int, int]  # sgfmill's: the row from the bottom, and the column


def _point(action: int, size: int) -> Point | None:
    row, column = divmod(action, size)
    return None if row == size else (size - 1 - row, column)


def vertex(action: int, size: int) -> str:
    """Write a move as GTP does: "C3" or "pass"."""
    return str(common.format_vertex(_point(action, size)))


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


def to_sgf(size: int, setup: Setup, actions: Sequence[int], properties: Mapping[str, str]) -> bytes:
    """Write a game, with further properties of its root node such as RE, PB and PW."""
    return _written(size, setup, enumerate(actions, start=setup.to_play), properties)


def goban_to_sgf(goban: Goban, properties: Mapping[str, str]) -> bytes:
    setup = Setup.of(goban.line()[0], 1)
    if len(setup.black) > 1 and not setup.white:
        properties = {"HA": len(setup.black), **properties}  # type: ignore[dict-item]
    return _written(goban.size, setup, goban.moves(), properties)


def drawn(goban: Goban) -> str:
    size, diagram = goban.size, goban.diagram()
    rows = [f"{size - row:2} {' '.join(diagram[row * size :][:size])}" for row in range(size)]
    return "\n".join(["   " + " ".join(common.column_letters[:size]), *rows])


def _written(
    size: int, setup: Setup, moves: Iterable[tuple[int, int]], properties: Mapping[str, str]
) -> bytes:
    record = sgf.Sgf_game(size)
    root = record.get_root()
    for name, value in {"KM": setup.komi, "RU": "Chinese", **properties}.items():
        root.set(name, value)
    root.set_setup_stones(*([_point(a, size) for a in side] for side in (setup.black, setup.white)))
    if setup.to_play:
        root.set("PL", "w")
    for turn, action in moves:
        record.extend_main_sequence().set_move("bw"[turn % 2], _point(action, size))
    return bytes(record.serialise())
