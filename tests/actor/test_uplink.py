"""The actor's uplink against the learner's real server, on loopback."""

import threading
from contextlib import closing

import pytest

from actor.uplink import Uplink
from infra.errors import UserError
from infra.service.rpc import Address
from infra.stubs.selfplay_pb2 import GameRecord
from learner.intake.server import News, Server
from learner.intake.validation import Refused
from tests.tiny import eventually

ANY_PORT = Address("127.0.0.1", 0)
NEWS = News(credit=100, champion=3, revision=2, resign_below=None)


def serve(take, address=ANY_PORT, news=NEWS):
    server = Server(address, "run")
    server.open(take)
    server.announce(news)
    return server


def collector(taken):
    return lambda records: taken.extend(record.sequence for record in records) or []


def uplink_to(server, games, run_id="run"):
    uplink = Uplink(server.address, run_id, actor=7)
    for _ in range(games):
        uplink.send(GameRecord())
    return closing(uplink)


def drained(uplink, seconds=30):
    return uplink.wait_until(lambda: uplink.backlog == 0, seconds)


def test_a_game_is_acknowledged_only_after_it_is_stored():
    arrived, stored = threading.Event(), threading.Event()

    def slow_disk(records):
        arrived.set()
        stored.wait(30)
        return []

    with serve(slow_disk) as server, uplink_to(server, 3) as uplink:
        assert arrived.wait(30)
        server.announce(NEWS._replace(champion=4, resign_below=-0.75))
        eventually(lambda: uplink.news.champion == 4)
        assert (uplink.backlog, uplink.news.resign_below, uplink.news.revision) == (3, -0.75, 2)
        stored.set()
        assert drained(uplink)


def test_games_that_a_failed_learner_did_not_store_go_to_the_next():
    def full_disk(records):
        raise OSError("No space left on device")

    def has_failed():
        try:
            return first.announce(NEWS)
        except OSError:
            return True

    taken = []
    first = serve(full_disk)
    with uplink_to(first, 5) as uplink:
        with first:
            eventually(has_failed)
        assert uplink.backlog == 5
        with serve(collector(taken), first.address):
            assert drained(uplink)
    assert taken == [1, 2, 3, 4, 5]


@pytest.mark.slow
def test_credit_bounds_what_is_in_flight():
    shards = []
    server = serve(lambda records: shards.append(len(records)) or [], news=NEWS._replace(credit=0))
    with server, uplink_to(server, 5) as uplink:
        eventually(lambda: uplink.news)
        assert not drained(uplink, seconds=1.5)
        assert shards == []
        server.announce(NEWS._replace(credit=2))
        assert drained(uplink)
    assert (sum(shards), max(shards)) == (5, 2)


def test_a_refused_game_is_reported_and_not_sent_again(caplog):
    def strict(records):
        return [Refused(record, "move 9 is illegal") for record in records if record.sequence == 2]

    with serve(strict) as server, uplink_to(server, 3) as uplink:
        assert drained(uplink)
    assert caplog.text.count("refused game 2: move 9 is illegal") == 1


def test_an_actor_of_another_run_is_turned_away():
    taken = []
    with serve(collector(taken)) as server, uplink_to(server, 1, "other") as uplink:
        with pytest.raises(UserError, match="another run"):
            drained(uplink)
        assert taken == []


def test_a_second_learner_cannot_share_the_port():
    with serve(collector([])) as server, pytest.raises(UserError, match="in use"):
        Server(server.address, "run")
