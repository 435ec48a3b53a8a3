"""A network as a player for the referee."""

from board.go.goban import Goban
from infra.errors import UserError
from nets.file import NetworkFile
from players.go.analyst import Analyst
from players.go.passing import PassPolicy, choose
from players.player import Player


class NetworkPlayer(Player):
    def __init__(
        self, name: str, network: NetworkFile, simulations: int, seed: int, resign_below: float = 0
    ) -> None:
        self.name, self._policy = name, PassPolicy(simulations, resign_below=resign_below)
        self._analyst = Analyst(network, simulations, seed)

    def begin(self, goban: Goban) -> None:
        if (size := self._analyst.game.settings.size) != goban.size:
            raise UserError(f"{self.name} plays only {size}x{size}, not {goban.size}x{goban.size}.")
        self._analyst.forget()

    def move(self, goban: Goban, cleanup: bool) -> int:
        return choose(self._analyst, goban, self._policy)

    def dead_stones(self, goban: Goban) -> frozenset[int]:
        return self._analyst.dead_stones(goban)
