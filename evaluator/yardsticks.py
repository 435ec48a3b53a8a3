"""Games against yardsticks: players from outside the run, which move one game at a time."""

from collections.abc import Callable, Collection
from dataclasses import replace
from typing import Any

from board.registry import arena_for
from infra.errors import UserError
from infra.recipe.evaluator import Yardstick
from infra.recipe.recipe import Recipe
from nets.architectures import check_weights
from nets.network import Weights
from players.matches.gate_player import GatePlayer
from players.matches.loop import play_game
from players.model import Model
from players.names import COMMANDS, Effort, NetworkSpec, parse
from players.player import Player

TIMEOUT_SECONDS = 120  # for one reply


class YardstickGames:
    """The yardsticks' players, which are kept from one game to the next."""

    def __init__(self, allowed: Collection[str]) -> None:
        """Anyone who can write the store can name a command, so only the `allowed` ones are run."""
        self._allowed, self._players = allowed, dict[str, Player[Any]]()
        self._ours: GatePlayer[Any] | None = None

    def play(
        self,
        yardstick: Yardstick,
        recipe: Recipe,
        champion: tuple[Model, Weights],
        number: int,
        between_moves: Callable[[], None],
    ) -> float:
        """Give the champion's points in this game. Each opening is played with both colours."""
        (model, weights), arena = champion, arena_for(recipe.game)
        if self._ours is None or self._ours.model is not model:
            self.close()
            self._ours = GatePlayer("the champion", model, arena)
        self._ours.use(weights)
        pair, side = divmod(number, 2)
        if yardstick.player not in self._players:
            self._players[yardstick.player] = self._player(yardstick.player, recipe, pair)
        players = [self._ours, self._players[yardstick.player]]
        start = arena.opening(recipe.evaluator.opening_moves, pair)
        ending = play_game(arena, players[::-1] if side else players, start, between_moves).ending
        if ending.forfeit:
            raise UserError(ending.forfeit)
        return abs(side - ending.points)

    def close(self) -> None:
        while self._players:
            self._players.popitem()[1].close()

    def _player(self, name: str, recipe: Recipe, seed: int) -> Player[Any]:
        if name.startswith(COMMANDS) and name not in self._allowed:
            raise UserError("its command is not allowed here. Name it with --allow.")
        (spec := parse(name)).check(recipe.game)
        arena, simulations = arena_for(recipe.game), recipe.evaluator.simulations
        if not isinstance(spec, NetworkSpec):
            return spec.player(arena, Effort(simulations, TIMEOUT_SECONDS), seed)
        check_weights(spec.file)  # it gets the champion's search, so that only the networks differ
        own = replace(spec.file.playing(recipe.game).recipe, search=recipe.search, cpu=recipe.cpu)
        return GatePlayer(name, Model(own, simulations), arena, spec.file.weights)
