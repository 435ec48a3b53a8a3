"""How a network analyses and plays each game. Importing this imports JAX."""

from collections.abc import Callable
from typing import Any

from board.arena import Arena
from infra.run.sections import read_game
from nets.architectures import check_weights
from nets.file import NetworkFile
from players.analyst import AnalystPlayer, Limits
from players.go.analyst import GoAnalyst
from players.go.passing import GoPlayer, PassPolicy
from players.matches.gate_player import GatePlayer
from players.model import Model
from players.network import NetworkAnalyst
from players.player import Player

ANALYSTS: dict[str, type[NetworkAnalyst[Any]]] = {"go": GoAnalyst}
PLAYERS: dict[str, Callable[[str, Any, int], Player[Any]]] = {
    "go": lambda name, analyst, count: GoPlayer(name, analyst, PassPolicy(count)),
    "chess": lambda name, analyst, count: AnalystPlayer(name, analyst, Limits(nodes=count)),
}
"""From a name, an analyst, and the simulations for a move. Other games use the gate's search."""


def network_analyst(
    file: NetworkFile, arena: Arena[Any], simulations: int, seed: int | None
) -> NetworkAnalyst[Any]:
    kind = ANALYSTS.get(read_game(file.sections).name, NetworkAnalyst)
    return kind(file, simulations, seed, arena.first)


def network_player(
    name: str, file: NetworkFile, arena: Arena[Any], simulations: int, seed: int | None
) -> Player[Any]:
    if player := PLAYERS.get(read_game(file.sections).name):
        return player(name, network_analyst(file, arena, simulations, seed), simulations)
    check_weights(file)
    return GatePlayer(name, Model(file.sections, simulations), arena, file.weights)
