"""A real S3 server on loopback: MinIO, from conda-forge's `minio-server`, which must be on PATH."""

import os
import subprocess
from contextlib import closing, suppress
from http import HTTPStatus
from http.client import HTTPConnection
from pathlib import Path

import psutil

from benchmarks.harness.cluster import free_port, wait_for

BUCKET = "bucket"
CREDENTIALS = {"AWS_ACCESS_KEY_ID": "kosumi-test", "AWS_SECRET_ACCESS_KEY": "kosumi-test-secret"}


def client_variables(url: str) -> dict[str, str]:
    """With credentials and an endpoint, a client looks for neither a metadata server nor AWS."""
    endpoints = dict.fromkeys(("AWS_ENDPOINT", "AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3"), url)
    return CREDENTIALS | endpoints


class Minio:
    """A server with one empty bucket. It keeps its port and its objects over a restart."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._port = folder, free_port()
        self.variables = client_variables(f"http://127.0.0.1:{self._port}")
        (folder / "data" / BUCKET).mkdir(parents=True)

    def __enter__(self) -> "Minio":
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()

    def start(self) -> None:
        user, password = CREDENTIALS.values()
        settings = {"MINIO_ROOT_USER": user, "MINIO_ROOT_PASSWORD": password}
        settings |= {"MINIO_UPDATE": "off", "MINIO_BROWSER": "off"}  # so that it calls nobody
        settings |= {"PATH": os.environ["PATH"], "HOME": str(self._folder)}
        command = ["minio", "server", f"--address=127.0.0.1:{self._port}", f"{self._folder}/data"]
        with (self._folder / "minio.log").open("ab") as log:
            self.process = psutil.Popen(command, env=settings, stdout=log, stderr=subprocess.STDOUT)
        wait_for(self._is_ready, "MinIO", seconds=120)

    def kill(self) -> None:
        with suppress(psutil.NoSuchProcess):
            self.process.kill()
        self.process.wait()

    def _is_ready(self) -> bool:
        with suppress(OSError), closing(HTTPConnection("127.0.0.1", self._port, 5)) as connection:
            connection.request("GET", "/minio/health/cluster")
            return connection.getresponse().status == HTTPStatus.OK
        return False
