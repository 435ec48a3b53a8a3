import os

import pytest

# One thread each lets the test workers, and the roles that they start, share a small machine.
os.environ.setdefault("PJRT_NPROC", "1")
os.environ.setdefault("JAX_PLATFORMS", "cpu")


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """Keep compiled programs out of the user's cache, and share them among the tests."""
    os.environ["XDG_CACHE_HOME"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture
def run(tmp_path):
    from tests.tiny import new_run

    return new_run(tmp_path / "run")
