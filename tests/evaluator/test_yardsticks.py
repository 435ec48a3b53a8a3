import json
import threading
from contextlib import closing
from types import SimpleNamespace

import pytest

from evaluator.loop import Evaluator
from infra.run.standings import Match
from kosumi.display.summary import summary
from kosumi.recipes.trust import yardsticks_given
from kosumi.runs.status import read_status
from tests import gtp_engine, tiny

pytestmark = pytest.mark.slow


def naming(**players):
    tables = (f"{{name='{name}', player={json.dumps(each)}}}" for name, each in players.items())
    return f"evaluator.yardsticks=[{', '.join(tables)}]"


def run_with(folder, *changes):
    run = tiny.new_run(folder, "evaluator.yardstick_games=2", *changes)
    for number in (0, 1):
        tiny.publish(run, number)
    run.standings().append(Match(1, 0, "gate", 0, (3, 0, 0, 0, 9), "promoted").payload())
    return run


def test_champions_meet_yardsticks_in_turn_and_run_only_the_commands_allowed(tmp_path):
    players = {
        "Weak": gtp_engine.player("resigns"),
        "Chance": "random",
        "Broken": gtp_engine.player("dies"),
        "Smuggled": f"gtp:touch {tmp_path}/ran",
    }
    run = run_with(tmp_path / "run", naming(**players), "evaluator.yardstick_share=1")
    rater = Evaluator(run, allowed=[players["Weak"], players["Broken"]]).rater
    with closing(rater.yardsticks):
        played = [rater.meet_a_yardstick(threading.Event()) > 0 for _ in range(8)]
    assert played == [True] * 6 + [False] * 2
    assert not (tmp_path / "ran").exists()

    status = read_status(run)
    weak, chance, broken, smuggled = status["yardsticks"]
    assert (weak["points"], weak["games"], weak["bound"], chance["games"]) == (2, 2, "below", 2)
    assert (broken["elo"], smuggled["elo"]) == (None, None)
    assert "out of memory" in broken["trouble"]
    assert "--allow" in smuggled["trouble"]
    assert "Yardstick Weak is below " in summary(status)


def test_a_game_earns_a_wait_in_proportion_and_a_stop_abandons_it(tmp_path, monkeypatch):
    changes = "evaluator.yardstick_share=0.0101", "evaluator.yardstick_games=9"
    run = run_with(tmp_path, naming(Chance="random"), *changes)
    rater, stop = Evaluator(run).rater, threading.Event()
    stop.set()
    assert rater.meet_a_yardstick(stop) == 0
    assert run.standings().totals.results == []

    stop, clock = threading.Event(), SimpleNamespace(now=0, games=[])

    def wait(_):
        clock.now += 1
        if clock.now > 250:
            stop.set()

    monkeypatch.setattr("evaluator.rater.time", SimpleNamespace(monotonic=lambda: clock.now))
    monkeypatch.setattr(stop, "wait", wait)
    monkeypatch.setattr(rater, "rate", lambda _: 0)
    monkeypatch.setattr(rater, "meet_a_yardstick", lambda _: clock.games.append(clock.now) or 1)
    rater.work(stop)
    assert clock.games == [0, 99, 198]


def test_a_command_line_allows_what_it_names_itself(tmp_path):
    (recipe := tmp_path / "mine.toml").write_text(
        "[evaluator]\n" + naming(A="gtp:a").partition(".")[2]
    )
    assert yardsticks_given(str(recipe), []) == ["gtp:a"]
    assert yardsticks_given(None, [naming(B="gtp:b")]) == ["gtp:b"]
    assert yardsticks_given(None, ["learner.batch_size=8"]) == []
