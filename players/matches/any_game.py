"""An arena that needs only a game's jitted rules. Its players are networks, and `random`."""

import random
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass

import jax
import numpy as np

from board.game import State
from board.plugin import PluginSettings, load
from board.records.writer import Header, RecordWriter
from infra.run.sections import read_game
from nets.resnet import Weights
from players.matches.arena import Arena, Effort, cannot_play
from players.model import Model
from players.names import RANDOM, is_network, network_named

Start = tuple[State, tuple[int, ...]]  # with the moves that led there


class Mover:
    """As it stands, this plays at random."""

    name = RANDOM

    def __init__(self, seed: object = None) -> None:
        self._rng = random.Random(str(seed))

    def move(self, state: State, legal: list[int]) -> int:
        return self._rng.choice(legal)

    def close(self) -> None:
        pass


class NetworkMover(Mover):
    def __init__(self, name: str, engine: Model, weights: Weights) -> None:
        self.name, self.weights, self._best_move = name, weights, jax.jit(engine.best_move)

    def move(self, state: State, legal: list[int]) -> int:
        return int(self._best_move(self.weights, state)[0])


@dataclass(frozen=True)
class Outcome:
    setup: str
    moves: tuple[int, ...]
    first_points: float
    forfeit = None

    @property
    def result(self) -> str:
        return RecordWriter().result(2 * self.first_points - 1, None)

    def written(self, players: tuple[str, str]) -> bytes:
        return RecordWriter().written(self.setup, self.moves, Header("match", players, self.result))


class AnyArena(Arena[Start]):
    sides, suffix = PluginSettings.sides, RecordWriter.suffix

    def __init__(self, settings: PluginSettings) -> None:
        self._settings, game = settings, load(settings)
        self._setup, self._longest = game.new_setup(), game.longest_game
        self._first = game.start([self._setup])
        self._play, self._legal = jax.jit(game.play), jax.jit(game.legal)
        self._is_over, self._result = jax.jit(game.is_over), jax.jit(game.result)

    def opening(self, moves: int, seed: object) -> tuple[Start, Hashable]:
        start, chance = (self._first, tuple[int, ...]()), Mover(seed)
        for _ in range(moves):
            if self._is_over((after := self._after(start, chance))[0].position)[0]:
                break
            start = after
        return start, start[1]

    def player(self, name: str, effort: Effort, seed: int) -> Mover:
        if is_network(name):
            network = network_named(name)
            if read_game(network.sections) == self._settings:
                engine = Model(network.sections, effort.simulations)
                return NetworkMover(name, engine, jax.device_put(network.weights))
        elif name == RANDOM:
            return Mover(seed)
        raise cannot_play(name, self._settings.title)

    def champion(self, engine: Model) -> NetworkMover:
        return NetworkMover("the champion", engine, {})

    def play(
        self,
        players: Sequence[Mover],
        start: Start,
        between_moves: Callable[[], None] = lambda: None,
    ) -> Outcome:
        while not self._is_over(start[0].position)[0] and len(start[1]) < self._longest:
            between_moves()
            start = self._after(start, players[len(start[1]) % 2])
        outcome = float(self._result(start[0].position).outcome[0])
        return Outcome(self._setup, start[1], (1 + outcome) / 2)

    def _after(self, start: Start, player: Mover) -> Start:
        state, moves = start
        action = player.move(state, np.flatnonzero(self._legal(state)).tolist())
        return self._play(state, np.array([action], np.int32)), (*moves, action)
