import threading
from dataclasses import replace

import pytest

from actor.actor import Actor
from actor.rotation import lanes_within
from infra.recipe.actor import ActorSettings
from infra.stubs.selfplay_pb2 import ExchangeResponse
from tests import tiny


@pytest.mark.slow
def test_it_reads_the_store_only_for_news(run, monkeypatch):
    tiny.publish(run, 2)
    actor = Actor(run)
    actor.play(ExchangeResponse(champion=2))
    assert actor.network == 2

    for method in ("read", "exists", "names"):
        monkeypatch.delattr(type(run.store), method)
    games = [actor.play(ExchangeResponse(champion=stale)) for stale in [2, 0] * 6]
    assert any(games)
    assert actor.network == 2


@pytest.mark.slow
def test_it_narrows_when_games_would_take_too_long(tmp_path, caplog):
    run = tiny.new_run(tmp_path, "actor.game_minutes=1e-9")
    tiny.publish(run, 0)
    actor = Actor(run)
    games = [game for _ in range(14) for game in actor.play(ExchangeResponse())]
    assert (actor.rotation.width, len(games) >= 8) == (8, True)
    assert "from 16 lanes to 8" in caplog.text


def test_lanes_are_cut_in_proportion_and_equally_on_each_device():
    settings = ActorSettings(lanes=1024, game_minutes=15)
    assert [lanes_within(settings, minutes, 4) for minutes in (1, 50, 1e6)] == [1024, 304, 32]


@pytest.mark.slow
def test_new_champions_play_at_once_while_a_stages_longer_search_compiles(tmp_path, monkeypatch):
    run = tiny.new_run(tmp_path / "run", "growth.stages=[{step=30, simulations=6}]")
    for number, steps in enumerate((0, 30, 50)):
        run.store.create(run.network_name(number), replace(tiny.network(), steps=steps).to_bytes())
    (actor := Actor(run)).play(ExchangeResponse(champion=0))
    may_compile = threading.Event()
    actor._compiler.submit(may_compile.wait, 120)
    monkeypatch.setattr(run.store, "poll_seconds", 0)

    def simulations():
        (selfplay,) = actor.rotation.selfplays.values()
        return selfplay.program.model.search.settings.simulations

    for champion in (1, 2):
        actor.play(ExchangeResponse(champion=champion))
        assert (actor.network, simulations()) == (champion, 4)
    may_compile.set()
    actor._coming.result()
    actor.play(ExchangeResponse(champion=2))
    assert (actor.network, simulations()) == (2, 6)
