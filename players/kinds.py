"""How a network analyses and plays each game, as its entry says. Importing this imports JAX."""

import pkgutil
from typing import Any

from board.arena import Arena
from board.registry import entry_for
from nets.architectures import check_weights
from nets.file import NetworkFile
from players.analyst import AnalystPlayer, Limits
from players.matches.gate_player import GatePlayer
from players.model import Model
from players.network import NetworkAnalyst
from players.player import Player


def network_analyst(
    file: NetworkFile, arena: Arena[Any], simulations: int, seed: int | None
) -> NetworkAnalyst[Any]:
    kind = pkgutil.resolve_name(entry_for(file.recipe.game.name).analyst)
    return kind(file, simulations, seed, arena.first)


def network_player(
    name: str, file: NetworkFile, arena: Arena[Any], simulations: int, seed: int | None
) -> Player[Any]:
    make = pkgutil.resolve_name(entry_for(file.recipe.game.name).player)
    return make(name, file, arena, simulations, seed)


def analysing_player(
    name: str, file: NetworkFile, arena: Arena[Any], simulations: int, seed: int | None
) -> Player[Any]:
    """Play the analyst's first choice."""
    analyst = network_analyst(file, arena, simulations, seed)
    return AnalystPlayer(name, analyst, Limits(nodes=simulations))


def gate_player(
    name: str, file: NetworkFile, arena: Arena[Any], simulations: int, seed: int | None
) -> Player[Any]:
    """Play as the gate does."""
    check_weights(file)
    return GatePlayer(name, Model(file.recipe, simulations), arena, file.weights)
