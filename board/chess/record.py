"""A game of chess that has been read from a file."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import chess

from board.chess.actions import actions_of
from board.chess.settings import RULES
from board.chess.setup import Setup
from board.chess.writer import to_pgn
from board.records.example import Example
from board.records.notes import Note


@dataclass(frozen=True)
class Record:
    """A game of chess as its file tells it."""

    end: chess.Board  # with the moves on its stack
    winner: str | None  # "white", "black" or "draw"
    result: str
    players: tuple[str, str]  # White, Black
    tags: Mapping[str, str]  # the others
    warning: str | None = None
    comments: Mapping[int, str] = field(default_factory=dict)  # after each number of moves

    @property
    def game(self) -> dict[str, Any]:
        return {"name": RULES}

    def described(self) -> dict[str, Any]:
        played = {"fen": self.end.root().fen(), "moves": len(self.end.move_stack)}
        told = {"winner": self.winner, "result": self.result}
        return played | told | {"white": self.players[0], "black": self.players[1]}

    def title(self) -> str:
        return RULES

    def example(self) -> Example:
        first, actions = self.end.root(), [action for _, action in self.moves()]
        outcome = {"white": 1, "draw": 0, "black": -1}.get(self.winner or "")
        return Example(RULES, Setup(fen=first.fen()).text(), int(not first.turn), actions, outcome)

    def assuming(self, rules: str | None) -> tuple["Record", str]:
        return self, "Standard chess."

    def boards(self) -> list[chess.Board]:
        boards = [self.end.root()]
        for move in self.end.move_stack:
            boards.append(boards[-1].copy())
            boards[-1].push(move)
        return boards

    def moves(self) -> list[tuple[int, int]]:
        turn = self.end.root().turn
        actions = enumerate(actions_of(self.end.move_stack, turn), start=int(not turn))
        return [(ply % 2, action) for ply, action in actions]

    def agreed_count(self) -> None:
        return None

    def written(self, notes: Mapping[int, Note]) -> bytes:
        white, black = (name or "?" for name in self.players)
        told = {"White": white, "Black": black, "Result": self.result if self.winner else "*"}
        return to_pgn(self.end, {**self.tags, **told}, notes, self.comments)
