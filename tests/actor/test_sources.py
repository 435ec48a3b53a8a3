"""An actor's recipe and networks, from the learner's real server on loopback."""

import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from actor.actor import Actor
from actor.connection import Connection
from actor.loop import act
from actor.sources import LearnerSource, StoreSource
from board.errors import GameError
from infra.errors import SupersededError, UserError
from infra.recipe.recipe import Recipe
from infra.run.standings import Match
from infra.service.access import Access
from infra.service.rpc import Address
from infra.stubs.selfplay_pb2 import ExchangeResponse
from learner.intake import downloads
from learner.intake.server import News, Server
from nets.file import flattened
from tests import tiny
from tests.tiny import eventually

TOKEN = "0123456789abcdef-secret"
ACCESS = Access(TOKEN)
ANY_PORT = Address("127.0.0.1", 0)


def served(run, champion=0, access=ACCESS, address=ANY_PORT, taken=None):
    server = Server(address, run.revision().run_id, access)
    server.open(lambda records: (taken if taken is not None else []).extend(records) or [], run)
    server.announce(News(100, champion, run.newest_revision(), None))
    return server


def source_for(server, access=ACCESS):
    source = LearnerSource(Connection(server.address, access))
    assert source.wait_for_run(threading.Event(), 30)
    return source


def promote(run, *numbers):
    for number in numbers:
        tiny.publish(run, number, seed=number % 2)
        if number:
            run.standings().append(Match(number, 0, "gate", 0, verdict="promoted").payload())


def fetched(source, number):
    return eventually(lambda: source.champion(number, is_urgent=True), 30)


def test_the_learner_sends_the_recipe_and_a_champion_of_many_chunks(run, monkeypatch):
    monkeypatch.setattr(downloads, "CHUNK_BYTES", 1000)
    promote(run, 0, 1)
    with served(run, champion=1) as server:
        source = source_for(server)
        assert source.outset() == (run.revision(), 0, 1)
        champion = fetched(source, 1)
        tiny.revise(run, "search.simulations=6")
        assert source.revision(1) is None
        server.announce(News(100, 1, 1, None))
        assert source.revision(1).recipe.search.simulations == 6
    sent, stored = (dict(flattened(each.weights)) for each in (champion.file, tiny.network(1)))
    assert champion.number == 1
    np.testing.assert_equal(sent, {name: np.asarray(each) for name, each in stored.items()})


def test_a_network_that_is_altered_on_the_way_is_not_used(run, caplog):
    caplog.set_level("INFO")
    promote(run, 0)
    with served(run) as server:
        source = source_for(server)
        messages = server._downloads._champion.messages
        whole, messages[-1] = messages[-1], messages[-1][:-1] + bytes([messages[-1][-1] ^ 1])
        eventually(lambda: source.champion(0, True) or "checksum is wrong" in caplog.text, 30)
        assert "checksum is wrong" in caplog.text
        messages[-1] = whole
        assert fetched(source, 0).number == 0


@pytest.mark.parametrize("insecure", [False, True], ids=["encrypted", "plaintext"])
@pytest.mark.parametrize("token", [None, TOKEN + "x"])
def test_without_the_token_there_is_no_recipe_and_no_network(run, token, insecure):
    promote(run, 0)
    with served(run, access=Access(TOKEN, insecure)) as server:
        with pytest.raises(UserError, match="token is missing or wrong"):
            source_for(server, Access(token, insecure))
        connection = Connection(server.address, Access(token, insecure))
        with pytest.raises(UserError, match="token is missing or wrong"):
            fetched(LearnerSource(connection, run.revision().run_id), 0)


@pytest.mark.parametrize(("section", "key"), [("game", "name"), ("network", "kind")])
def test_code_that_the_learner_names_does_not_run_unless_allowed(run, tmp_path, section, key):
    (code := tmp_path / "theirs.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    promote(run, 0)
    sections = run.revision().recipe.sections() | {section: {key: f"{code}:Theirs"}}
    run.add_revision(replace(run.revision(), number=1, recipe=Recipe.read(sections)))
    with served(run) as server, pytest.raises(GameError, match="--allow"):
        act(None, server.address, threading.Event(), ACCESS)
    assert not (tmp_path / "ran").exists()


def test_a_network_that_the_actors_store_lacks_comes_from_the_learner(run, tmp_path):
    promote(run, 0, 1)
    stale_copy = tiny.new_run(tmp_path / "copy")
    with served(run, champion=1) as server:
        learner = LearnerSource(Connection(server.address, ACCESS), run.revision().run_id)
        assert fetched(StoreSource(stale_copy, learner), 1).number == 1


@pytest.mark.slow
def test_the_champion_before_stands_in_for_a_damaged_one(run, caplog):
    promote(run, 0, 1, 2)
    run.store.replace(run.network_name(2), b"cut short")
    with served(run, champion=2) as server:
        actor = Actor(StoreSource(run, source_for(server)))
        eventually(lambda: actor.play(ExchangeResponse(champion=2)))
    assert actor.network == 1
    assert "00000002.safetensors is damaged" in caplog.text


def test_an_actor_gives_up_on_a_silent_learner_only_if_told_to(run):
    with Server(ANY_PORT, "starting", ACCESS) as server, pytest.raises(UserError, match="answered"):
        act(None, server.address, threading.Event(), ACCESS, wait_seconds=0)


@pytest.mark.slow
def test_an_actor_with_no_run_notices_that_the_learner_has_another(run, tmp_path):
    promote(run, 0)
    promote(other := tiny.new_run(tmp_path / "other"), 0)
    stop, taken = threading.Event(), []
    with ThreadPoolExecutor(1) as pool:
        try:
            with served(run, taken=taken) as server:
                acting = pool.submit(act, None, server.address, stop, ACCESS)
                eventually(lambda: taken)
            with served(other, address=server.address):
                assert isinstance(acting.exception(60), SupersededError)
        finally:
            stop.set()
