"""Leases, and waiting for the store."""

import errno
import logging

import pytest

from infra.errors import StoppedError, SupersededError
from infra.service.monitor import Monitor
from infra.store import retry
from infra.store.folder import open_store
from infra.store.lease import LeasedStore
from infra.store.retry import RetryingStore
from tests import tiny

DISK_FULL = OSError(errno.ENOSPC, "No space left on device")


def test_the_last_to_start_holds_the_lease_and_the_other_writes_nothing(location):
    store = open_store(location)
    old, other_role = LeasedStore(store, "learner"), LeasedStore(store, "evaluator")
    old.create("a/1", b"old")
    new = LeasedStore(store, "learner")
    new.replace("a/1", b"new")
    for write in (lambda: old.create("a/2", b""), lambda: old.replace("a/1", b"")):
        with pytest.raises(SupersededError, match="Another learner"):
            write()
    with pytest.raises(SupersededError):
        old.delete("a/1")
    assert (store.names("a"), store.read("a/1")) == (["a/1"], b"new")
    assert other_role.create("b/1", b"")


def test_a_write_that_slips_out_during_a_takeover_is_not_called_done(location, monkeypatch):
    store = open_store(location)
    sleeper, create = LeasedStore(store, "learner"), store.create

    def create_after_a_pause(name, data):
        LeasedStore(open_store(location), "learner")
        return create(name, data)  # the name is free, as retention would have left it

    monkeypatch.setattr(store, "create", create_after_a_pause)
    with pytest.raises(SupersededError):
        sleeper.create("games/00000007", b"")


def failing(store, monkeypatch, method, *errors):
    errors, real = list(errors), getattr(store, method)

    def call(*arguments):
        if errors:
            raise errors.pop()
        return real(*arguments)

    monkeypatch.setattr(retry, "FIRST_PAUSE_SECONDS", 0.001)
    monkeypatch.setattr(store, method, call)
    return store


def test_a_full_disk_is_waited_out_with_one_clear_line(tmp_path, monkeypatch, caplog):
    caplog.set_level(logging.INFO)
    store, monitor = open_store(str(tmp_path)), Monitor()
    patient = RetryingStore(failing(store, monkeypatch, "create", *[DISK_FULL] * 4), monitor)
    assert patient.create("a/1", b"data")
    assert store.read("a/1") == b"data"
    assert caplog.text.count("No space left on device") == caplog.text.count("again, after") == 1
    assert monitor.registry.get_sample_value("kosumi_store_failures_total") == 4


def test_a_stop_or_a_mistake_ends_the_wait(tmp_path, monkeypatch):
    store, monitor = open_store(str(tmp_path)), Monitor()
    failing(store, monkeypatch, "create", DISK_FULL, PermissionError())
    patient = RetryingStore(store, monitor)
    with pytest.raises(PermissionError):
        patient.create("a/1", b"")
    monitor.stop.set()
    with pytest.raises(StoppedError, match="No space"):
        patient.create("a/1", b"")


def test_the_revision_before_stands_in_for_a_damaged_one(run, caplog):
    tiny.revise(run, "game.komi=3")
    run.store.replace(run.recipes.name(1), b"")
    assert (run.revision().number, run.revision().recipe) == (1, tiny.recipe())
    assert "recipes/00000001 is damaged" in caplog.text
