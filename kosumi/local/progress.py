"""What `kosumi train` shows as it runs: a live panel on a terminal, or else plain lines."""

import shutil
import time
from typing import Any

from rich.console import Console
from rich.live import Live
from rich.text import Text

from evaluator.ratings import fit
from infra.run.layout import Run
from infra.store.folder import FolderStore
from kosumi.runs.status import evaluator_activity, learner_activity
from nets.file import Succession

PLAIN_LINE_SECONDS = 10
FULL_BYTES = 1 << 20


class Progress:
    """The terminal's view of a run in training."""

    def __init__(self, run: Run, seconds: float | None) -> None:
        self._run, self._seconds, self._started = run, seconds, time.time()
        self._ledger, self._standings = run.ledger(), run.standings()
        self._succession = Succession(run)
        self._matches_told = len(self._standings.totals.matches)
        self._positions_at_start = self._ledger.totals.positions
        self._champion = self._describe_champion()
        self._line_due = self._look_due = 0.0
        self._troubled = False
        self._console = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
        self._live = Live(console=self._console, auto_refresh=False, transient=True)

    def __enter__(self) -> "Progress":
        if self._console.is_interactive:
            self._live.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._live.stop()

    def say(self, event: str) -> None:
        self._console.print(f"{_clock(time.time() - self._started)}  {event}")

    def tell_matches(self) -> None:
        matches = self._standings.catch_up().matches
        if fresh := matches[self._matches_told :]:
            self._matches_told, self._champion = len(matches), self._describe_champion()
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
            trouble = "the disk is full" if self._is_disk_full() else None
        except OSError as error:
            trouble = f"cannot read {self._run.location}: {error.strerror or error}"
        if bool(trouble) != self._troubled:
            self.say(f"{trouble}; the run waits" if trouble else "the store works again")
        self._troubled = bool(trouble)

    def _is_disk_full(self) -> bool:
        store = self._run.store
        return isinstance(store, FolderStore) and shutil.disk_usage(store.root).free < FULL_BYTES

    def _show(self) -> None:
        self.tell_matches()
        ledger, elapsed = self._ledger.catch_up(), time.time() - self._started
        learner, evaluator = map(self._recent_heartbeat, ("learner", "evaluator"))
        rate = (ledger.positions - self._positions_at_start) / max(elapsed, 1)
        played = f"{ledger.games:,} games, {ledger.positions:,} positions ({rate:,.0f}/s)"
        trained = (
            f"step {learner['steps']:,}, {learner_activity(learner)}" if learner else "starting"
        )
        if self._console.is_interactive:
            limit = f" of {_clock(self._seconds).strip()}" if self._seconds else ""
            rows = {
                "time": f"{_clock(elapsed).strip()}{limit} (Ctrl-C stops and saves)",
                "self-play": played if learner.get("actors") else f"{played}, compiling",
                "learner": trained,
                "evaluator": evaluator_activity(evaluator) if evaluator else "starting",
                "champion": self._champion,
            }
            panel = "".join(f"\n{label:10} {text}" for label, text in rows.items())
            self._live.update(Text(panel, no_wrap=True, overflow="ellipsis"), refresh=True)
        elif elapsed >= self._line_due:
            self._line_due += PLAIN_LINE_SECONDS
            self.say(f"{played} | {trained} | champion: {self._champion}")

    def _recent_heartbeat(self, role: str) -> dict[str, Any]:
        beat = self._run.heartbeat(role)
        return beat if beat.get("time", 0) > self._started else {}

    def _describe_champion(self) -> str:
        standings = self._succession.of(self._standings.totals)
        ratings = [each for each in fit(standings.matches) if each.network == standings.champion]
        elo = "".join(
            f", Elo {each.elo:.0f} +/- {each.error:.0f}" for each in ratings if each.error
        )
        return f"network {standings.champion}{elo}"


def _clock(seconds: float) -> str:
    minutes, seconds = divmod(int(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}:{minutes:02}:{seconds:02}" if hours else f"{minutes:2}:{seconds:02}"
