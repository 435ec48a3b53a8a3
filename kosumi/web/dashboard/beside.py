"""The dashboard that `kosumi train` serves, which ends with it and says so first."""

import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from infra.run.layout import Run
from infra.service.access import Access
from kosumi.web import server
from kosumi.web.dashboard.routes import dashboard

WATCHED_SECONDS = 4  # two of a page's refreshes


class Beside:
    """A dashboard's address, and what its pages are told of the command that serves them."""

    def __init__(self, location: str, listener: socket.socket, access: Access) -> None:
        self._location, self._listener, self._access = location, listener, access
        self.url = server.url_of(listener)

    @contextmanager
    def serving(self, command: str) -> Iterator[None]:
        """`command` is how to look at the run afterwards."""
        asked_at, has_ended = -float("inf"), threading.Event()

        def training() -> dict[str, Any]:
            nonlocal asked_at
            asked_at = time.monotonic()
            return {"has_ended": has_ended.is_set(), "command": command}

        app = dashboard([Run(self._location)], self._access, training)
        with server.serving(app, self._listener):
            yield
            has_ended.set()
            if time.monotonic() < asked_at + WATCHED_SECONDS:
                time.sleep(WATCHED_SECONDS)  # for each open page to hear of it
