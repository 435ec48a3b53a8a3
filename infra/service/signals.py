"""Letting a command finish what it is doing when it is asked to stop."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def deferred_signals() -> Iterator[Callable[[], bool]]:
    """Give a function that says whether Ctrl-C, SIGTERM or a hang-up has come in this block."""
    received: list[int] = []
    numbers = [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as it is under nohup
        numbers.append(signal.SIGHUP)
    handlers = [signal.signal(each, lambda number, _: received.append(number)) for each in numbers]
    try:
        yield lambda: bool(received)
    finally:
        for number, handler in zip(numbers, handlers, strict=True):
            signal.signal(number, handler)
