"""A progress bar on standard error, which leaves nothing behind and shows only on a terminal."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from infra.text import printable


@contextmanager
def bar(label: str) -> Iterator[Callable[[int, int], None]]:
    """Give a function that takes how much is done, and how much there is."""
    name, console = TextColumn("{task.description}", markup=False), Console(file=sys.__stderr__)
    columns = name, BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as shown:
        task = shown.add_task(printable(label), total=None)
        yield lambda done, total: shown.update(task, completed=done, total=total)
