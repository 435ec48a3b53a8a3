"""Go's players and referee, as an arena."""

from collections.abc import Callable, Hashable, Sequence
from typing import TYPE_CHECKING

from board.go.goban import Goban
from board.go.settings import GoSettings
from players.matches.arena import Arena, Champion, Effort
from players.matches.loop import Outcome, opening, play_game
from players.names import player_named
from players.player import Player

if TYPE_CHECKING:
    from players.model import Model


class GoArena(Arena[Goban]):
    sides, suffix = GoSettings.sides, ".sgf"

    def __init__(self, size: int, komi: float) -> None:
        self._empty = Goban.begin(size, komi)

    def opening(self, moves: int, seed: object) -> tuple[Goban, Hashable]:
        start = opening(self._empty, moves, seed)
        return start, start.stones

    def player(self, name: str, effort: Effort, seed: int) -> Player:
        return player_named(name, effort.simulations, effort.timeout, seed)

    def champion(self, engine: "Model") -> Champion:
        from players.go.gate_player import GatePlayer

        return GatePlayer(engine)

    def play(
        self,
        players: Sequence[Player],
        start: Goban,
        between_moves: Callable[[], None] = lambda: None,
    ) -> Outcome:
        return play_game(players, start, between_moves)
