"""The evaluator: finish the match in hand, then rate a new champion or try the newest candidate."""

import logging
import threading
import time
from dataclasses import replace
from typing import get_args

import jax
import numpy as np
from prometheus_client import Counter, Gauge

from evaluator import gate, ratings
from evaluator.settings import EvaluatorSettings
from infra.errors import DamagedError
from infra.monitor import Monitor
from infra.run import Run
from infra.sections import Sections, differ, read_section
from infra.standings import Match, Verdict
from nets.file import NetworkFile, first_sound
from nets.growth import grown
from players.engine import Engine
from players.pairs import PairPlay
from players.stages import at_step, sized_for

BEAT_SECONDS = 1.0  # and longer in proportion for a store that is polled less often than that
SAVE_SECONDS = 10.0
LONGEST_CALL_SECONDS = 10.0

logger = logging.getLogger(__name__)


def evaluate(run: Run, stop: threading.Event, monitor: Monitor | None = None) -> None:
    evaluator, rested_at = Evaluator(run.leased("evaluator"), monitor), 0.0
    while not stop.is_set():
        evaluator.attend(None)
        if time.monotonic() < rested_at or (match := evaluator.next_match()) is None:
            stop.wait(run.store.poll_seconds)
            continue
        evaluator.prepare(match.revision)
        seconds = evaluator.play(match, stop)
        rested_at = time.monotonic() + seconds * (1 / evaluator.settings.time_share - 1)
    evaluator.run.beat("evaluator", match=None, revision=evaluator.revision.number, stopped=True)


class Evaluator:
    def __init__(self, run: Run, monitor: Monitor | None = None) -> None:
        self.run = run
        self.journal = run.standings()
        self.journal.take_over()
        self.standings = self.journal.totals
        self._monitor = monitor or Monitor()
        self._metrics = Metrics(self._monitor, self)
        self.revision = run.revision()
        self._sections: Sections = {}
        self._compile(at_step(self.revision.sections, run.heartbeat("learner").get("steps", 0)))
        self._beat_due = 0.0
        self._monitor.ready = True

    def prepare(self, revision: int) -> None:
        if revision != self.revision.number:
            self.revision = self.run.revision(revision)
            self._compile(self._sections)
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
        self._monitor.pulse()
        if time.monotonic() < self._beat_due:
            return
        self._beat_due = time.monotonic() + BEAT_SECONDS * max(1, self.run.store.poll_seconds)
        self.run.beat("evaluator", match=match and match.facts(), revision=self.revision.number)
        gate_in_hand = self.standings.unfinished and self.standings.unfinished.purpose == "gate"
        if self.settings.gate == "off" and not gate_in_hand and (challenge := self._challenge()):
            self.play(challenge, threading.Event())

    def play(self, match: Match, stop: threading.Event) -> float:
        """Play until there is a verdict or `stop` is set, saving the score now and then.

        Return the seconds of play. Waiting for the store, or a pause, earns no rest.
        """
        is_gate = match.purpose == "gate"
        try:
            network = NetworkFile.of_run(self.run, match.network)
        except DamagedError as error:
            logger.warning("Passing over a match: %s", error)
            self._record(replace(match, verdict="rejected" if is_gate else "rated"))
            return 0
        others = [n for n in reversed(self.standings.champions) if n < match.network]
        number, opponent = first_sound(self.run, dict.fromkeys([match.opponent, *others]))
        if number != match.opponent:
            match = Match(match.network, number, match.purpose, match.revision)

        most = self.settings.games if is_gate else self.settings.rating_games
        seed = [int(self.revision.run_id, 16), match.network, is_gate]
        self._compile(sized_for(self.revision.sections, network, opponent))
        blank = jax.tree.map(lambda each: np.zeros(each.shape, each.dtype), self._shapes)
        players = [grown(each.weights, blank) for each in (network, opponent)]
        scores = self._pairs.scores(players, range(match.games // 2, most // 2), seed)
        saved, saved_at, seconds = None, -SAVE_SECONDS, 0.0
        while (verdict := gate.verdict(self.settings, match)) is None:
            if match != saved and (stop.is_set() or time.monotonic() >= saved_at + SAVE_SECONDS):
                self.journal.append(match.payload())
                saved, saved_at = match, time.monotonic()
            if stop.is_set() and match == saved:
                return seconds
            self.attend(match)
            started, score = time.monotonic(), next(scores)
            seconds += min(time.monotonic() - started, LONGEST_CALL_SECONDS)
            if score is not None:
                match = match.with_pair(score)
                self._metrics.games.inc(2)
        self._record(replace(match, verdict=verdict))
        return seconds

    def _challenge(self) -> Match | None:
        newest = self.run.newest_network()
        if newest <= self.standings.last_candidate:
            return None
        return Match(newest, self.standings.champion, "gate", self.revision.number)

    def _record(self, match: Match) -> None:
        self.journal.append(match.payload())
        if match.verdict == "promoted":
            self.journal.summarise()  # a second copy, so that damage to one cannot undo it
        self._metrics.matches.labels(match.verdict).inc()
        logger.info("%s", match)

    def _compile(self, sections: Sections) -> None:
        """Of a run's stages, only the network's size matters to a match."""
        sections = self.revision.sections | {"network": dict(sections["network"])}
        old, self._sections = self._sections, sections
        if differ(old, sections, "game", "network", "search", "evaluator"):
            self.settings = read_section(sections, "evaluator", EvaluatorSettings)
            engine = Engine(sections, self.settings.simulations)
            self._pairs = PairPlay(engine, self.settings.lanes, self.settings.opening_moves)
            self._shapes = engine.weight_shapes()


class Metrics:
    def __init__(self, monitor: Monitor, evaluator: Evaluator) -> None:
        self._standings = standings = evaluator.standings
        self._fitted, self._elo = 0, 0.0  # the number of matches, and what came of them
        self.games = monitor.metric(Counter, "evaluator_games", "Games played.")
        self.matches = monitor.metric(Counter, "evaluator_matches", "Matches ended.", "verdict")
        for verdict in get_args(Verdict):
            self.matches.labels(verdict)
        champion = monitor.metric(Gauge, "evaluator_champion", "The champion's number.")
        champion.set_function(lambda: standings.champion)
        elo = monitor.metric(Gauge, "evaluator_champion_elo", "The newest rated champion's Elo.")
        elo.set_function(self._champion_elo)

    def _champion_elo(self) -> float:
        if len(matches := list(self._standings.matches)) > self._fitted:
            champions = set(self._standings.champions)
            rated = [each.elo for each in ratings.fit(matches) if each.network in champions]
            self._fitted, self._elo = len(matches), rated[-1]
        return self._elo
