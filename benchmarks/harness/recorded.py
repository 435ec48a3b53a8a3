"""Real games to replay. An untrained network plays them, so a target covers every legal move."""

from infra.stubs.selfplay_pb2 import GameRecord
from kosumi.recipes.checks import completed
from kosumi.recipes.reading import read_recipe, with_settings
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


def recorded_games(recipe: str, count: int, lanes: int = 32) -> list[GameRecord]:
    model = Model(completed(with_settings(read_recipe(recipe), CHEAP)))
    selfplay = SelfPlay(LanesProgram(model, lanes), 0, seed=0)
    weights = selfplay.program.loaded(model.network.random_weights(0))
    games: list[GameRecord] = []
    while len(games) < count:
        games += selfplay.play(weights, 0, None)
    return games[:count]
