import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from actor.uplink import Uplink
from infra.errors import UserError
from infra.recipe.learner import LearnerSettings
from infra.run.layout import Run
from infra.run.records import from_shard, to_shard
from infra.run.standings import Match
from infra.service.rpc import Address
from infra.store.journal import KEPT_SUMMARIES, SUMMARY_PERIOD
from kosumi.recipes.composing import load_recipe
from kosumi.runs.export import export_games
from learner.intake.games import Intake
from learner.intake.retention import Retention
from learner.intake.server import Server
from learner.loop import learn
from learner.window import memory
from players.names import network_named
from tests import tiny

SHARDS = 150


@pytest.fixture
def long_run(location):
    run = tiny.new_run(location)
    games, matches = run.ledger(), run.standings()
    for shard in range(SHARDS):
        games.append(to_shard(tiny.games(2, first=2 * shard + 1)))
    for number in range(9):
        tiny.publish(run, number)
    for number, verdict in ((2, "promoted"), (3, "rejected"), (5, "promoted"), (6, "rejected")):
        matches.append(Match(number, 0, "gate", 0, verdict=verdict).payload())
    return run


def sweep(run, kept_games):
    Retention(run, run.ledger()).sweep(kept_games, run.standings().totals)


def test_it_keeps_the_newest_games_every_champion_and_all_the_totals(long_run, tmp_path):
    before = long_run.ledger().totals
    tiny.revise(long_run, "learner.retained_games=201")
    sweep(long_run, kept_games=201)
    run = Run(long_run.location)
    assert run.games.numbers() == list(range(SHARDS - 101, SHARDS))
    assert run.networks() == [0, 2, 5, 6, 7, 8]
    assert (run.ledger().totals, run.newest_network()) == (before, 8)
    with pytest.raises(UserError, match="retention"):
        network_named(f"{run.location}@3")

    assert export_games(run, tmp_path / "games") == (202, [])
    assert max(Path(tmp_path / "games").iterdir()).name.startswith("00000300-")
    intake = Intake(run, [tiny.rules()], LearnerSettings(window_start=0))
    intake.reload()
    assert intake.window.games == 202
    assert intake.take(tiny.games(2)) == []  # deleted, but still known
    assert intake.ledger.games == 2 * SHARDS


def test_it_leaves_what_the_older_summaries_need(long_run):
    sweep(long_run, kept_games=1)
    assert 0 < len(long_run.games.numbers()) <= KEPT_SUMMARIES * SUMMARY_PERIOD
    for name in long_run.store.names("summaries")[1:]:
        long_run.store.replace(name, b"damaged")
    assert long_run.ledger().totals.games == 2 * SHARDS


def test_a_window_is_refused_when_asked_for_or_already_too_large(run, monkeypatch):
    monkeypatch.setattr(memory, "window_budget", lambda: 100_000)
    tiny.revise(run, "game.komi=3")  # it is still empty
    with pytest.raises(UserError, match=r"window_games=26 at most"):
        tiny.revise(run, "learner.window_games=27")
    run.ledger().append(to_shard(tiny.games(40)))
    with pytest.raises(UserError, match="150 bytes a position"):
        tiny.revise(run)
    tiny.revise(run, "learner.window_games=26")


def test_the_memory_for_a_mix_allows_for_most_games_being_small(monkeypatch):
    monkeypatch.setattr(memory, "window_budget", lambda: 3_500_000_000)
    memory.check_window(load_recipe("go", ["learner.window_games=30_000"]))
    with pytest.raises(UserError, match=r"window_games=59\d\d at most"):
        memory.check_window(load_recipe("go", ["learner.window_games=30_000", "game.mix={19=1}"]))


def test_a_live_learner_deletes_old_games_as_new_ones_arrive(tmp_path, monkeypatch):
    monkeypatch.setattr("learner.learner.SWEEP_SECONDS", 0.05)
    monkeypatch.setattr("learner.intake.server.SHARD_SECONDS", 0.01)
    monkeypatch.setattr("infra.store.journal.SUMMARY_PERIOD", 3)
    run, stop = tiny.new_run(tmp_path, "window_games=5", "retained_games=10"), threading.Event()
    with (
        Server(Address("127.0.0.1", 0), run.revision().run_id) as server,
        ThreadPoolExecutor() as pool,
    ):
        learning = pool.submit(learn, run, server, stop)
        uplink = Uplink(server.address, run.revision().run_id, actor=7)
        try:
            for game in tiny.games(40):
                uplink.send(game)
                assert uplink.wait_until(lambda: not uplink.backlog, 120)
            tiny.eventually(lambda: len(run.games.numbers()) == 10)
        finally:
            stop.set()
            uplink.close()
        learning.result()
    kept = [game for shard in run.games.readable(run.games.numbers()) for game in from_shard(shard)]
    assert [game.sequence for game in kept] == list(range(31, 41))
    assert Run(run.location).ledger().totals.games == 40
