"""--tensorboard: following live runs into TensorBoard's event files, by training step."""

import logging
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from importlib import import_module
from pathlib import Path

from infra.errors import UserError
from infra.run.layout import Run
from kosumi.runs.history import HistoryRows

LOOK_SECONDS = 5
GROUPS = {"loss_": "loss/", "held_out_": "held_out/"}

logger = logging.getLogger(__name__)


class Events:
    """One run's events. A figure is written when it is first known, and not as it is refined."""

    def __init__(self, run: Run, folder: Path) -> None:
        # From step 0, so that TensorBoard drops what an earlier follower wrote here.
        self.writer = import_module("tensorboardX").SummaryWriter(str(folder), purge_step=0)
        self._history, self._written = HistoryRows(run), set[tuple[str, int]]()

    def catch_up(self) -> None:
        for row in self._history.rows():
            for key, figure in row.items():
                if (
                    figure is not None
                    and key != "steps"
                    and (key, row["network"]) not in self._written
                ):
                    self._written.add((key, row["network"]))
                    self.writer.add_scalar(_tag(key), float(figure), row["steps"])
        self.writer.flush()


@contextmanager
def logging_to(folder: Path | None, runs: Sequence[Run]) -> Iterator[None]:
    """Several runs each get a folder inside this one."""
    with ExitStack() as stack:
        for place, run in enumerate(runs if folder else ()):
            assert folder
            own = folder / f"{place + 1}-{Path(run.location).name}" if len(runs) > 1 else folder
            events, done = Events(Run(run.location), own), threading.Event()
            (thread := threading.Thread(target=_follow, args=(events, done), daemon=True)).start()
            stack.callback(events.writer.close)
            stack.callback(thread.join)
            stack.callback(done.set)
        yield


def _follow(events: Events, done: threading.Event) -> None:
    is_last = False
    while not is_last:
        is_last = done.wait(LOOK_SECONDS)
        try:
            events.catch_up()
        except (OSError, UserError) as error:
            logger.warning("TensorBoard's log is behind: %s", error)


def _tag(key: str) -> str:
    group = next(filter(key.startswith, GROUPS), None)
    return GROUPS[group] + key.removeprefix(group) if group else f"run/{key}"
