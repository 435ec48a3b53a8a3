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
TIMED = {
    "go9": ["network.blocks=3", "network.channels=24"],
    "go19": ["network.blocks=5", "network.channels=24", "game.size=19", "game.earliest_pass=180"],
}
"""Changes to go9, which keep what is timed the same however the recipes are tuned."""


def load_timed(name: str) -> Recipe:
    return load_recipe("go9", TIMED[name]) if name in TIMED else load_recipe(name)


def recorded_games(recipe: str, count: int, lanes: int = 32) -> list[GameRecord]:
    model = Model(changed(load_timed(recipe), CHEAP))
    selfplay = SelfPlay(LanesProgram(model, lanes), 0, seed=0)
    weights = selfplay.program.loaded(model.network.random_weights(0))
    games: list[GameRecord] = []
    while len(games) < count:
        games += selfplay.play(weights, 0, None)
    return games[:count]
