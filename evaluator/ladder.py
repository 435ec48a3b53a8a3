"""A champion plays rounds against a ladder, until its place there is known.

These games are fresh, so unlike the match that promoted it they hold no more than their share of
luck. They are kept as scores alone: a rung's moves never reach the training.
"""

import logging
import time
from collections.abc import Callable, Mapping, Sequence

from board.registry import GameSettings
from infra.errors import UserError
from infra.recipe.evaluator import EvaluatorSettings
from infra.run.layout import Run
from infra.run.rounds import Round
from nets.network import Weights
from players.ladder.file import Ladder, Rung, ladder_for
from players.ladder.games import RungGames
from players.ladder.placing import Row, place
from players.matches.batched_player import BatchedPlayer

ROUND_GAMES = 32
SETTLED_ERROR, SETTLED_GAMES = 90, 160  # a champion plays on until it has either
MOST_GAMES = 400  # for one that lasts
MOST_CANDIDATES_BEHIND = 20  # beyond which an earlier champion's place is of no more interest
LONGEST_CALL_SECONDS = 10.0  # a longer one was paused

logger = logging.getLogger(__name__)


def is_settled(ladder: Ladder, rows: Sequence[Row]) -> bool:
    """Say whether a champion's first rounds are over."""
    if not rows:
        return False
    _, error, _, games = place(rows)
    return error <= SETTLED_ERROR or games >= SETTLED_GAMES or is_beyond(ladder, rows)


def is_beyond(ladder: Ladder, rows: Sequence[Row]) -> bool:
    """Say whether it has won every game against the top rung, or lost all against the lowest."""
    elos = [rung.elo for rung in ladder.rungs]
    return any((elo, points) in ((max(elos), games), (min(elos), 0)) for elo, points, games in rows)


class LadderRater:
    """A run's ladder, and which champion is due to play on it."""

    def __init__(self, run: Run) -> None:
        self._run, self.journal, self._is_writer = run, run.rounds(), False
        self._games: RungGames | None = None
        self._lost = set[int]()
        self._terms: tuple[EvaluatorSettings, GameSettings] | None = None

    def configure(self, settings: EvaluatorSettings, game: GameSettings) -> None:
        if (settings, game) == self._terms:
            return
        self._settings, self._terms = settings, (settings, game)
        try:
            ladder = ladder_for(game, settings.ladder)
        except UserError as error:
            logger.warning("Champions will not be placed. %s", error)
            ladder = None
        self._games = RungGames(ladder) if ladder else None

    def due(self, champion: int, is_last: bool) -> int | None:
        """Finish with the one in hand, unless it is far older, or this champion `is_last`."""
        if not self._games or champion in self._lost:
            return None
        if is_last:
            return None if self.is_settled(champion) else champion
        ladder, rows = self._games.ladder, self._rows(self._games.ladder)
        recent = [each for each in rows if champion <= each + MOST_CANDIDATES_BEHIND]
        if recent and not self.is_settled(in_hand := max(recent)):
            return in_hand
        own = rows.get(champion, [])
        has_had_enough = sum(games for *_, games in own) >= MOST_GAMES or is_beyond(ladder, own)
        return None if has_had_enough else champion

    def is_settled(self, network: int) -> bool:
        if not self._games or network in self._lost:
            return True
        return is_settled(ladder := self._games.ladder, self._rows(ladder).get(network, []))

    def pass_over(self, network: int) -> None:
        self._lost.add(network)

    def play_round(
        self,
        network: int,
        ours: BatchedPlayer,
        weights: Weights,
        own_elos: Mapping[int, float],
        between_calls: Callable[[], None],
    ) -> float:
        """Return the seconds of play. The run's own ratings suggest which rung to try first."""
        assert self._games
        ladder, lanes = self._games.ladder, self._settings.lanes
        rung, games = (
            self._next_rung(ladder, network, own_elos),
            max(ROUND_GAMES, lanes + lanes % 2),
        )
        try:
            scores = self._games.in_lanes(ours, weights, rung, games, lanes)
        except (UserError, OSError) as error:
            logger.warning("Champions will not be placed, as a rung cannot be read: %s", error)
            self._games = None
            return 0
        points, seconds, started = 0.0, 0.0, time.monotonic()
        for score in scores:
            seconds += min(time.monotonic() - started, LONGEST_CALL_SECONDS)
            between_calls()
            points, started = points + 2 * (score or 0), time.monotonic()
        if not self._is_writer:
            self.journal.take_over()
            self._is_writer = True
        terms = ladder.name, self._settings.simulations
        self.journal.append(Round(*terms, network, rung.name, rung.elo, points, games).payload())
        logger.info("Network %d took %g of %d against %s.", network, points, games, rung.name)
        return seconds

    def _rows(self, ladder: Ladder) -> dict[int, list[Row]]:
        return self.journal.totals.under(ladder.name, self._settings.simulations).rows

    def _next_rung(self, ladder: Ladder, network: int, own_elos: Mapping[int, float]) -> Rung:
        rows = self._rows(ladder)
        if not rows and (earlier := self.journal.totals.rows):  # as on the board before this one
            return ladder.next_rung([], place(earlier[max(earlier)]).elo)
        if not rows and self._run.revision().origin:  # it is trained, so do not climb from the foot
            return ladder.next_rung([], max(rung.elo for rung in ladder.rungs))
        last = max(rows, default=0)
        start = place(rows[last]).elo if rows else min(rung.elo for rung in ladder.rungs)
        gain = own_elos.get(network, 0) - own_elos.get(last, 0) if network in own_elos else 0
        return ladder.next_rung(rows.get(network, []), start + gain)
