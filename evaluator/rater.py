"""Playing the games that rate a run's champions. Only their scores are kept.

This has a thread of its own. A rung or a yardstick may take a minute to compile or to move, and
the actors would play an old champion for all that time if the gate had to wait.
"""

import logging
import math
import threading
import time
from collections.abc import Collection
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial

from evaluator import schedule
from evaluator.matches import LONGEST_CALL_SECONDS, MatchLog, MatchPlay
from evaluator.strength import RunRatings
from evaluator.yardsticks import YardstickGames
from infra.errors import StoppedError, UserError
from infra.recipe.evaluator import Yardstick
from infra.run.layout import Run
from infra.run.results import Result
from infra.run.standings import Match
from players.ladder.file import Ladder, Rung, ladder_for
from players.ladder.games import RungGames

SHARE = 0.35  # of the evaluator's time for play
ROUND_GAMES = 32
RETRY_SECONDS = 600  # after a yardstick has failed
WATCHED_SECONDS = 600  # someone probably watches a run for this long after starting it
WATCHED_REST_SECONDS = 8  # until then, a rest ends after this if there is a new champion to rate

logger = logging.getLogger(__name__)


class Rater:
    """The rating thread. The gate's thread sets `revision`, `is_alone` and `age`."""

    def __init__(self, run: Run, log: MatchLog, allowed: Collection[str]) -> None:
        """`allowed` are the yardsticks' commands that may be run."""
        self.matches, self.yardsticks = MatchPlay(run, log), YardstickGames(allowed)
        self.revision = self.matches.revision.number
        self.is_alone = False  # once the learner has stopped, nobody needs the time of a rest
        self.age = 0.0  # less in a young run, which changes too fast for long rests
        self.done_with: int | None = None  # a champion that has played enough
        self._run, self._log, self._standings = run, log, log.standings
        self._known: tuple[object, RunRatings] | None = None
        self._followed: tuple[int, int] | None = None  # a champion, and a revision
        self._failed_at: dict[Yardstick, float] = {}
        self._has_rungs = self._can_play = True
        self._is_in_a_round = False

    @property
    def is_playing(self) -> bool:
        """Say whether it is playing a batch of games, against a rung or an older champion."""
        return self._is_in_a_round or self.matches.in_hand is not None

    def work(self, stop: threading.Event) -> None:
        started = rated_at = rate_at = meet_at = time.monotonic()
        rated = self._standings.champion
        with closing(self.yardsticks):
            while not stop.is_set():
                settings, rating, meeting = self.matches.settings, 0.0, 0.0
                champion, now = self._standings.champion, time.monotonic()
                is_awaited = rated_at + WATCHED_REST_SECONDS <= now < started + WATCHED_SECONDS
                if self.is_alone or now >= rate_at or (is_awaited and champion != rated):
                    rest = self.age * (1 / (SHARE * settings.time_share) - 1)
                    if rating := self.rate(stop):
                        rated, rated_at = champion, time.monotonic()
                        rate_at = rated_at + rating * rest
                if time.monotonic() >= meet_at:
                    rest = 1 / (settings.yardstick_share * settings.time_share) - 1
                    meeting = self.meet_a_yardstick(stop)
                    meet_at = time.monotonic() + meeting * rest
                if not rating + meeting:
                    stop.wait(self._run.store.poll_seconds)

    def rate(self, stop: threading.Event) -> float:
        """Have the champion play a rung or an older champion, if due, and return the seconds."""
        ratings, revision = self._ratings(), self.matches.revision
        champion = ratings.standings.champion
        opponent = schedule.next_opponent(ratings, bool(revision.origin), self.is_alone)
        if unfinished := self._standings.unfinished_rating:
            match = self.matches.resumed(unfinished)
        elif isinstance(opponent, int):
            match = Match(champion, opponent, "rating", revision.number)
        elif opponent and ratings.ladder and self._has_rungs and self._can_play:
            with suppress(StoppedError):
                return self._play_round(champion, ratings.ladder, opponent, stop)
            return 0
        else:
            self.done_with = champion
            return 0
        return self.matches.play(match, lambda: stop.is_set() or self.revision != match.revision)

    def meet_a_yardstick(self, stop: threading.Event) -> float:
        """Have the champion play one game, if one is due, and return its seconds."""
        ratings, started = self._ratings(), time.monotonic()
        champion = ratings.standings.champion
        failing = [each for each, at in self._failed_at.items() if started < at + RETRY_SECONDS]
        due = schedule.next_yardstick(ratings, failing) if champion else None
        if not (due and self._can_play):
            return 0
        number = sum(each.games for each in ratings.meetings if each.opponent == due.name)
        ours = self.matches.player.model, self.matches.seat(champion)[1]
        result = replace(self._no_result(champion, due.name), player=due.player)
        try:
            points = self.yardsticks.play(
                due, self.matches.recipe, ours, number, partial(_check, stop)
            )
        except StoppedError:
            return 0
        except (UserError, OSError) as error:
            logger.warning("No game against %s: %s", due.name, error)
            self._failed_at[due] = time.monotonic()
            self._log.add(replace(result, trouble=str(error)))
        else:
            self._log.add(replace(result, points=points, games=1))
        return time.monotonic() - started

    def _play_round(
        self, champion: int, ladder: Ladder, rung: Rung, stop: threading.Event
    ) -> float:
        lanes, weights = self.matches.settings.lanes, self.matches.seat(champion)[1]
        games = max(ROUND_GAMES, 2 * math.ceil(lanes / 2))
        try:
            scores = RungGames(ladder).in_lanes(self.matches.player, weights, rung, games, lanes)
        except (UserError, OSError) as error:
            logger.warning("Champions will not be rated, because a rung cannot be read: %s", error)
            self._has_rungs = False
            return 0
        points, seconds, started = 0.0, 0.0, time.monotonic()
        self._is_in_a_round = True
        for score in scores:
            _check(stop)
            seconds += min(time.monotonic() - started, LONGEST_CALL_SECONDS)
            points, started = points + 2 * (score or 0), time.monotonic()
        self._is_in_a_round = False
        result = replace(self._no_result(champion, rung.name), ladder=ladder.name, elo=rung.elo)
        self._log.add(replace(result, points=points, games=games))
        return seconds

    def _no_result(self, champion: int, opponent: str) -> Result:
        board, simulations = self.matches.recipe.leading_board, self.matches.settings.simulations
        return Result(champion, opponent, 0, 0, board, simulations)

    def _ratings(self) -> RunRatings:
        """Take up the newest revision and the champion's board, and fit what has been played."""
        standings = self._log.copy()
        if (followed := (standings.champion, self.revision)) != self._followed:
            self._follow(*followed)
        state = followed, standings.count, len(standings.results)
        if not self._known or self._known[0] != state:
            recipe, steps = self.matches.revision.recipe, self.matches.followed_steps
            self._known = state, RunRatings(recipe, steps, standings)
        return self._known[1]

    def _follow(self, champion: int, revision: int) -> None:
        is_revised = self._followed is None or self._followed[1] != revision
        if self._followed is None:
            self.matches.prepare()
        self.matches.revise(revision)
        self._followed = champion, revision
        if champion or self.matches.revision.origin:
            # If its file is lost, the next champion will have a turn.
            self._can_play = self.matches.seat(champion, on_its_board=True)[0] == champion
        if is_revised:
            self._has_rungs = True
            try:
                ladder_for(self.matches.recipe.game, self.matches.settings.ladder)
            except UserError as error:
                logger.warning("Champions will not be rated on a ladder. %s", error)


def _check(stop: threading.Event) -> None:
    if stop.is_set():
        raise StoppedError
