"""Playing a match between two of a run's networks, and writing its score to the store."""

import logging
import threading
import time
from collections.abc import Callable
from dataclasses import replace

import jax
import numpy as np
from prometheus_client import Counter

from evaluator import gate
from infra.errors import DamagedError
from infra.recipe.network import NetworkSettings
from infra.run.layout import Run
from infra.run.records import to_shard
from infra.run.results import Result, results_of_old_logs
from infra.run.revision import Revision
from infra.run.standings import VERDICTS, Match, Standings, payload_of
from infra.service.monitor import Monitor
from infra.store.envelope import seal
from nets.architectures import check_weights
from nets.file import NetworkFile, first_intact
from nets.network import Weights
from players.matches.batched_player import batched_player_for
from players.matches.pairs import PairPlay
from search.memory import check_trees

SAVE_SECONDS = 10.0
LONGEST_CALL_SECONDS = 10.0  # a longer one was paused

logger = logging.getLogger(__name__)


class MatchLog:
    """The writer of a run's log of matches, which the gate's thread and the rater's share."""

    def __init__(self, run: Run, monitor: Monitor) -> None:
        self.journal, self._lock = run.standings(), threading.Lock()
        self.journal.take_over()
        self.standings = self.journal.totals
        if not self.standings.results and (old := results_of_old_logs(run.store)):
            self.journal.append(payload_of(old))
        self.games = monitor.metric(Counter, "evaluator_games", "Games played.")
        self._ended = monitor.metric(Counter, "evaluator_matches", "Matches ended.", "verdict")
        for verdict in VERDICTS:
            self._ended.labels(verdict)

    def save(self, match: Match) -> None:
        """Store a match's score so far, or its verdict."""
        with self._lock:
            self.journal.append(match.payload())
            if match.verdict == "promoted":
                self.journal.summarise()  # a second copy, so that damage to one cannot undo it
        if match.verdict:
            self._ended.labels(match.verdict).inc()
            logger.info("%s", match)

    def add(self, result: Result) -> None:
        with self._lock:
            self.journal.append(payload_of([result]))
        if result.games:
            score = result.points, result.games, result.opponent
            logger.info("Network %d took %g of %d against %s.", result.network, *score)

    def copy(self) -> Standings:
        """Give the standings as they are now, since the other thread may add to them."""
        with self._lock:
            now = self.standings
            return replace(now, matches=list(now.matches), champions=list(now.champions))


class MatchPlay:
    """One thread's matches. It follows the run's revisions, and its networks' sizes and boards."""

    def __init__(self, run: Run, log: MatchLog) -> None:
        self.revision = run.revision()
        self.settings = self.revision.recipe.evaluator
        self.recipe = self.revision.recipe  # once it is prepared, the one that it has compiled for
        self._compiled_for: object = None
        self.in_hand: Match | None = None
        self.followed_steps = 0  # of the champion whose board it plays on
        self._run, self._log = run, log

    def prepare(self) -> None:
        """Compile for the stage that the learner has reached, before there is a match to play."""
        staged = self.revision.recipe.at(self._run.heartbeat("learner").get("steps", 0))
        self._board = staged.leading_board
        self._compile(staged.network)

    def revise(self, number: int) -> None:
        if number != self.revision.number:
            self.revision = self._run.revision(number)
            self._compile(self.recipe.network)

    def resumed(self, match: Match) -> Match:
        """Go on with an unfinished match, unless a revision has changed how games are played."""
        if _terms(self._run.revision(match.revision)) == _terms(self.revision):
            return replace(match, revision=self.revision.number)
        logger.info(
            "Network %d begins its match again, because the settings changed.", match.network
        )
        return Match(match.network, match.opponent, match.purpose, self.revision.number)

    def play(self, match: Match, must_end: Callable[[], bool]) -> float:
        """Play until a verdict, or until `must_end`, which is asked between calls to the device.

        Return the seconds of play. Waiting for the store, or a pause, earns no rest.
        """
        is_gate = match.purpose == "gate"
        try:
            network = NetworkFile.of_run(self._run, match.network)
        except DamagedError as error:
            logger.warning("Skipping a match: %s", error)
            self._log.save(replace(match, verdict="rejected" if is_gate else "rated"))
            return 0
        others = [n for n in reversed(self._log.standings.champions) if n < match.network]
        number, opponent = first_intact(self._run, dict.fromkeys([match.opponent, *others]))
        self._follow(opponent if is_gate else network)
        board = self._board if self.revision.recipe.has_mix else None
        if (number, board) != (match.opponent, match.board):
            match = Match(match.network, number, match.purpose, match.revision, board=board)

        most = gate.most_games(self.settings, match, network.steps)
        seed = [self.revision.seed, match.network, is_gate]
        self._compile(
            self.recipe.sized_for(network.recipe.network, opponent.recipe.network).network
        )
        players = self._fitted(network), self._fitted(opponent)
        table, pairs, played_before = self._pairs, range(match.games // 2, most // 2), match.games
        scores = table.scores(players, pairs, seed, (match.network, match.opponent))
        saved, saved_at, seconds = None, -SAVE_SECONDS, 0.0
        while (verdict := gate.verdict(self.settings, match, network.steps)) is None:
            self.in_hand, is_ending = match, must_end()
            if match != saved and (is_ending or time.monotonic() >= saved_at + SAVE_SECONDS):
                self._log.save(match)
                saved, saved_at = match, time.monotonic()
            if is_ending:
                break
            started, score = time.monotonic(), next(scores)
            seconds += min(time.monotonic() - started, LONGEST_CALL_SECONDS)
            if score is not None:
                match = match.with_pair(score)
                self._log.games.inc(2)
        self.in_hand = None
        if verdict:
            if match.games > played_before:
                name = self._run.match_games_name(match.network, match.purpose)
                self._run.store.create(name, seal(to_shard(table.games)))
            self._log.save(replace(match, verdict=verdict))
        return seconds

    def seat(self, number: int, on_its_board: bool = False) -> tuple[int, Weights]:
        """Give the newest intact champion up to this one, with weights that `player` can play."""
        earlier = [each for each in reversed(self._log.standings.champions) if each <= number]
        number, champion = first_intact(self._run, earlier)
        if on_its_board:
            self._follow(champion)
        size, own = self.recipe.network, champion.recipe.network
        fits = self.recipe.sized_for(size, own).network == size
        self._compile(size if fits else self.recipe.sized_for(own).network)
        return number, self._fitted(champion)

    def _follow(self, champion: NetworkFile) -> None:
        """Choose the board that this champion plays most, for all that is compiled from now."""
        self.followed_steps = champion.steps
        self._board = self.revision.recipe.at(champion.steps).leading_board

    def _fitted(self, network: NetworkFile) -> Weights:
        """Pad a network of an earlier stage, so that one compiled program plays both sides."""
        check_weights(network)
        zeros = jax.tree.map(lambda x: np.zeros(x.shape, x.dtype), self._shapes)
        return self.player.model.network.grown(network.weights, zeros)

    def _compile(self, network: NetworkSettings) -> None:
        """Of a run's stages, only the network's size and the board matter to a match."""
        self.recipe = recipe = replace(self.revision.recipe.on(self._board), network=network)
        needed = recipe.game, recipe.network, recipe.search, recipe.evaluator, recipe.cpu
        if needed != self._compiled_for:
            self._compiled_for, self.settings = needed, recipe.evaluator
            if jax.default_backend() == "cpu":
                check_trees(recipe, self.settings.lanes, self.settings.simulations)
            self.player = batched_player_for(recipe, self.settings.simulations)
            terms = self.settings.lanes, self.settings.opening_moves, self.settings.noise
            self._pairs = PairPlay((self.player, self.player), *terms)
            self._shapes = self.player.model.network.weight_shapes()


def _terms(revision: Revision) -> tuple[object, ...]:
    """Give the settings that decide a match's games, which a score under others cannot join."""
    recipe, settings = revision.recipe, revision.recipe.evaluator
    playing = settings.simulations, settings.opening_moves, settings.noise
    return recipe.game, recipe.search.for_match(settings.simulations), playing
