"""The real server against actors that misbehave."""

import itertools
import threading
import time
from contextlib import closing, contextmanager

import grpc
import pytest

from actor.uplink import Uplink
from infra.run.limit import limit_of
from infra.service import rpc
from infra.stubs.selfplay_pb2 import ExchangeRequest, ExchangeResponse, GameRecord, Greeting
from learner.demand import Demand
from learner.intake.refusals import MOST_ACTORS, Refusals
from learner.intake.server import CREDIT_GAMES, News, Server
from tests.tiny import eventually

NEWS = News(credit=CREDIT_GAMES, champion=0, revision=0, resign_below=None)


@pytest.fixture
def taken():
    return []


@pytest.fixture
def server(taken):
    with Server(rpc.Address("127.0.0.1", 0), "run") as server:
        server.open(lambda records: taken.extend((r.actor, r.sequence) for r in records) or [])
        server.announce(NEWS)
        yield server


def game(sequence, size=0):
    record = GameRecord(actor=1234, sequence=sequence, actions=bytes(size))
    return ExchangeRequest(game=record).SerializeToString()


@contextmanager
def stream(server, messages, protocol=rpc.PROTOCOL):
    """Send these as actor 0xbad, heeding no credit."""
    greeting = ExchangeRequest(greeting=Greeting(protocol=protocol, run_id="run", actor=0xBAD))
    with grpc.insecure_channel(str(server.address), rpc.channel_options(server.address)) as channel:
        call = channel.stream_stream(
            "/kosumi.v1.LearnerService/Exchange", response_deserializer=ExchangeResponse.FromString
        )
        yield call(itertools.chain([greeting.SerializeToString()], messages), timeout=60)


def refused(server):
    return server.refusals.to_json()["refused_by_actor"]


def test_a_new_threshold_wakes_no_stream_and_goes_with_the_next_answer(server):
    with stream(server, []) as responses:
        assert not next(responses).HasField("resign_below")
        server.announce(NEWS._replace(resign_below=-0.5))
        time.sleep(0.2)  # in which an answer would go, if one were due
        server.announce(NEWS._replace(resign_below=-0.25, champion=1))
        answer = next(responses)
    assert (answer.champion, answer.resign_below) == (1, -0.25)


def test_an_oversized_game_is_refused_and_the_next_is_taken(server, taken):
    with stream(server, [game(1, rpc.LARGEST_GAME_BYTES), game(2)]) as responses:
        refusals = []
        for response in responses:
            refusals += response.refusals
            if response.acknowledged == 2:
                break
    assert [(each.sequence, "bytes" in each.reason) for each in refusals] == [(1, True)]
    assert (taken, refused(server)) == ([(0xBAD, 2)], {"0000000000000bad": {"oversized": 1}})


def test_an_actor_drops_a_game_that_would_break_its_stream(server, taken):
    with closing(Uplink(server.address, "run", 7)) as uplink:
        uplink.send(GameRecord(actions=bytes(rpc.LARGEST_MESSAGE_BYTES)))
        uplink.send(GameRecord())
        assert uplink.wait_until(lambda: uplink.backlog == 0, 30)
    assert taken == [(7, 1)]


@pytest.mark.slow
@pytest.mark.parametrize("nonsense", [b"\xff\xff\xff", b"", game(1), game(0)])
def test_nonsense_ends_a_stream_after_its_good_games_are_acknowledged(server, taken, nonsense):
    acknowledged = []
    with (
        stream(server, [game(1), nonsense, game(2)]) as responses,
        pytest.raises(grpc.RpcError, match="INVALID_ARGUMENT"),
    ):
        acknowledged.extend(response.acknowledged for response in responses)
    assert (taken, acknowledged[-1]) == ([(0xBAD, 1)], 1)
    assert refused(server) == {"0000000000000bad": {"malformed": 1}}


def test_another_protocol_is_turned_away_and_counted(server, taken):
    with stream(server, [game(1)], 99) as responses, pytest.raises(grpc.RpcError, match="99"):
        next(responses)
    assert (taken, refused(server)) == ([], {"0000000000000bad": {"foreign": 1}})


def test_an_actor_beyond_the_limit_is_told_to_wait(server, monkeypatch):
    monkeypatch.setattr(rpc, "MOST_STREAMS", 1)
    with stream(server, []) as first, stream(server, []) as second:
        eventually(lambda: first.done() or second.done())
        assert (first if first.done() else second).code() == grpc.StatusCode.RESOURCE_EXHAUSTED


def test_a_sender_that_ignores_its_credit_is_held_back_and_others_still_flush(server, taken):
    server.announce(NEWS._replace(credit=0))
    sent, flood = [], 4 * CREDIT_GAMES
    games = (sent.append(n) or game(n, 2000) for n in range(1, flood + 1))
    with stream(server, games) as responses:
        threading.Thread(target=lambda: read_all(responses), daemon=True).start()
        eventually(lambda: len(taken) == CREDIT_GAMES)
        leaving = Uplink(server.address, "run", 7)
        leaving.send(GameRecord())
        leaving.close(flush_seconds=30)
        time.sleep(0.5)
        assert (leaving.backlog, len(taken)) == (0, CREDIT_GAMES + 1)
        assert len(sent) < 2 * CREDIT_GAMES
        server.announce(NEWS)
        eventually(lambda: len(taken) == flood + 1)


def read_all(responses):
    try:
        return list(responses)
    except grpc.RpcError:
        return None


def test_refusals_take_bounded_room_and_few_log_lines(caplog):
    refusals = Refusals()
    for _ in range(1000):
        refusals.add(1, "illegal", "a game", "why")
    assert len(caplog.records) == 10
    for actor in range(2, 500):
        refusals.add(actor, "stale", "a game", "why")
    facts = refusals.to_json()
    assert (facts["refused"], len(facts["refused_by_actor"])) == (1498, MOST_ACTORS)


@pytest.mark.parametrize(
    ("starved", "held_back", "wanted"), [(0, 0, 12), (1, 0, 16), (0, 2, 6), (4, 0, 12), (3, 0, 24)]
)
def test_demand_follows_the_learners_idle_time_and_the_actors(starved, held_back, wanted):
    demand = Demand()
    for tick in range(4000):
        demand.note(0.01, 12, starved=tick % 4 < starved, held_back=tick % 4 < held_back)
    assert demand.wanted(12) == wanted


def test_a_learner_that_limits_the_run_asks_for_no_more_actors():
    demand = Demand()
    for tick in range(4000):
        demand.note(0.01, 2, starved=tick % 20 == 0, held_back=False)
    beat = {"waits": demand.waits(), "steps": 100, "unjudged_candidates": 0, "unjudged_steps": 0}
    limit = limit_of(beat, {})
    assert (limit["role"], demand.wanted(2)) == ("learner", 2)
    assert "remove actors" not in limit["sentence"]
