"""Roles as real processes on loopback, for the benchmarks that need a cluster."""

import os
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from contextlib import closing, suppress
from http.client import HTTPConnection
from pathlib import Path

import psutil
from prometheus_client.parser import text_string_to_metric_families

ROOT = Path(__file__).parents[2]


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def wait_for(
    condition: Callable[[], object], what: str, seconds: float = 300, pause: float = 0.1
) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"gave up waiting for {what}")
        time.sleep(pause)


class Role:
    """One process with one XLA thread. Leaving the `with` block kills it."""

    def __init__(
        self,
        arguments: list[str],
        log: Path,
        core: int | None = None,
        environment: Mapping[str, str] = {},
    ) -> None:
        self.metrics_port = free_port()
        own = {"PJRT_NPROC": "1", "JAX_PLATFORMS": "cpu", "PYTHONPATH": str(ROOT), **environment}
        command = [sys.executable, "-P", "-m", "kosumi", *arguments]
        with log.open("ab") as output:
            self.process = psutil.Popen(
                [*command, f"--metrics=127.0.0.1:{self.metrics_port}"],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                env=os.environ | own,
            )
        if core is not None:
            self.process.cpu_affinity([core])  # before it has started any thread

    def __enter__(self) -> "Role":
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(psutil.NoSuchProcess):
            self.process.kill()
        self.process.wait()

    def metrics(self, token: str | None = None) -> dict[str, float]:
        """Return each metric, summed over its labels. Nothing if the role does not answer."""
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        try:
            with closing(HTTPConnection("127.0.0.1", self.metrics_port, timeout=10)) as connection:
                connection.request("GET", "/metrics", headers=headers)
                text = connection.getresponse().read().decode()
        except OSError:
            return {}
        sums: dict[str, float] = {}
        for family in text_string_to_metric_families(text):
            for sample in family.samples:
                name = sample.name.removeprefix("kosumi_")
                sums[name] = sums.get(name, 0) + sample.value
        return sums
