"""A network as a player of Go."""

from board.arena import Arena
from board.go.goban import Goban
from nets.file import NetworkFile
from players.go.analyst import GoAnalyst
from players.go.passing import GoPlayer, PassPolicy


def network_player(
    name: str, file: NetworkFile, arena: Arena[Goban], simulations: int, seed: int | None
) -> GoPlayer:
    return GoPlayer(name, GoAnalyst(file, simulations, seed, arena.first), PassPolicy(simulations))
