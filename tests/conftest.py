import os
from importlib.metadata import version

import pytest

from benchmarks.harness.fake_gcs import FakeGcs
from benchmarks.harness.minio import client_variables
from board import outside

# One thread each lets the test workers, and the roles that they start, share a small machine.
os.environ.setdefault("PJRT_NPROC", "1")
os.environ.setdefault("JAX_PLATFORMS", "cpu")
# Compiling is most of the tests' time, and these take two fifths off it. The kernels' tests and
# `test_a_run_learns` also compile as users do.
QUICKLY = ["--xla_backend_optimization_level=1"]
if version("jaxlib").startswith("0.10."):  # later versions abort at a flag that they have dropped
    QUICKLY += ["--xla_cpu_use_fusion_emitters=false", "--xla_llvm_disable_expensive_passes=true"]
    QUICKLY += ["--xla_cpu_parallel_codegen_split_count=1"]
os.environ.setdefault("XLA_FLAGS", " ".join(QUICKLY))
os.environ.setdefault("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0")
# Hundreds of commands are started, and each would compile Kosumi's Python again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """Keep compiled programs out of the user's cache, and share them among the tests."""
    import jax

    own = tmp_path_factory.getbasetemp()
    folder = (own.parent if "PYTEST_XDIST_WORKER" in os.environ else own) / "cache"
    os.environ["XDG_CACHE_HOME"] = str(folder)
    os.environ["JAX_COMPILATION_CACHE_DIR"] = str(folder / "tests")  # for every role too
    jax.config.update("jax_compilation_cache_dir", str(folder / "tests"))


@pytest.fixture(scope="session", autouse=True)
def no_cloud():
    """No test may find the user's token, or look for Google's or Amazon's servers."""
    os.environ.pop("KOSUMI_TOKEN", None)
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        del os.environ[name]
    with FakeGcs() as stand_in:
        os.environ["STORAGE_EMULATOR_HOST"] = stand_in.url
        os.environ.update(client_variables(stand_in.url))
        yield


@pytest.fixture(autouse=True)
def nothing_allowed(monkeypatch):
    monkeypatch.setenv(outside.ALLOWED, "")


@pytest.fixture
def gcs(monkeypatch):
    with FakeGcs(page_size=7) as server:
        monkeypatch.setenv("STORAGE_EMULATOR_HOST", server.url)
        yield server


@pytest.fixture(params=["folder", "bucket"])
def location(request, tmp_path):
    if request.param == "folder":
        return str(tmp_path / "store")
    request.getfixturevalue("gcs")
    return "gs://bucket/some run/1"


@pytest.fixture
def run(tmp_path):
    from tests.tiny import new_run

    return new_run(tmp_path / "run")
