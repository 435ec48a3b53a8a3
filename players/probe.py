"""A few positions on which a network in 8 bits is compared with itself in float32."""

import random
from typing import Any

import jax
import numpy as np

from board.arena import Arena
from board.game import Game
from board.registry import arena_for
from infra.recipe.recipe import Recipe
from nets.cpu.choice import for_play
from nets.network import Features, Network

POSITIONS = 32


def playing_form(network: Network, recipe: Recipe, game: Game) -> Network:
    """Return the fastest form of a network for its game. It takes `prepared` weights."""

    def probe() -> Features:
        return sample_planes(game, arena_for(recipe.game), recipe.game.sizes.usual_moves)

    return for_play(network, recipe.cpu, probe)


def sample_planes(game: Game, arena: Arena[Any], moves: int) -> Features:
    """Take positions from all through one random game, which is the same every time."""
    boards, rng = [arena.first], random.Random(0)
    while len(boards) < moves and arena.ending(boards[-1], lambda _: frozenset()) is None:
        boards.append(arena.play(boards[-1], rng.choice(arena.sensible_actions(boards[-1]))))
    chosen = [arena.position(game, boards[n * len(boards) // POSITIONS]) for n in range(POSITIONS)]
    lanes = jax.tree.map(lambda *each: np.stack(each, axis=-1), *chosen)
    return jax.jit(lambda position: game.planes(game.pack(position)))(lanes)
