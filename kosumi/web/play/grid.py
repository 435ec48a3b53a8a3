"""The share of `kosumi play`'s server for a game from outside, on a plain board."""

from typing import Any

from board.jitted_arena import JittedArena, Lane
from board.records.grid import frame
from board.records.writer import Frame, Header
from kosumi.web.play.questions import Question
from kosumi.web.play.table import Table


class GridTable(Table[Lane]):
    """Any `Game`, from its usual setup."""

    arena: JittedArena

    def about(self) -> dict[str, Any]:
        names = {"rules": self.arena.game.rules, "title": self.opponents.game.title}
        return names | self.writer.about("")

    def frame(self, board: Lane) -> Frame:
        return frame(self.arena, board)

    def position(self, board: Lane) -> dict[str, Any]:
        arena = self.arena
        ending = arena.ending(board, lambda _: frozenset())
        actions = [] if ending else arena.legal_actions(board)
        played = enumerate(board.actions, start=1)
        return {
            "legal": [{"action": each, "vertex": arena.named(board, each)} for each in actions],
            "result": ending.result if ending else None,
            "played": [f"{number}. {arena.named(board, each)}" for number, each in played],
        }

    def written(self, board: Lane, question: Question[Any]) -> bytes:
        header = Header("kosumi", question.players or ("", ""), question.result)
        return self.writer.written(board.setup, board.actions, header)
