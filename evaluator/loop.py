"""The evaluator: finish the gate's match in hand, then try the newest candidate.

Another thread rates the champions, so that no verdict waits for that.
"""

import logging
import threading
import time
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import jax

from evaluator import rater
from evaluator.matches import MatchLog, MatchPlay
from evaluator.metrics import Metrics
from infra.run.ending import ending_of, has_ended
from infra.run.layout import Run
from infra.run.limit import RecentMeans
from infra.run.standings import Match
from infra.service.compiling import free_memory_after_compiling
from infra.service.monitor import Monitor
from players.selfcheck import check_play

BEAT_SECONDS = 1.0  # and longer in proportion for a store that is polled less often than that
FULL_REST_STEPS = 8000

logger = logging.getLogger(__name__)


def evaluate(
    run: Run, stop: threading.Event, monitor: Monitor | None = None, allowed: Collection[str] = ()
) -> None:
    """`allowed` are the yardsticks' commands that may be run."""
    free_memory_after_compiling()
    evaluator, rested_at = Evaluator(run.leased("evaluator"), monitor, allowed), 0.0
    with ThreadPoolExecutor(1) as background:
        rating = background.submit(evaluator.rater.work, stop)
        try:
            while not (stop.is_set() or rating.done()):
                evaluator.attend()
                is_waiting = False
                if time.monotonic() < rested_at and evaluator.may_rest:
                    is_waiting = not evaluator.has_a_candidate
                    stop.wait(run.store.poll_seconds)
                elif match := evaluator.next_match():
                    seconds = evaluator.play(match, stop)
                    rested_at = time.monotonic() + evaluator.rest_after(seconds)
                elif limit := evaluator.note_idleness():
                    logger.info("%s", has_ended(limit))
                    break
                else:
                    is_waiting = True
                    stop.wait(run.store.poll_seconds)
                evaluator.time_use.note(waiting=is_waiting)
        finally:
            stop.set()
        evaluator.beat(stopped=True)  # now, as the rater may be compiling
        rating.result()


class Evaluator:
    """A run's gate: which match is due, and what the other roles are told of it."""

    def __init__(
        self, run: Run, monitor: Monitor | None = None, allowed: Collection[str] = ()
    ) -> None:
        self.run, self._monitor = run, monitor or Monitor()
        self.log = MatchLog(run, self._monitor)
        self.standings = self.log.standings
        self.rater = rater.Rater(run, self.log, allowed)
        self._matches = MatchPlay(run, self.log)
        self.time_use = RecentMeans()
        self._monitor.registry.register(Metrics(Run(run.location, run.store), self.time_use))
        self._beat_due, self._is_outdated, self._learner = 0.0, False, dict[str, Any]()
        self._match_seconds = 0.0
        self._done_with: int | None = None  # the newest network, when there was last nothing to do
        self.beat()  # before it compiles, so that a young learner knows to wait for it
        logger.info("Compiling the matches.")
        self._matches.prepare()
        check_play(self._matches.player.model, jax.local_devices()[:1])
        self._monitor.ready = True

    @property
    def may_rest(self) -> bool:
        """A rest leaves time to the learner, which has no use for it if it waits or has stopped."""
        is_awaited = self._learner.get("stopped") or self._learner.get("awaits_verdict")
        return not (self._is_outdated or is_awaited)

    @property
    def has_a_candidate(self) -> bool:
        """Say whether the learner, by its last heartbeat, has published one that has no verdict."""
        return bool(self._learner.get("network", 0) > self.standings.last_candidate)

    def rest_after(self, seconds: float) -> float:
        """Rest for long enough to leave the rater its part of `time_share`.

        A young run's rests are shorter in proportion. It improves only as fast as its champions
        reach the actors, and then a few hundred steps are a large part of all its training.
        """
        return (
            self.rater.age
            * seconds
            * (1 / self._matches.settings.time_share - 1)
            / (1 - rater.SHARE)
        )

    def next_match(self) -> Match | None:
        """Take up the newest revision, and choose what to play under it."""
        if (revision := self.run.newest_revision()) != self._matches.revision.number:
            self._matches.revise(revision)
            logger.info("Took up revision %d of the recipe.", revision)
        self.rater.revision, self._is_outdated = revision, False
        if match := self.standings.unfinished:
            return self._matches.resumed(match)
        if (newest := self.run.newest_network()) <= self.standings.last_candidate:
            return None
        return Match(newest, self.standings.champion, "gate", revision)

    def play(self, match: Match, stop: threading.Event) -> float:
        """Play until a verdict, a `stop` or a new revision, and return the seconds of play.

        While the rater plays, each of the gate's calls waits for one of the rater's, which can be
        far longer. That wait must earn no rest, so such a match counts as the last undisturbed one.
        """
        is_disturbed = False

        def must_end() -> bool:
            nonlocal is_disturbed
            is_disturbed |= self.rater.is_playing
            self.attend()
            return stop.is_set() or self._is_outdated

        seconds = self._matches.play(match, must_end)
        if not is_disturbed:
            self._match_seconds = seconds
        return min(seconds, self._match_seconds)

    def attend(self) -> None:
        """Write the heartbeat and read the news, if it is time to."""
        self._monitor.pulse()
        if time.monotonic() < self._beat_due:
            return
        self._beat_due = time.monotonic() + BEAT_SECONDS * max(1, self.run.store.poll_seconds)
        self.beat()
        self._is_outdated = self.run.newest_revision() > self._matches.revision.number
        self._learner = self.run.heartbeat("learner")
        self.rater.is_alone = bool(self._learner.get("stopped"))
        self.rater.age = min(1, self._learner.get("steps", 0) / FULL_REST_STEPS)

    def beat(self, stopped: bool = False) -> None:
        match = self._matches.in_hand or self.rater.matches.in_hand
        self.run.beat(
            "evaluator",
            match=match.to_json() if match else None,
            revision=self._matches.revision.number,
            done_with=self._done_with,
            entries={"matches": self.log.journal.length},
            waiting=round(self.time_use["waiting"], 3),
            stopped=stopped,
        )

    def note_idleness(self) -> str | None:
        """No match is due. Say so, if the champion is placed too, as `train` ends only then.

        Return the limit that the run has reached, if it has and nothing is left to do here.
        """
        if self.rater.is_alone and self.rater.done_with == self.standings.champion:
            self._done_with = self.standings.last_candidate
        is_done = self._learner.get("ended") and self._done_with == self.run.newest_network()
        return ending_of(self.run) if is_done else None
