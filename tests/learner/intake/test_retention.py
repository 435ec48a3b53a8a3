from pathlib import Path

import pytest

from infra.errors import UserError
from infra.run.layout import Run
from infra.run.records import to_shard
from infra.run.standings import Match
from infra.store.journal import KEPT_SUMMARIES, SUMMARY_PERIOD
from kosumi.runs.export import export_games
from learner.intake.games import Intake
from learner.intake.retention import Retention
from learner.settings import LearnerSettings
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
    sweep(long_run, kept_games=201)
    run = Run(long_run.location)
    assert run.games.numbers() == list(range(SHARDS - 101, SHARDS))
    assert run.networks() == [0, 2, 5, 6, 7, 8]
    assert (run.ledger().totals, run.newest_network()) == (before, 8)
    with pytest.raises(UserError, match="retention"):
        network_named(f"{run.location}@3")

    assert export_games(run, tmp_path / "games") == 202
    assert max(Path(tmp_path / "games").iterdir()).name.startswith("00000300-")
    intake = Intake(run, tiny.engine().game, LearnerSettings(window_start=0))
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
