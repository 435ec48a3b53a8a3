"""Games against a ladder's rungs: many at once for a network, and one by one for any player."""

import secrets
from collections.abc import Generator
from typing import Any

from board.arena import Arena
from board.registry import arena_for
from infra.errors import UserError
from nets.file import NetworkFile
from nets.network import Weights
from players.ladder.file import Ladder, Rung
from players.matches.gate_player import GatePlayer
from players.matches.loop import play_match
from players.matches.pairs import PairPlay
from players.matches.turns import Turns, turns_for
from players.model import Model
from players.player import Player

LANES = 32


class RungGames:
    """A ladder's rungs as opponents. Each call draws new openings, and plays each both ways."""

    def __init__(self, ladder: Ladder) -> None:
        self.ladder = ladder
        self.arena: Arena[Any] = arena_for(ladder.settings)
        self._players: dict[str, Player[Any]] = {}

    def in_lanes(
        self, ours: Turns, weights: Weights, rung: Rung, games: int, lanes: int
    ) -> Generator[None, None, float]:
        """Yield after each call to the device, and return our points."""
        theirs = self.ladder.network(rung.network)
        sides = ours, turns_for(theirs.sections, rung.simulations)
        table, points = PairPlay(sides, lanes, self.ladder.opening_moves), 0.0
        seed = [secrets.randbits(32)]
        for score in table.scores([weights, theirs.weights], range(games // 2), seed):
            points += 2 * (score or 0)
            yield
        return points

    def at_once(self, file: NetworkFile, simulations: int, rung: Rung, games: int) -> float:
        """Give the points of a network that searches as the evaluator does."""
        ours = turns_for(self.ladder.seated(file).sections, simulations)
        playing = self.in_lanes(ours, file.weights, rung, games, min(games, LANES))
        while True:
            try:
                next(playing)
            except StopIteration as ended:
                return float(ended.value)

    def one_by_one(self, player: Player[Any], rung: Rung, games: int) -> float:
        """Give any player's points. A forfeit says nothing of its strength, so it is an error."""
        if rung.name not in self._players:
            file = self.ladder.network(rung.network)
            model = Model(file.sections, rung.simulations)
            self._players[rung.name] = GatePlayer(rung.name, model, self.arena, file.weights)
        players, points = (player, self._players[rung.name]), 0.0
        terms = games, self.ladder.opening_moves, secrets.randbits(32)
        for number, (_, ending, _) in enumerate(play_match(self.arena, players, *terms)):
            if ending.forfeit:
                raise UserError(f"A game could not be finished: {ending.forfeit}.")
            points += abs(number % 2 - ending.points)
        return points
