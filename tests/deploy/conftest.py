import uuid

import pytest

from benchmarks.harness.minio import BUCKET, Minio
from tests.deploy.control_plane import ControlPlane
from tests.deploy.programs import Processes


@pytest.fixture(scope="session")
def control_plane(tmp_path_factory):
    with Processes(tmp_path_factory.mktemp("control-plane")) as processes:
        yield ControlPlane(processes)


@pytest.fixture
def processes(tmp_path):
    with Processes(tmp_path) as started:
        yield started


@pytest.fixture(scope="session")
def minio(tmp_path_factory):
    with Minio(tmp_path_factory.mktemp("minio")) as server:
        yield server


@pytest.fixture
def s3_location(minio, monkeypatch):
    for name, value in minio.variables.items():
        monkeypatch.setenv(name, value)
    return f"s3://{BUCKET}/some run/{uuid.uuid4().hex}"
