"""Measuring champions: against older ones, on the ladder, and against the yardsticks.

This has a thread of its own. A rung or a yardstick may take a minute to compile or to move, and
the actors would play an old champion for all that time if the gate had to wait.
"""

import threading
import time
from collections.abc import Collection
from contextlib import suppress
from functools import partial
from typing import Any

from board.registry import arena_for
from evaluator import ratings
from evaluator.ladder import LadderRater
from evaluator.matches import MatchLog, MatchPlay
from evaluator.yardsticks import Yardsticks
from infra.errors import StoppedError
from infra.run.layout import Run
from infra.run.standings import Match
from players.matches.gate_player import GatePlayer

SHARE = 0.35  # of the evaluator's time for play


class Rater:
    """The games that rate a run's champions. The gate's thread sets `revision` and `is_alone`."""

    def __init__(self, run: Run, log: MatchLog, allowed: Collection[str]) -> None:
        """`allowed` are the yardsticks' commands that may be run."""
        self.matches, self.ladder_rater = MatchPlay(run, log), LadderRater(run)
        self.yardsticks = Yardsticks(run, allowed)
        self.revision = self.matches.revision.number
        self.is_alone = False  # once the learner has stopped, nobody needs the time of a rest
        self.done_with: int | None = None  # a champion that is rated and placed
        self._run, self._standings = run, log.standings
        self._followed: tuple[int, int] | None = None  # a champion, and a revision
        self._player: GatePlayer[Any] | None = None

    def work(self, stop: threading.Event) -> None:
        rested_at = 0.0
        try:
            while not stop.is_set():
                seconds = 0.0
                if self.is_alone or time.monotonic() >= rested_at:
                    seconds = self.rate(stop) + self.play_on_ladder(stop)
                    share = SHARE * self.matches.settings.time_share
                    rested_at = time.monotonic() + seconds * (1 / share - 1)
                if not seconds + self.meet_a_yardstick(stop):
                    stop.wait(self._run.store.poll_seconds)
        finally:
            self.yardsticks.close()

    def rate(self, stop: threading.Event) -> float:
        """Have a champion meet an older one, if that is due, and return the seconds of play."""
        if not (match := self._next_match()):
            return 0
        return self.matches.play(match, lambda: stop.is_set() or self.revision != match.revision)

    def play_on_ladder(self, stop: threading.Event) -> float:
        """Play one round on the ladder, if one is due, and return its seconds."""
        champion = self._follow_champion()
        # Network 0 is worth placing only if it was trained elsewhere.
        is_worth_placing = bool(champion or self.matches.revision.origin)
        if (
            not is_worth_placing or self.ladder_rater.is_settled(champion)
        ) and not self._next_match():
            self.done_with = champion
        due = self.ladder_rater.due(champion, self.is_alone) if is_worth_placing else None
        if stop.is_set() or due is None:
            return 0
        number, weights = self.matches.seat(due)
        if number != due:  # its file is lost, and the next champion will have a turn
            self.ladder_rater.pass_over(due)
            return 0
        own = {each.network: each.elo for each in ratings.fit(self._standings.matches)}
        with suppress(StoppedError):
            between_calls = partial(_raise_if_set, stop)
            return self.ladder_rater.play_round(
                number, self.matches.player, weights, own, between_calls
            )
        return 0

    def meet_a_yardstick(self, stop: threading.Event) -> float:
        """Have the champion play one game, if one is due, and return its seconds."""
        number = self._follow_champion()
        due = self.yardsticks.due(self.matches.settings, number) if number else None
        if stop.is_set() or due is None:
            return 0
        number, weights = self.matches.seat(number)
        model, recipe = self.matches.player.model, self.matches.recipe
        arena = arena_for(recipe.game)
        if self._player is None or self._player.model is not model:
            self._player = GatePlayer("the champion", model, arena)
        self._player.use(weights)
        with suppress(StoppedError):
            between_moves = partial(_raise_if_set, stop)
            return self.yardsticks.meet(due, recipe, (number, self._player), arena, between_moves)
        return 0

    def _next_match(self) -> Match | None:
        champion = self._follow_champion()
        if match := self._standings.unfinished_rating:
            return self.matches.resumed(match)
        spacing = self.matches.settings.rating_spacing
        if (opponent := ratings.rating_opponent(self._standings, champion, spacing)) is None:
            return None
        return Match(champion, opponent, "rating", self.matches.revision.number)

    def _follow_champion(self) -> int:
        """Take up the newest revision and the champion's board, and give the champion's number."""
        champion, revision = self._standings.champion, self.revision
        if (champion, revision) != self._followed:
            if self._followed is None:
                self.matches.prepare()
            self.matches.revise(revision)
            if champion or self.matches.revision.origin:
                self.matches.seat(champion, on_its_board=True)
            self.ladder_rater.configure(self.matches.settings, self.matches.recipe.game)
            self._followed = champion, revision
        return champion


def _raise_if_set(stop: threading.Event) -> None:
    if stop.is_set():
        raise StoppedError
