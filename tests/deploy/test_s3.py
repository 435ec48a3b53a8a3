"""The store's own tests and the chaos check, on a real S3 server."""

import pytest

from benchmarks.checks.chaos import BUCKET_FAULTS, chaos
from infra.errors import UserError
from infra.store.folder import open_store
from tests.benchmarks.test_chaos import FAULTS
from tests.infra.store.test_faults import *  # noqa: F403
from tests.infra.store.test_store import *  # noqa: F403


@pytest.fixture
def location(s3_location):
    return s3_location


def test_a_listing_goes_beyond_one_page(store):
    names = [f"a/{number:04}" for number in range(1010)]
    for name in names:
        store.replace(name, b"x")
    assert (store.names("a"), store.names("a", "a/1000")) == (names, names[1000:])
    assert store.size() == len(names)


def test_a_missing_bucket_and_a_wrong_key_are_named(location, monkeypatch):
    with pytest.raises(UserError, match="no bucket s3://nobucket"):
        open_store("s3://nobucket/run").names("recipes")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "not-the-secret")
    with pytest.raises(OSError, match="Check your key"):
        open_store(location).read("a/1")


def test_a_run_loses_no_acknowledged_game_to_any_fault(tmp_path, minio, s3_location):
    found = chaos(tmp_path, minio, FAULTS + BUCKET_FAULTS, seed=1)
    assert found["failures"] == []
    assert found["stored"] >= found["acknowledged"] > 100
