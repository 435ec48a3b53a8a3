"""Real games to replay. An untrained network plays them, so a target covers every legal move."""

from infra.recipe.recipe import Recipe
from infra.stubs.selfplay_pb2 import GameRecord
from kosumi.recipes.assignments import changed
from kosumi.recipes.composing import load_recipe
from players.model import Model
from players.selfplay.devices import LanesProgram
from players.selfplay.host import SelfPlay

CHEAP = (
    "network.blocks=1",
    "network.channels=8",
    "search.simulations=2",
    "search.considered_moves=2",
    "search.value_scale=0.01",
)
ON_19 = (
    "game.size=19",
    "game.earliest_pass=180",
    "network.blocks=5",
    "search.simulations=6",
    "search.considered_moves=8",
    "actor.lanes=16",
    "learner.window_games=4000",
    "learner.window_start=20000",
)


def load_timed(name: str) -> Recipe:
    """A run of go19 begins on 9x9, so here that name is go9 with a 5x24 network on 19x19."""
    return load_recipe("go9", ON_19) if name == "go19" else load_recipe(name)


def recorded_games(recipe: str, count: int, lanes: int = 32) -> list[GameRecord]:
    model = Model(changed(load_timed(recipe), CHEAP))
    selfplay = SelfPlay(LanesProgram(model, lanes), 0, seed=0)
    weights = selfplay.program.loaded(model.network.random_weights(0))
    games: list[GameRecord] = []
    while len(games) < count:
        games += selfplay.play(weights, 0, None)
    return games[:count]
