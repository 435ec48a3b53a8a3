"""One game of chess between any two players. Draws need no claim, and there is no move limit."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import chess

from board.chess.settings import ChessSettings
from board.chess.writer import PgnWriter, ending, to_pgn
from infra.run.sections import game_kind
from players.chess.player import ChessPlayer
from players.matches.arena import Arena, Champion, Effort, cannot_play
from players.names import RANDOM, UCI, alphabeta_depth, is_alphabeta, is_network, network_named
from players.player import ForfeitError

if TYPE_CHECKING:
    from players.model import Model


@dataclass(frozen=True)
class Outcome:
    end: chess.Board
    first_points: float
    forfeit: str | None = None

    @property
    def result(self) -> str:
        return PgnWriter().result(2 * self.first_points - 1, None)

    @property
    def moves(self) -> list[chess.Move]:
        return list(self.end.move_stack)

    def written(self, players: tuple[str, str]) -> bytes:
        tags = {"White": players[0], "Black": players[1], "Result": self.result}
        if self.forfeit:
            tags |= {"Termination": "rules infraction", "TerminationDetails": self.forfeit}
        return to_pgn(self.end, {"Event": "Kosumi match"} | tags)


class ChessArena(Arena[chess.Board]):
    sides, suffix = ChessSettings.sides, PgnWriter.suffix

    def opening(self, moves: int, seed: object) -> tuple[chess.Board, Hashable]:
        board, chance = chess.Board(), ChessPlayer(seed)
        for _ in range(moves):
            board.push(chance.move(board))
            if ending(board):
                board.pop()
        return board, board.epd()

    def player(self, name: str, effort: Effort, seed: int) -> ChessPlayer:
        if is_network(name):
            if game_kind((network := network_named(name)).sections) is ChessSettings:
                from players.chess.network import NetworkPlayer

                return NetworkPlayer(name, network, effort.simulations, seed)
        elif name == RANDOM:
            return ChessPlayer(seed)
        elif is_alphabeta(name):
            depth = alphabeta_depth(name)
            from players.chess.classical import ClassicalPlayer

            return ClassicalPlayer(name, depth, effort.move_seconds)
        elif name.startswith(UCI):
            from players.chess.outside import UciEngine

            return UciEngine(name.removeprefix(UCI), effort.move_seconds, effort.timeout)
        raise cannot_play(name, "chess")

    def champion(self, engine: "Model") -> Champion:
        from players.chess.network import GatePlayer

        return GatePlayer(engine)

    def play(
        self,
        players: Sequence[ChessPlayer],
        start: chess.Board,
        between_moves: Callable[[], None] = lambda: None,
    ) -> Outcome:
        board, side = start.copy(), 0
        try:
            for side in (0, 1):
                players[side].begin()
            while not ending(board):
                between_moves()
                side = int(not board.turn)
                if (move := players[side].move(board)) not in board.legal_moves:
                    raise ForfeitError(f"played {move}, which is illegal")
                board.push(move)
        except ForfeitError as error:
            return Outcome(board, side, f"{players[side].name} {error}")
        return Outcome(board, float(not board.turn) if board.is_checkmate() else 0.5)
