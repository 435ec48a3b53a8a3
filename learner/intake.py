"""Taking games in: validate them, store them, and only then add them to the window."""

import logging
from collections.abc import Sequence

from board.game import Game
from infra.records import from_shard, move_count, to_shard
from infra.run import Run
from infra.stubs.selfplay_pb2 import GameRecord
from learner.replay import Refused, Replayed, Replayer
from learner.resignation import Resignation
from learner.settings import LearnerSettings
from learner.window import Window, position_limit

RELOAD_GAMES = 512  # at a time

logger = logging.getLogger(__name__)


class Intake:
    def __init__(self, run: Run, game: Game, settings: LearnerSettings) -> None:
        self.settings = settings
        self.window = Window(game)
        self.resign_below: float | None = None
        self.refused = 0
        self._journal = run.ledger()
        self.ledger = self._journal.totals
        self._replayer = Replayer(game)
        self._resignation = Resignation()

    def reload(self) -> None:
        """Fill the window from the newest shards, reading no further back than it reaches."""
        log, first = self._journal.log, self._journal.length
        games = positions = 0
        limit = position_limit(self.settings, self.ledger.positions)
        while first > 0 and games < self.settings.window_games and positions < limit:
            first -= 1
            for records in map(from_shard, log.readable([first])):
                games += len(records)
                positions += sum(map(move_count, records))
        waiting: list[GameRecord] = []
        for payload in log.readable(range(first, self._journal.length)):
            waiting += from_shard(payload)
            if len(waiting) >= RELOAD_GAMES:
                self._learn_from(self._judge(waiting)[0])
                waiting = []
        self._learn_from(self._judge(waiting)[0])

    def take(self, records: Sequence[GameRecord]) -> list[Refused]:
        """When this returns, each record is durable, exactly once, or else is refused."""
        accepted, refused = self._judge(self.ledger.unseen(records))
        if accepted:
            self._journal.append(to_shard(game.record for game in accepted))
            self._learn_from(accepted)
        return refused

    def _judge(self, records: Sequence[GameRecord]) -> tuple[list[Replayed], list[Refused]]:
        verdicts = self._replayer.replay(records)
        refused = [verdict for verdict in verdicts if isinstance(verdict, Refused)]
        for record, reason in refused:
            logger.warning(
                "Refused game %d of actor %016x: %s.", record.sequence, record.actor, reason
            )
        self.refused += len(refused)
        return [verdict for verdict in verdicts if isinstance(verdict, Replayed)], refused

    def _learn_from(self, games: Sequence[Replayed]) -> None:
        self.window.add(games, self.settings, self.ledger.positions)
        self._resignation.add(games)
        self.resign_below = self._resignation.threshold(self.settings.false_resignations)
