"""Google's real client against a bucket that misbehaves."""

import google.auth
import pytest
from google.auth.exceptions import DefaultCredentialsError

from benchmarks.harness.fake_gcs import LOST_REPLY
from infra.errors import UserError
from infra.run.layout import Run
from infra.run.records import to_shard
from infra.run.standings import Match
from infra.store import bucket as module
from infra.store.folder import open_store
from infra.stubs.selfplay_pb2 import GameRecord
from kosumi.runs import planning
from kosumi.runs.status import read_status


@pytest.fixture
def store(gcs):
    return open_store("gs://bucket/run/")


@pytest.mark.parametrize("fault", [429, 503, LOST_REPLY])
def test_every_call_survives_a_hiccup(gcs, store, fault):
    for call, expected in (
        (lambda: store.create("a/1", b"one"), True),
        (lambda: store.create("a/1", b"other"), False),
        (lambda: store.replace("a/2", b"two"), None),
        (lambda: store.read("a/1"), b"one"),
        (lambda: store.exists("a/2"), True),
        (lambda: store.delete("a/2"), None),
        (lambda: store.names("a"), ["a/1"]),
    ):
        gcs.faults.append(fault)
        assert call() == expected
        assert not gcs.faults
    assert list(gcs.objects) == ["run/a/1"]
    assert gcs.requests["other"] == 0  # it asked nothing of the bucket itself


@pytest.mark.parametrize("status", [403, 503])
def test_an_outage_is_an_error_that_names_the_object_and_never_an_absence(gcs, monkeypatch, status):
    monkeypatch.setattr(module, "RETRY_SECONDS", 0.1)
    store, gcs.outage = open_store("gs://bucket"), status
    for call in (store.read, store.exists, store.names, lambda name: store.create(name, b"")):
        with pytest.raises(OSError, match=rf"(?s){status}.*gs://bucket/a/1"):
            call("a/1")


@pytest.mark.slow
def test_a_checkpoint_is_stored_over_a_slow_link(gcs, monkeypatch):
    """12 MB at 10 Mbit/s, with the link and the timeout both five times as fast."""
    monkeypatch.setattr(module, "TIMEOUT_SECONDS", (1, 6))
    monkeypatch.setattr(module, "RETRY_SECONDS", 0.1)
    gcs.bytes_per_second, data = 5 * 1.25e6, bytes(12_000_000)
    assert open_store("gs://bucket").create("checkpoints/1", data)
    assert gcs.objects["checkpoints/1"][1] == data


def test_a_missing_bucket_is_a_mistake(gcs):
    with pytest.raises(UserError, match="no bucket gs://typo"):
        open_store("gs://typo/run").create("a/1", b"")


def test_missing_credentials_are_explained(monkeypatch):
    def none(**_):
        raise DefaultCredentialsError

    monkeypatch.setattr(google.auth, "default", none)
    monkeypatch.setattr(module, "EMULATOR", "A_VARIABLE_THAT_IS_NOT_SET")
    with pytest.raises(OSError, match="gcloud auth"):
        open_store("gs://bucket/run").read("a/1")


@pytest.mark.slow
def test_requests_do_not_grow_with_the_run(gcs):
    def requests_after(length):
        location = f"gs://bucket/{length}"
        planning.carry_out(planning.plan(location, "go5", []))
        run = Run(location)
        games, matches = run.ledger(), run.standings()
        for number in range(length):
            games.append(to_shard([GameRecord(actor=1, sequence=number + 1)]))
            matches.append(Match(number + 1, 0, "gate", 0, (1, 0, 0, 0, 0), "rejected").payload())
            run.store.create(run.network_name(number + 1), b"")
        run.beat("learner", network=length - 2)
        gcs.requests.clear()
        status = read_status(Run(location))
        assert (status["games"], status["networks"] - 1, len(status["matches"])) == (length,) * 3
        return dict(gcs.requests)

    assert requests_after(63) == requests_after(203)
