"""The dashboard that `kosumi train` serves, which ends with it and says so first."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from infra.errors import UserError
from infra.run.layout import Run
from infra.service.access import Access, read_token
from infra.service.rpc import Address
from kosumi.web import DASHBOARD_ADDRESS, server
from kosumi.web.dashboard.routes import dashboard

WATCHED_SECONDS = 4  # two of a page's refreshes


class TrainingDashboard:
    """A dashboard's address, and what its pages are told of the command that serves them."""

    def __init__(self, location: str, listen: str | None = None) -> None:
        """Take the address to `listen` on: by default the usual one, or else any free port."""
        address = Address.parse(listen or DASHBOARD_ADDRESS)
        self._access = Access(None if address.is_loopback else read_token(None))
        if not (address.is_loopback or self._access.token):
            raise UserError(f"Anyone who can reach {address} could use it. Set KOSUMI_TOKEN.")
        self._listener = server.listen(address, or_any_port=listen is None)
        self._location, self.url = location, server.url_of(self._listener)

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
