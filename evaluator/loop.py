"""The evaluator: finish the match in hand, then rate a new champion or try the newest candidate."""

import logging
import threading
import time
from dataclasses import replace

from evaluator import gate, ratings
from evaluator.settings import EvaluatorSettings
from infra.errors import DamagedError
from infra.run import Run
from infra.sections import read_section
from infra.standings import Match
from nets.file import NetworkFile
from players.engine import Engine
from players.pairs import PairPlay

IDLE_SECONDS = 0.25
BEAT_SECONDS = 1.0
SAVE_SECONDS = 10.0

logger = logging.getLogger(__name__)


def evaluate(run: Run, stop: threading.Event) -> None:
    evaluator, rested_at = Evaluator(run), 0.0
    while not stop.is_set():
        evaluator.attend(None)
        if time.monotonic() < rested_at or (match := evaluator.next_match()) is None:
            stop.wait(IDLE_SECONDS)
            continue
        evaluator.prepare(match.revision)
        started = time.monotonic()
        evaluator.play(match, stop)
        rested_at = started + (time.monotonic() - started) / evaluator.settings.time_share
    run.beat("evaluator", match=None, revision=evaluator.revision.number, stopped=True)


class Evaluator:
    def __init__(self, run: Run) -> None:
        self.run = run
        self.journal = run.standings()
        self.standings = self.journal.totals
        self.revision = run.revision()
        self._compile()
        self._beat_due = 0.0

    def prepare(self, revision: int) -> None:
        if revision != self.revision.number:
            self.revision = self.run.revision(revision)
            self._compile()
            logger.info("Took up revision %d of the recipe.", revision)

    def next_match(self) -> Match | None:
        if self.standings.unfinished:
            return self.standings.unfinished
        self.prepare(self.run.newest_revision())
        champion, revision = self.standings.champion, self.revision.number
        if (opponent := ratings.rating_opponent(self.standings)) is not None:
            return Match(champion, opponent, "rating", revision)
        return self._challenge()

    def attend(self, match: Match | None) -> None:
        """Do what must not wait for a match to end: the heartbeat, and promotions with no gate."""
        if time.monotonic() < self._beat_due:
            return
        self._beat_due = time.monotonic() + BEAT_SECONDS
        facts = match and {
            name: getattr(match, name)
            for name in ("network", "opponent", "purpose", "points", "games")
        }
        self.run.beat("evaluator", match=facts, revision=self.revision.number)
        gate_in_hand = self.standings.unfinished and self.standings.unfinished.purpose == "gate"
        if self.settings.gate == "off" and not gate_in_hand and (challenge := self._challenge()):
            self.play(challenge, threading.Event())

    def play(self, match: Match, stop: threading.Event) -> None:
        """Play until there is a verdict or `stop` is set, saving the score now and then."""
        opponent = NetworkFile.of_run(self.run, match.opponent).weights
        try:
            players = NetworkFile.of_run(self.run, match.network).weights, opponent
        except DamagedError as error:
            if match.purpose == "rating":
                raise
            logger.warning("Passing over a candidate: %s", error)
            self._record(replace(match, verdict="rejected"))
            return
        most = self.settings.games if match.purpose == "gate" else self.settings.rating_games
        seed = [int(self.revision.run_id, 16), match.network, match.purpose == "gate"]
        scores = self._pairs.scores(players, range(match.games // 2, most // 2), seed)
        saved, saved_at = None, -SAVE_SECONDS
        while (verdict := gate.verdict(self.settings, match)) is None:
            if match != saved and (stop.is_set() or time.monotonic() >= saved_at + SAVE_SECONDS):
                self.journal.append(match.payload())
                saved, saved_at = match, time.monotonic()
            if stop.is_set() and match == saved:
                return
            self.attend(match)
            if (score := next(scores)) is not None:
                match = match.with_pair(score)
        self._record(replace(match, verdict=verdict))

    def _challenge(self) -> Match | None:
        newest = self.run.newest_network()
        if newest <= self.standings.last_candidate:
            return None
        return Match(newest, self.standings.champion, "gate", self.revision.number)

    def _record(self, match: Match) -> None:
        self.journal.append(match.payload())
        logger.info("%s", match)

    def _compile(self) -> None:
        self.settings = read_section(self.revision.sections, "evaluator", EvaluatorSettings)
        engine = Engine(self.revision.sections, self.settings.simulations)
        self._pairs = PairPlay(engine, self.settings.lanes, self.settings.opening_moves)
