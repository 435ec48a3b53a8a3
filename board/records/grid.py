"""Laying out a game from outside for a page, on a plain board."""

from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import TYPE_CHECKING, Any

from board.records.writer import Frame, RecordWriter

if TYPE_CHECKING:
    from board.jitted_arena import JittedArena, Lane


class GridWriter(RecordWriter):
    """A writer that replays a game with its own class. It asks for that only to draw."""

    def __init__(self, arena: Callable[[], "JittedArena"]) -> None:
        self._arena = arena

    def about(self, setup: str) -> dict[str, Any]:
        game, diagram = (arena := self._arena()).game, arena.diagram(arena.first)
        labels = {"rows": list(diagram.row_names), "columns": list(diagram.column_names)}
        return {
            "grid": labels | {"kinds": game.shape.actions_per_point, "goes_up": game.rows_go_up}
        }

    def frames(self, setup: str, actions: Sequence[int]) -> list[Frame]:
        arena = self._arena()
        return [
            frame(arena, each)
            for each in accumulate(actions, arena.play, initial=arena.begun(setup))
        ]


def frame(arena: "JittedArena", board: "Lane") -> Frame:
    last = None
    for action in board.actions[-1:]:
        last = {"player": board.last_player, "action": action, "vertex": arena.named(board, action)}
    cells = {"texts": texts} if (texts := arena.texts(board)) else {"stones": arena.stones(board)}
    return cells | {"to_play": arena.to_play(board), "last": last}
