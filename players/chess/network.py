"""A network that looks at one game of chess, and that plays one."""

import math
import time

import chess
import jax

from board.chess.actions import action_of, move_of
from board.chess.game import Chess
from board.game import State
from nets.file import NetworkFile
from nets.resnet import Weights
from players.chess.player import ChessPlayer
from players.model import Model
from players.network import Searcher
from search.single.mcts import Line


class ChessAnalyst(Searcher):
    def __init__(self, network: NetworkFile, simulations: int, seed: int | None = None) -> None:
        engine = Model(network.sections)
        assert isinstance(engine.game, Chess)
        self.game, board = engine.game, chess.Board()
        board.push_san("Nf3")  # so that bringing moves over is compiled too
        super().__init__(engine, self.game.position_of(board), network, simulations, seed)

    def forget(self) -> None:
        self._board: chess.Board | None = None

    def look_at(self, board: chess.Board) -> list[int]:
        """Make this the root, with what is known of it. Return the legal actions there."""
        self.search.follow(self._moves_to(board))
        self._board = board.copy()
        self.search.begin(self._leaves.row_of(self.game.position_of(board)))
        return [action_of(move, board.turn) for move in board.legal_moves]

    def lines(self, board: chess.Board, simulations: int, seconds: float = math.inf) -> list[Line]:
        deadline = time.monotonic() + seconds
        for _ in self.rounds(self.look_at(board), simulations):
            if time.monotonic() >= deadline:
                break
        return self.search.lines()

    def _moves_to(self, board: chess.Board) -> list[int] | None:
        """Return the moves that lead here from the root, if it is an earlier turn of this game."""
        if (root := self._board) is None or root.root().fen() != board.root().fen():
            return None
        made = len(root.move_stack)
        if board.move_stack[:made] != root.move_stack:
            return None
        since = enumerate(board.move_stack[made:])
        return [action_of(move, root.turn == (turn % 2 == 0)) for turn, move in since]


def variation(line: Line, board: chess.Board) -> list[chess.Move]:
    board = board.copy(stack=False)
    for action in line.variation:
        board.push(move_of(action, board))
    return list(board.move_stack)


class NetworkPlayer(ChessPlayer):
    def __init__(self, name: str, network: NetworkFile, simulations: int, seed: int) -> None:
        self.name, self._simulations = name, simulations
        self._analyst = ChessAnalyst(network, simulations, seed)

    def begin(self) -> None:
        self._analyst.forget()

    def move(self, board: chess.Board) -> chess.Move:
        return move_of(self._analyst.lines(board, self._simulations)[0].action, board)


class GatePlayer(ChessPlayer):
    name = "the champion"

    def __init__(self, engine: Model) -> None:
        assert isinstance(engine.game, Chess)
        self.weights: Weights = {}
        self._game, self._best_move = engine.game, jax.jit(engine.best_move)

    def move(self, board: chess.Board) -> chess.Move:
        position = jax.tree.map(lambda leaf: leaf[..., None], self._game.position_of(board))
        return move_of(int(self._best_move(self.weights, State(position, None))[0]), board)
