"""An arena for a game that has only its jitted rules, as one from outside Kosumi does."""

from typing import Any, NamedTuple

import jax
import numpy as np

from board.arena import Arena, DeadStones, Ending
from board.drawing import Diagram, TextDiagram
from board.errors import IllegalMoveError
from board.game import Game, Position, State, column_name
from board.records.writer import Header, RecordWriter


class Lane(NamedTuple):
    """A board that is a batch of one game."""

    state: State
    setup: str
    actions: tuple[int, ...] = ()
    last_player: int | None = None


class JittedArena(Arena[Lane]):
    """Any `Game`, from its usual setup."""

    def __init__(self, game: Game) -> None:
        self.game, self._longest, self._cells = game, game.longest_game, jax.jit(game.cells)
        self._play, self._legal = jax.jit(game.play), jax.jit(game.legal)
        self._is_over, self._result = jax.jit(game.is_over), jax.jit(game.result)
        self._to_play = jax.jit(game.to_play)
        self.first = self.begun(game.new_setup())

    def setup(self, board: Lane) -> str:
        return board.setup

    def begun(self, setup: str) -> Lane:
        return Lane(self.game.start([setup]), setup)

    def named(self, board: Lane, action: int) -> str:
        return self.game.move_name(action)

    def move_names(self) -> list[str]:
        return [self.game.move_name(action) for action in range(self.game.shape.actions)]

    def texts(self, board: Lane) -> list[str] | None:
        """Give what each point shows, in a game that is not drawn as stones."""
        texts = self.game.cell_texts(self.position(self.game, board))
        return None if texts is None else [str(each) for each in texts]

    def stones(self, board: Lane) -> str:
        """Give a letter for each point, in the order of the actions."""
        return "".join(".XO"[cell] for cell in np.ravel(self._cells(board.state.position)))

    def drawn(self, board: Lane) -> str:
        return self.diagram(board).text()

    def svg(self, board: Lane) -> str:
        return self.diagram(board).svg()

    def diagram(self, board: Lane) -> Diagram | TextDiagram:
        (height, width, *_), texts = self.game.shape, self.texts(board)
        order, cells = (
            range(height)[:: -1 if self.game.rows_go_up else 1],
            texts or self.stones(board),
        )
        rows: list[Any] = [cells[row * width :][:width] for row in order]
        names = [str(row + 1) for row in order], list(map(column_name, range(width)))
        return TextDiagram(rows, *names) if texts else Diagram(rows, *names)

    def actions(self, board: Lane) -> list[int]:
        return list(board.actions)

    def to_play(self, board: Lane) -> int:
        return np.asarray(self._to_play(board.state.position)).item()

    def legal_actions(self, board: Lane) -> list[int]:
        return np.flatnonzero(self._legal(board.state)).tolist()

    def play(self, board: Lane, action: int) -> Lane:
        if action not in self.legal_actions(board):
            raise IllegalMoveError(f"action {action}, which is illegal")
        state = self._play(board.state, np.array([action], np.int32))
        return Lane(state, board.setup, (*board.actions, action), self.to_play(board))

    def ending(self, board: Lane, dead_stones: DeadStones) -> Ending | None:
        if not self._is_over(board.state.position)[0] and len(board.actions) < self._longest:
            return None
        outcome = float(self._result(board.state.position).outcome[0])
        return Ending((1 + outcome) / 2, RecordWriter().result(outcome, None))

    def written(self, board: Lane, ending: Ending, players: tuple[str, str]) -> bytes:
        header = Header("match", players, ending.result)
        return RecordWriter().written(board.setup, board.actions, header)

    def position(self, game: Game, board: Lane) -> Position:
        return jax.tree.map(lambda leaf: np.asarray(leaf)[..., 0], board.state.position)
