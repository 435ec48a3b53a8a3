"""The contract that both stores meet, and the logs that are built on it."""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

import numpy as np
import pytest

from infra.errors import DamagedError, SupersededError, UserError
from infra.store.envelope import seal, seal_arrays, unseal, unseal_arrays
from infra.store.folder import open_store
from infra.store.journal import SUMMARY_PERIOD, Journal, Log


@pytest.fixture
def store(location):
    return open_store(location)


@dataclass
class Sum:
    total: int = 0

    def add(self, payload):
        self.total += int(payload)


def journal_of(store, *numbers):
    journal = Journal(Log(store, "numbers"), Sum)
    for number in numbers:
        journal.append(b"%d" % number)
    return journal


def test_objects_can_be_created_replaced_listed_and_deleted(store):
    assert (store.read("a/1"), store.exists("a/1"), store.names("a")) == (None, False, [])
    assert store.create("a/2", b"two")
    store.replace("a/1", b"old")
    store.replace("a/1", b"new")
    assert (store.read("a/1"), store.names("a")) == (b"new", ["a/1", "a/2"])
    store.delete("a/1")
    assert store.names("a") == ["a/2"]


def test_exactly_one_of_many_writers_creates_an_object(store):
    with ThreadPoolExecutor(8) as pool:
        won = list(pool.map(lambda n: store.create("a/1", b"%d" % n), range(32)))
    assert sum(won) == 1
    assert store.read("a/1") == b"%d" % won.index(True)


def test_creating_the_same_object_again_is_no_conflict(store):
    assert [store.create("a/1", data) for data in (b"x", b"x", b"y")] == [True, True, False]
    store.delete("a/never")
    assert store.read("a/1") == b"x"


def test_a_listing_is_whole_and_can_start_anywhere(store):
    names = [f"a/{number:02}" for number in range(17)]
    for name in [*reversed(names), "ab/1"]:
        store.create(name, b"")
    assert (store.names("a"), store.names("a", "a/05")) == (names, names[5:])
    assert store.read("a/00") == b""


def test_a_large_object_comes_back_whole(store):
    data = os.urandom(9 << 20)  # Cloud Storage's client uploads this in a resumable session
    assert store.create("a/1", data)
    assert not store.create("a/1", data[1:])
    assert store.read("a/1") == data


def test_a_failed_write_leaves_nothing(tmp_path, monkeypatch):
    store = open_store(str(tmp_path))

    def full_disk(descriptor):
        raise OSError("No space left on device")

    store.create("a/0", b"")
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OSError, match="No space"):
        store.create("a/1", b"data")
    assert [path.name for path in (store.root / "a").iterdir()] == ["0"]


@pytest.mark.parametrize("mistake", ["ftp://bucket/run", "gs://", "gs://Bucket/run", "gs://b1//x"])
def test_a_bad_address_is_not_mistaken_for_a_folder(mistake):
    with pytest.raises(UserError, match="gs://BUCKET/PREFIX"):
        open_store(mistake)


def test_a_newer_format_asks_for_an_upgrade_and_is_not_called_damaged():
    with pytest.raises(UserError, match="Upgrade") as caught:
        unseal(b"kosumi 2 its-own-kind-of-checksum\nx", "thing")
    assert not isinstance(caught.value, DamagedError)


@pytest.mark.parametrize("holds_arrays", [False, True])
def test_any_flipped_bit_is_damage(holds_arrays):
    data = seal_arrays("kind", {"a": np.ones(2)}, {"b": 1}) if holds_arrays else seal(b"x\ny")
    for bit in range(8 * len(data)):
        (flipped := bytearray(data))[bit // 8] ^= 1 << bit % 8
        with pytest.raises(DamagedError):
            (partial(unseal_arrays, "kind") if holds_arrays else unseal)(bytes(flipped), "thing")


def test_a_writer_that_has_fallen_behind_stands_down(store):
    sleeper = journal_of(store, 1)
    journal_of(store, 10)
    with pytest.raises(SupersededError):
        sleeper.append(b"100")
    assert journal_of(store).totals.total == 11


def test_a_reader_needs_only_the_summary_and_the_tail(store, monkeypatch):
    journal_of(store, *[1] * (3 * SUMMARY_PERIOD + 2))
    names, read = [], store.read
    monkeypatch.setattr(store, "read", lambda name: names.append(name) or read(name))
    assert journal_of(store).totals.total == 3 * SUMMARY_PERIOD + 2
    assert len(names) == 3


def test_damage_is_named_and_passed_over(store, caplog):
    journal_of(store, *[1] * SUMMARY_PERIOD)
    store.replace(store.names("summaries")[0], b"")
    store.replace("numbers/00000003", seal(b"1")[:-1] + b"9")
    assert journal_of(store).totals.total == SUMMARY_PERIOD - 1
    assert "numbers/00000003 is damaged" in caplog.text
    assert "summaries/numbers-00000020 is damaged" in caplog.text


def test_a_missing_entry_does_not_hide_those_after_it(store, caplog):
    journal_of(store, 1, 10, 100)
    store.delete("numbers/00000001")
    assert journal_of(store, 1000).totals.total == 1101
    assert "numbers/00000001 is missing" in caplog.text


def test_a_new_writer_shuts_the_old_one_out_and_misses_nothing(store):
    old, new = journal_of(store, 1), journal_of(store)
    old.append(b"10")
    new.take_over()
    with pytest.raises(SupersededError):
        old.append(b"100")
    new.append(b"1000")
    assert new.totals.total == journal_of(store).totals.total == 1011
