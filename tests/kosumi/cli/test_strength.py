"""`kosumi rate`, `ladder` and `compare`."""

import json
import os

import numpy as np
import pytest
from scipy import stats

from evaluator.ratings import Placing
from infra.run.layout import Run
from kosumi.display.strength import comparison_summary
from kosumi.operations import compare
from kosumi.operations.compare import Variant, difference, train_for
from players.ladder.file import FOLDER, read_ladder
from tests import tiny
from tests.commands import kosumi


@pytest.mark.slow
def test_a_rungs_network_is_rated_where_it_stands():
    rung = FOLDER / "rung-12.safetensors"
    done = kosumi("rate", rung, "--batched", "--simulations=2", "--games=256", "--json")
    found = json.loads(done.stdout)
    marks = {each["name"]: each["elo"] for each in found["marks"]}
    assert (found["ladder"], found["games"], marks["GNU Go"]) == ("go-9x9", 256, 1800)
    stands = read_ladder(FOLDER / "go-9x9.json").elo_of(rung.name, 2)
    assert abs(found["elo"] - stands) < 2 * found["error"] < 200


@pytest.mark.slow
def test_any_player_can_be_rated_on_a_ladder_of_ones_own(tmp_path):
    ladder = tiny.ladder(tmp_path / "ladder", 500)
    done = kosumi("rate", "uct:300", "--size=5", "--games=6", f"--ladder={ladder}")
    assert "after 6" in done.stdout
    assert done.stdout.splitlines()[-2].startswith("uct:300 is ")


@pytest.mark.slow
def test_a_ladder_is_made_from_networks_and_tied_to_an_outside_player(tmp_path):
    tiny.ladder(tmp_path / "old", 0, 0)
    networks = [tmp_path / "old" / f"{seed}.safetensors" for seed in (0, 1)]
    path = tmp_path / "new" / "five.json"
    assert kosumi("ladder", "choose", path, *networks, "--simulations=2").returncode == 0
    assert "exists" in kosumi("ladder", "choose", path, *networks).stderr
    assert "NAME=PLAYER" in kosumi("ladder", "play", path, "--outside=random").stderr
    options = "--games=32", "--outside=Chance=random", "--outside-games=4", "--anchor-elo=500"
    done = kosumi("ladder", "play", path, *options)
    assert "    500 +/- 0    Chance" in done.stdout.splitlines(), done.stderr
    ladder = read_ladder(path)
    assert sum(games for *_, games in ladder.results) == 36
    assert all(100 < rung.error < 2000 for rung in ladder.rungs)
    assert " against " not in kosumi("ladder", "play", path, *options).stdout  # it lacks no more


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["rate", "random", "--size=6"], "There is no ladder for 6x6 Go"),
        (["rate", "random", "--games=7"], "must be even"),
        (["rate", "random", "--batched"], "--batched is for networks"),
        (["rate", "random", "--ladder=nowhere.json"], "Cannot read the ladder nowhere.json"),
        (["compare", "go9"], "Give a second recipe"),
        (["compare", "go9", "go5"], "different games: 9x9"),
        (["compare", "go9", "--change=learner.rate=1"], "learner.rate"),
    ],
)
def test_a_mistake_is_named_before_any_work(tmp_path, arguments, cause):
    done = kosumi(*arguments, cwd=tmp_path)
    assert (done.returncode, cause in done.stderr) == (2, True), done.stderr
    assert not list(tmp_path.iterdir())


def test_the_difference_has_welchs_interval_and_never_less_than_the_luck_of_the_games():
    def placings(elos, error):
        return [Placing(elo, error, None, 256) for elo in elos]

    first, second = [1000, 1100, 1030], [1300, 1150, 1420]
    low, high = stats.ttest_ind(second, first, equal_var=False).confidence_interval()
    found = difference(placings(first, 1), placings(second, 1))
    np.testing.assert_allclose(found, [(low + high) / 2, (high - low) / 2])
    assert difference(placings([900] * 3, 50), placings([910] * 3, 50))[1] > 50


@pytest.mark.slow
def test_two_recipes_are_trained_in_turn_and_compared(tmp_path, monkeypatch):
    def train_for(minutes, run, variant, allowed):
        order.append(run.name)
        tiny.publish(tiny.new_run(run, *variant.assignments), 0)

    order, variants = [], [compare.Variant("go5", each) for each in ([], ["learner.momentum=0"])]
    monkeypatch.setattr(compare, "train_for", train_for)
    found = compare.compare(variants, compare.Terms(1, 2, 2, 32, "bundled"), tmp_path, [], print)
    assert order == ["first-1", "second-1", "first-2", "second-2"]
    assert "The second is not shown to differ: +0 +/- " in comparison_summary(found)  # all twins
    assert json.loads((tmp_path / "comparison.json").read_text())["difference"] == 0


@pytest.mark.slow
def test_a_run_is_stopped_by_its_cpu_time(tmp_path):
    before = sum(os.times()[:4])  # this process supervises the roles, so its time counts too
    train_for(0.1, tmp_path / "run", Variant("go5", tiny.SETTINGS), [])
    assert sum(os.times()[:4]) >= before + 6
    assert Run(str(tmp_path / "run")).heartbeat("start")["stopped"]
