"""Now and then the champion plays someone from outside the run, which ties its Elo to the world."""

import logging
import time
from collections.abc import Callable, Collection
from dataclasses import replace
from typing import Any

from board.arena import Arena
from infra.errors import UserError
from infra.recipe.evaluator import EvaluatorSettings, Yardstick
from infra.recipe.recipe import Recipe
from infra.run.layout import Run
from infra.run.yardsticks import Meeting
from nets.architectures import check_weights
from players.matches.gate_player import GatePlayer
from players.matches.loop import play_game
from players.model import Model
from players.names import COMMANDS, Effort, NetworkSpec, parse
from players.player import Player

TIMEOUT_SECONDS = 120  # for one reply
RETRY_SECONDS = 600  # after a failure

logger = logging.getLogger(__name__)


class Yardsticks:
    """A run's reference opponents, and when each is due for a game."""

    def __init__(self, run: Run, allowed: Collection[str]) -> None:
        """Anyone who can write the store can name a command, so only the `allowed` ones are run."""
        self._journal, self._allowed = run.yardsticks(), allowed
        self._is_writer = False
        self._players: dict[str, Player[Any]] = {}
        self._terms: object = None  # on which those were made
        self._retry_at: dict[Yardstick, float] = {}
        self._due_at = 0.0

    def due(self, settings: EvaluatorSettings, champion: int) -> Yardstick | None:
        """Choose the one that has played least, of those that this champion has games left with."""
        now, tallies = time.monotonic(), self._journal.totals
        if now < self._due_at:
            return None
        waiting = [
            (tally.games, place)
            for place, each in enumerate(settings.yardsticks)
            if (tally := tallies.of(each.name, each.player)).scores.get(champion, (0, 0))[1]
            < settings.yardstick_games
            and now >= self._retry_at.get(each, 0)
        ]
        return settings.yardsticks[min(waiting)[1]] if waiting else None

    def meet(
        self,
        yardstick: Yardstick,
        recipe: Recipe,
        champion: tuple[int, Player[Any]],
        arena: Arena[Any],
        between_moves: Callable[[], None],
    ) -> float:
        """Play one game, and return its seconds. Each opening is played with both colours."""
        (number, ours), started = champion, time.monotonic()
        settings = recipe.evaluator
        pair, side = divmod(self._journal.totals.of(yardstick.name, yardstick.player).games, 2)
        try:
            theirs = self._player(yardstick.player, recipe, arena, pair)
            players = (theirs, ours) if side else (ours, theirs)
            start = arena.opening(settings.opening_moves, pair)
            ending = play_game(arena, players, start, between_moves).ending
            points, trouble = abs(side - ending.points), ending.forfeit
        except (UserError, OSError) as error:
            points, trouble = 0, str(error)
        if trouble:
            logger.warning("No game against %s: %s", yardstick.name, trouble)
            self._retry_at[yardstick] = time.monotonic() + RETRY_SECONDS
        else:
            logger.info("Network %d took %g of 1 against %s.", number, points, yardstick.name)
        seconds = time.monotonic() - started
        self._due_at = started + seconds / (settings.time_share * settings.yardstick_share)
        if not self._is_writer:
            self._journal.take_over()
            self._is_writer = True
        meeting = Meeting(yardstick.name, yardstick.player, number, points, trouble)
        self._journal.append(meeting.payload())
        return seconds

    def close(self) -> None:
        for player in self._players.values():
            player.close()

    def _player(self, name: str, recipe: Recipe, arena: Arena[Any], seed: int) -> Player[Any]:
        if name.startswith(COMMANDS) and name not in self._allowed:
            raise UserError("its command is not allowed here. Name it with --allow.")
        simulations = recipe.evaluator.simulations
        if (terms := (recipe.game, recipe.search, simulations)) != self._terms:
            self.close()
            self._players, self._terms = {}, terms
        if name not in self._players:
            (spec := parse(name)).check(recipe.game)
            if isinstance(spec, NetworkSpec):  # with the champion's search, so only networks differ
                check_weights(spec.file)
                own = spec.file.playing(recipe.game).recipe
                model = Model(replace(own, search=recipe.search, cpu=recipe.cpu), simulations)
                self._players[name] = GatePlayer(name, model, arena, spec.file.weights)
            else:
                self._players[name] = spec.player(arena, Effort(simulations, TIMEOUT_SECONDS), seed)
        return self._players[name]
