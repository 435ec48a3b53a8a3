"""Games against a ladder's rungs: many at once for a network, and one by one for any player."""

import secrets
from collections.abc import Iterator
from typing import Any

from board.arena import Arena
from board.registry import arena_for
from infra.errors import UserError
from nets.architectures import check_weights
from nets.file import NetworkFile
from nets.network import Weights
from players.ladder.file import Ladder, Rung
from players.matches.batched_player import BatchedPlayer, batched_player_for
from players.matches.gate_player import GatePlayer
from players.matches.loop import play_match
from players.matches.pairs import PairPlay
from players.model import Model
from players.player import Player

LANES = 32


class RungGames:
    """A ladder's rungs as opponents. Each call draws new openings, and plays each both ways."""

    def __init__(self, ladder: Ladder) -> None:
        self.ladder = ladder
        self.arena: Arena[Any] = arena_for(ladder.settings)
        self._players: dict[Model, GatePlayer[Any]] = {}

    def in_lanes(
        self, ours: BatchedPlayer, weights: Weights, rung: Rung, games: int, lanes: int
    ) -> Iterator[float | None]:
        """Compile, and return the scores of a batched match as `PairPlay` yields them."""
        check_weights(theirs := self.ladder.network(rung.network))
        sides = ours, batched_player_for(theirs.recipe, rung.simulations)
        table, seed = PairPlay(sides, lanes, self.ladder.opening_moves), [secrets.randbits(32)]
        return table.scores([weights, theirs.weights], range(games // 2), seed)

    def at_once(self, file: NetworkFile, simulations: int, rung: Rung, games: int) -> float:
        """Give the points of a network that searches as the evaluator does."""
        check_weights(file)
        ours = batched_player_for(self.ladder.seated(file).recipe, simulations)
        return 2 * sum(filter(None, self.in_lanes(ours, file.weights, rung, games, LANES)))

    def one_by_one(self, player: Player[Any], rung: Rung, games: int) -> float:
        """Give any player's points. A forfeit says nothing of its strength, so it is an error."""
        check_weights(file := self.ladder.network(rung.network))
        if (model := batched_player_for(file.recipe, rung.simulations).model) not in self._players:
            self._players[model] = GatePlayer("a rung", model, self.arena)
        self._players[model].use(file.weights)
        players, points = (player, self._players[model]), 0.0
        terms = games, self.ladder.opening_moves, secrets.randbits(32)
        for number, (_, ending, _) in enumerate(play_match(self.arena, players, *terms)):
            if ending.forfeit:
                raise UserError(f"A game could not be finished: {ending.forfeit}.")
            points += abs(number % 2 - ending.points)
        return points
