"""The evaluator: finish the match in hand, then rate a new champion or try the newest candidate.

Between matches it places the champion on the ladder, or has it meet a yardstick, if either is due.
"""

import logging
import threading
import time
from collections.abc import Collection
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial

import jax
import numpy as np

from board.registry import arena_for
from evaluator import gate, ratings
from evaluator.ladder import LONGEST_CALL_SECONDS, Climber
from evaluator.metrics import Metrics
from evaluator.settings import EvaluatorSettings
from evaluator.yardsticks import Yardsticks
from infra.errors import DamagedError, StoppedError
from infra.run.ending import ending_of, has_ended
from infra.run.layout import Revision, Run
from infra.run.records import to_shard
from infra.run.sections import Sections, differ, read_game, read_section
from infra.run.standings import Match
from infra.service.compiling import free_memory_after_compiling
from infra.service.monitor import Monitor
from infra.store.envelope import seal
from nets.boards import has_mix, leading_board, on_board
from nets.file import NetworkFile, first_intact
from nets.network import Weights
from nets.stages import at_step, holds, sized_for
from players.matches.gate_player import GatePlayer
from players.matches.pairs import PairPlay
from players.matches.turns import turns_for
from search.memory import check_trees
from search.settings import SearchSettings

BEAT_SECONDS = 1.0  # and longer in proportion for a store that is polled less often than that
SAVE_SECONDS = 10.0

logger = logging.getLogger(__name__)


def evaluate(
    run: Run, stop: threading.Event, monitor: Monitor | None = None, allowed: Collection[str] = ()
) -> None:
    """`allowed` are the yardsticks' commands that may be run."""
    free_memory_after_compiling()
    evaluator, rested_at = Evaluator(run.leased("evaluator"), monitor), 0.0
    with closing(Yardsticks(evaluator.run, allowed)) as yardsticks:
        while not stop.is_set():
            evaluator.attend(None)
            # Once the learner has stopped, nobody needs the time that a rest would leave them.
            if time.monotonic() < rested_at and not (evaluator.is_outdated or evaluator.is_alone):
                stop.wait(run.store.poll_seconds)
                continue
            seconds, match = 0.0, evaluator.next_match()
            if match:
                seconds = evaluator.play(match, stop)
            seconds += evaluator.climb(stop)
            if not match:
                evaluator.note_idleness()
            if limit := evaluator.ending:
                logger.info("%s", has_ended(limit))
                break
            seconds += evaluator.meet_a_yardstick(yardsticks, stop)
            rested_at = time.monotonic() + seconds * (1 / evaluator.settings.time_share - 1)
            if not seconds:
                stop.wait(run.store.poll_seconds)
    evaluator.beat(None, stopped=True)


class Evaluator:
    """The matches of a run: which is due, playing it, and recording its verdict."""

    def __init__(self, run: Run, monitor: Monitor | None = None) -> None:
        self.run = run
        self.journal = run.standings()
        self.journal.take_over()
        self.standings = self.journal.totals
        self._monitor = monitor or Monitor()
        self.revision, self._climber = run.revision(), Climber(run)
        rounds = self._climber.journal.totals
        self._metrics = Metrics(
            self._monitor, self.standings, rounds, lambda: self.revision.sections
        )
        self._sections: Sections = {}
        staged = at_step(self.revision.sections, run.heartbeat("learner").get("steps", 0))
        self._board = leading_board(staged)
        self._compile(staged)
        self._beat_due, self.is_outdated, self.is_alone = 0.0, False, False
        self._has_ended = False
        self._done_with: int | None = None  # the newest network, when there was last nothing to do
        self._monitor.ready = True

    def next_match(self) -> Match | None:
        """Take up the newest revision, and choose what to play under it."""
        self._revise()
        champion, revision = self.standings.champion, self.revision.number
        if match := self.standings.unfinished:
            if _terms(self.run.revision(match.revision)) == _terms(self.revision):
                return replace(match, revision=revision)
            logger.info("Network %d begins its match again, on new terms.", match.network)
            return Match(match.network, match.opponent, match.purpose, revision)
        opponent = ratings.rating_opponent(self.standings, self.settings.rating_spacing)
        if opponent is not None:
            return Match(champion, opponent, "rating", revision)
        return self._challenge()

    def attend(self, match: Match | None, promoting: bool = True) -> None:
        """Do what must not wait for a match to end: the heartbeat, and promotions with no gate."""
        self._monitor.pulse()
        if time.monotonic() < self._beat_due:
            return
        self._beat_due = time.monotonic() + BEAT_SECONDS * max(1, self.run.store.poll_seconds)
        self.beat(match)
        self.is_outdated = self.run.newest_revision() > self.revision.number
        learner = self.run.heartbeat("learner")
        self.is_alone, self._has_ended = bool(learner.get("stopped")), bool(learner.get("ended"))
        gate_in_hand = self.standings.unfinished and self.standings.unfinished.purpose == "gate"
        has_no_gate = self.settings.gate == "off" and promoting and not gate_in_hand
        if has_no_gate and (challenge := self._challenge()):
            self.play(challenge, threading.Event())

    def beat(self, match: Match | None, **more: bool) -> None:
        facts = {"match": match and match.facts(), "revision": self.revision.number}
        entries = {"matches": self.journal.length, "ladder": self._climber.journal.length}
        self.run.beat("evaluator", **facts, done_with=self._done_with, entries=entries, **more)

    def note_idleness(self) -> None:
        """No match is due. Say so, if the champion is placed too, as `train` ends only then."""
        if self.is_alone and (
            not self._climbs or self._climber.is_settled(self.standings.champion)
        ):
            self._done_with = self.standings.last_candidate

    @property
    def ending(self) -> str | None:
        """Name the limit that the run has reached, once nothing is left to do here."""
        is_done = self._has_ended and self._done_with == self.run.newest_network()
        return ending_of(self.run) if is_done else None

    def play(self, match: Match, stop: threading.Event) -> float:
        """Play until a verdict, a `stop` or a new revision, saving the score now and then.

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
        number, opponent = first_intact(self.run, dict.fromkeys([match.opponent, *others]))
        self._follow(opponent if is_gate else network)
        board = self._board if has_mix(self.revision.sections) else None
        if (number, board) != (match.opponent, match.board):
            match = Match(match.network, number, match.purpose, match.revision, board=board)

        most = gate.most_games(self.settings, match, network.steps)
        seed = [self.revision.seed, match.network, is_gate]
        self._compile(sized_for(self.revision.sections, network, opponent))
        players = self._fitted(network), self._fitted(opponent)
        table, pairs, played_before = self._pairs, range(match.games // 2, most // 2), match.games
        scores = table.scores(players, pairs, seed, (match.network, match.opponent))
        saved, saved_at, seconds = None, -SAVE_SECONDS, 0.0
        while (verdict := gate.verdict(self.settings, match, network.steps)) is None:
            must_end = stop.is_set() or self.is_outdated
            if match != saved and (must_end or time.monotonic() >= saved_at + SAVE_SECONDS):
                self.journal.append(match.payload())
                saved, saved_at = match, time.monotonic()
            if must_end:
                return seconds
            self.attend(match)
            started, score = time.monotonic(), next(scores)
            seconds += min(time.monotonic() - started, LONGEST_CALL_SECONDS)
            if score is not None:
                match = match.with_pair(score)
                self._metrics.games.inc(2)
        if match.games > played_before:
            name = self.run.match_games_name(match.network, match.purpose)
            self.run.store.create(name, seal(to_shard(table.games)))
        self._record(replace(match, verdict=verdict))
        return seconds

    def climb(self, stop: threading.Event) -> float:
        """Play one round on the ladder, if one is due, and return its seconds."""
        due = self._climber.due(self.standings.champion, self.is_alone) if self._climbs else None
        if stop.is_set() or due is None:
            return 0
        number, weights = self._champion_up_to(due)
        if number != due:  # its file is lost, and the next champion will have a turn
            self._climber.pass_over(due)
            return 0
        with suppress(StoppedError):
            attend = partial(self._attend_or_stop, stop, promoting=True)
            own = {each.network: each.elo for each in ratings.fit(self.standings.matches)}
            return self._climber.play_round(number, self._turns, weights, own, attend)
        return 0

    def meet_a_yardstick(self, yardsticks: Yardsticks, stop: threading.Event) -> float:
        """Have the champion play one game, if one is due, and return its seconds."""
        number = self.standings.champion
        if stop.is_set() or not number or not (due := yardsticks.due(self.settings, number)):
            return 0
        number, weights = self._champion_up_to(number)
        self._champion.use(weights)
        with suppress(StoppedError):
            attend = partial(self._attend_or_stop, stop, promoting=False)
            return yardsticks.meet(
                due, self._sections, (number, self._champion), self._arena, attend
            )
        return 0

    @property
    def _climbs(self) -> bool:
        """Network 0 is worth placing only if it was trained elsewhere."""
        return bool(self.standings.champion or self.revision.origin)

    def _attend_or_stop(self, stop: threading.Event, promoting: bool) -> None:
        self.attend(None, promoting)
        if stop.is_set():
            raise StoppedError

    def _champion_up_to(self, number: int) -> tuple[int, Weights]:
        earlier = [each for each in reversed(self.standings.champions) if each <= number]
        number, champion = first_intact(self.run, earlier)
        if not holds(self._sections, champion):
            self._compile(sized_for(self._sections, champion))
        return number, self._fitted(champion)

    def _follow(self, champion: NetworkFile) -> None:
        """Choose the board that this champion plays most, for all that is compiled from now."""
        self._board = leading_board(at_step(self.revision.sections, champion.steps))

    def _revise(self) -> None:
        if (revision := self.run.newest_revision()) != self.revision.number:
            self.revision, self.is_outdated = self.run.revision(revision), False
            self._compile(self._sections)
            logger.info("Took up revision %d of the recipe.", revision)

    def _fitted(self, network: NetworkFile) -> Weights:
        """Pad a network of an earlier stage, so that one compiled program plays both sides."""
        zeros = jax.tree.map(lambda x: np.zeros(x.shape, x.dtype), self._shapes)
        return self._network.grown(network.weights, zeros)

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
        """Of a run's stages, only the network's size and the board matter to a match."""
        sections = {
            **on_board(self.revision.sections, self._board),
            "network": dict(sections["network"]),
        }
        old, self._sections = self._sections, sections
        if differ(old, sections, "game", "network", "search", "evaluator", "cpu"):
            self.settings = read_section(sections, "evaluator", EvaluatorSettings)
            if jax.default_backend() == "cpu":
                check_trees(sections, self.settings.lanes, self.settings.simulations)
            logger.info("Compiling the matches.")
            self._turns = turns_for(sections, self.settings.simulations)
            model, game = self._turns.model, read_game(sections)
            terms = self.settings.lanes, self.settings.opening_moves, self.settings.noise
            self._pairs = PairPlay((self._turns, self._turns), *terms)
            self._network, self._arena = model.network, arena_for(game)
            self._climber.configure(self.settings, game)
            self._champion = GatePlayer("the champion", model, self._arena)
            self._shapes = model.network.weight_shapes()


def _terms(revision: Revision) -> tuple[object, ...]:
    """Give the settings that decide a match's games, which a score under others cannot join."""
    sections = revision.sections
    settings = read_section(sections, "evaluator", EvaluatorSettings)
    search = read_section(sections, "search", SearchSettings)
    playing = settings.simulations, settings.opening_moves, settings.noise
    return read_game(sections), search.for_match(settings.simulations), playing
