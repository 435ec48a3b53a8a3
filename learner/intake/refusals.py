"""Games and streams that the learner turns away, counted by cause and by actor."""

import logging
import threading
from collections import Counter
from typing import Any, Literal, NamedTuple, get_args

from infra.stubs.selfplay_pb2 import GameRecord

Cause = Literal["illegal", "malformed", "non_finite", "oversized", "stale", "foreign", "token"]
CAUSES: tuple[Cause, ...] = get_args(Cause)
MOST_ACTORS = 100  # those refused most recently

logger = logging.getLogger(__name__)


class Refused(NamedTuple):
    """A game that will not be stored, and why."""

    record: GameRecord
    reason: str
    cause: Cause = "malformed"


class Refusals:
    """Counts of what has been turned away."""

    def __init__(self) -> None:
        self.by_cause = Counter(dict.fromkeys(CAUSES, 0))
        self.games = 0  # the other refusals are of streams
        self._by_actor: dict[int, Counter[Cause]] = {}
        self._lock = threading.Lock()

    def add_game(self, refused: Refused) -> None:
        self.games += 1
        record = refused.record
        self.add(record.actor, refused.cause, f"game {record.sequence}", refused.reason)

    def add(self, actor: int, cause: Cause, what: str, reason: str) -> None:
        with self._lock:
            self.by_cause[cause] += 1
            counts = self._by_actor[actor] = self._by_actor.pop(actor, Counter())
            counts[cause] += 1
            if len(self._by_actor) > MOST_ACTORS:
                del self._by_actor[next(iter(self._by_actor))]
        if (
            count := counts[cause]
        ).bit_count() == 1:  # ever more rarely, so as not to flood the log
            logger.warning(
                "Refused %s of actor %016x (%s, %d so far): %s.", what, actor, cause, count, reason
            )

    def to_json(self) -> dict[str, Any]:
        with self._lock:
            by_actor = {f"{actor:016x}": dict(counts) for actor, counts in self._by_actor.items()}
            return {"refused": self.by_cause.total(), "refused_by_actor": by_actor}
