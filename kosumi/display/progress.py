"""What `kosumi train` shows as it runs: a live panel on a terminal, or else plain lines."""

import shutil
import time
from typing import Any, TextIO

from rich.console import Console
from rich.live import Live
from rich.text import Text

from evaluator.assessment import Assessment, written
from infra.run.layout import Run
from infra.run.limit import limiting_role
from infra.run.symptoms import symptoms
from infra.store.folder import FolderStore
from infra.text import printable
from kosumi.display.summary import evaluator_activity, learner_activity
from kosumi.operations.train import Watcher
from kosumi.runs.counts import GameCounter

PLAIN_LINE_SECONDS = 10
FULL_BYTES = 32 << 20  # the largest shard. A write that fails leaves its room free again.
FULL_DISK = "the disk is full, or nearly; the run waits whenever a write does not fit"


class LiveProgress(Watcher):
    """The terminal's view of a run in training."""

    def __init__(self, run: Run, seconds: float | None, terminal: TextIO | None) -> None:
        self._run, self._seconds, self._started = run, seconds, time.time()
        self._counter, self._assessment = GameCounter(run), Assessment(run)
        self._matches_told = len(self._assessment.standings.matches)
        self._positions_at_start = self._counter.counts({}).positions
        self._line_due = self._look_due = 0.0
        self._troubled = False
        self._symptoms = dict[str, str]()
        self._symptoms_told = set[str]()
        self._console = Console(
            file=terminal,
            force_jupyter=False,
            markup=False,
            highlight=False,
            emoji=False,
            soft_wrap=True,
        )
        self._live = Live(console=self._console, auto_refresh=False, transient=True)

    def __enter__(self) -> "LiveProgress":
        if self._console.is_interactive:
            self._live.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._live.stop()

    def say(self, event: str) -> None:
        self._console.print(f"{_clock(time.time() - self._started)}  {printable(event)}")

    def tell_matches(self) -> None:
        matches = self._assessment.catch_up().standings.matches
        fresh, self._matches_told = matches[self._matches_told :], len(matches)
        for match in fresh:
            if match.purpose == "gate":
                self.say(str(match))

    def update(self) -> None:
        """Look at the store, if it is time to. The roles outlast its failures, and so does this."""
        if time.monotonic() < self._look_due:
            return
        self._look_due = time.monotonic() + self._run.store.poll_seconds
        try:
            self._show()
            trouble = FULL_DISK if self._is_disk_full() else None
        except OSError as error:
            trouble = f"cannot read {self._run.location}: {error.strerror or error}; the run waits"
        if bool(trouble) != self._troubled:
            self.say(trouble or "the store works again")
        self._troubled = bool(trouble)

    def _is_disk_full(self) -> bool:
        store = self._run.store
        return isinstance(store, FolderStore) and shutil.disk_usage(store.root).free < FULL_BYTES

    def _show(self) -> None:
        self.tell_matches()
        learner, evaluator = map(self._recent_heartbeat, ("learner", "evaluator"))
        learner = learner if "steps" in learner else {}  # one that finds the run ended has none
        self._tell_symptoms(learner)
        ledger, elapsed = self._counter.counts(learner), time.time() - self._started
        estimates = self._estimates()
        rate = (ledger.positions - self._positions_at_start) / max(elapsed, 1)
        played = f"{ledger.games:,} games, {ledger.positions:,} positions ({rate:,.0f}/s)"
        trained = (
            f"step {learner['steps']:,}, {learner_activity(learner)}" if learner else "starting"
        )
        if self._console.is_interactive:
            limit = f" of {_clock(self._seconds).strip()}" if self._seconds else ""
            rows = estimates | {
                "time": f"{_clock(elapsed).strip()}{limit} (Ctrl-C stops and saves)",
                "self-play": played if learner.get("actors") else f"{played}, compiling",
                "learner": trained,
                "evaluator": evaluator_activity(evaluator) if evaluator else "starting",
            }
            if role := limiting_role(learner):
                rows["limit"] = f"the {role}"
            panel = "".join(f"\n{label:10} {text}" for label, text in rows.items())
            panel += "".join(f"\n{'warning':10} {printable(s)}" for s in self._symptoms.values())
            self._live.update(Text(panel, no_wrap=True, overflow="ellipsis"), refresh=True)
        elif elapsed >= self._line_due:
            self._line_due += PLAIN_LINE_SECONDS
            strength = estimates.get("strength") or f"champion: {estimates['champion']}"
            self.say(f"{strength} | {played} | {trained}")

    def _tell_symptoms(self, learner: dict[str, Any]) -> None:
        """Say each once, as it may come and go. The panel shows it for as long as it lasts."""
        sides = self._assessment.revision.recipe.game.sides
        self._symptoms = symptoms(self._assessment.moments, learner, sides)
        for kind, sentence in self._symptoms.items():
            if kind not in self._symptoms_told:
                self._symptoms_told.add(kind)
                self.say(sentence)

    def _recent_heartbeat(self, role: str) -> dict[str, Any]:
        beat = self._run.heartbeat(role)
        return beat if beat.get("time", 0) > self._started else {}

    def _estimates(self) -> dict[str, str]:
        """Give the panel's first rows. With no ladder, the champion is rated from network 0."""
        found, ratings = self._assessment.to_json(), self._assessment.ratings
        number = ratings.standings.champion
        rows, champion = {}, f"network {number}"
        if strength := found["strength"]:
            shown = ratings.shown(ratings.placings[strength["network"]])
            marks = strength["marks"][:1]
            others = "".join(f"; {each['name']} {each['playing_elo']:,}" for each in marks)
            rows["strength"] = printable(f"Elo {written(shown)}{others}")
        elif number and number in ratings.fit and not ratings.has_ladder:
            (own,) = ratings.fit.from_network_zero([number])
            champion += f", Elo {written(own)} from network 0"
        if found["trend"]:
            rows["trend"] = found["trend"]["sentence"]
        return rows | {"champion": champion}


def _clock(seconds: float) -> str:
    minutes, seconds = divmod(int(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}:{minutes:02}:{seconds:02}" if hours else f"{minutes:2}:{seconds:02}"
