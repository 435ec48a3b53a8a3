"""Connect Four, from outside the package, as docs/games.md describes."""

import json
import shutil
from pathlib import Path

import jax
import numpy as np
import pytest

from board.errors import GameError
from examples.connect_four import ConnectFour
from infra.run.layout import Run
from kosumi.recipes.trust import code_given
from kosumi.runs import planning
from kosumi.runs.status import read_status
from tests import tiny
from tests.commands import kosumi, training
from tests.tiny import eventually

NAME = "examples/connect_four.py:ConnectFour"


def winner(actions):
    """Look along every line from every disc, in plain Python."""
    discs = {divmod(action, 7): 1 - 2 * (turn % 2) for turn, action in enumerate(actions)}
    for (row, column), side in discs.items():
        for up, right in ((0, 1), (1, 0), (1, 1), (1, -1)):
            if all(discs.get((row + n * up, column + n * right)) == side for n in range(4)):
                return side
    return 0


def test_discs_fall_and_four_in_a_row_win():
    game, rng, lanes = ConnectFour(), np.random.default_rng(0), 200
    state, games, play = game.start([""] * lanes), {n: [] for n in range(lanes)}, jax.jit(game.play)
    while games:
        legal = np.asarray(game.legal(state))
        actions = (legal * (1 + rng.random(legal.shape))).argmax(axis=1)
        state = play(state, actions)
        over, outcome = jax.device_get((game.is_over(state.position), state.position.winner))
        for lane, moves in list(games.items()):
            landings = [a for a in range(42) if a not in moves and (a < 7 or a - 7 in moves)]
            assert np.flatnonzero(legal[lane]).tolist() == landings
            moves.append(actions[lane])
            assert outcome[lane] == winner(moves)
            assert over[lane] == bool(outcome[lane] or len(moves) == 42)
            if over[lane]:
                del games[lane]


@pytest.mark.slow
def test_it_trains_from_its_recipe_and_its_class_runs_only_where_it_is_named(tmp_path):
    shutil.copytree(Path(__file__).parents[3] / "examples", tmp_path / "examples")
    options = ["--recipe=examples/connect_four.toml", *(f"--set={each}" for each in tiny.SETTINGS)]
    options.append("--set=evaluator.yardsticks=[{name='Chance', player='random'}]")
    run = Run(str(tmp_path / "run"))
    with training(tmp_path, "run", *options):
        eventually(lambda: run.exists() and read_status(run)["yardsticks"][0]["games"], 400)
    assert f"train run --allow {tmp_path / NAME}" in (tmp_path / "output").read_text()

    match = "match", "run", "random", "--games=10", "--simulations=64", "--json", "--to=match"
    assert json.loads(kosumi(*match, "--allow", NAME, cwd=tmp_path).stdout)["points"] >= 7
    elsewhere = "match", "../run", "uct:4", "--games=2", "--simulations=2", "--json"
    done = kosumi(*elsewhere, "--allow=connect_four.py:ConnectFour", cwd=tmp_path / "examples")
    assert json.loads(done.stdout)["games"] == 2

    (tmp_path / "examples" / "connect_four.py").write_text("open('ran', 'w')")
    for command in (["train", "run"], ["evaluator", "run"], ["actor", "run"], match[:3]):
        done = kosumi(*command, cwd=tmp_path)
        assert done.returncode == 2
        assert "name it with --allow" in done.stderr
    assert "ConnectFour, 1x8 network" in kosumi("status", "run", cwd=tmp_path).stdout
    assert kosumi("export", "run", "--to=games", cwd=tmp_path).returncode == 0
    assert not (tmp_path / "ran").exists()
    for path in [*(tmp_path / "games").iterdir(), *(tmp_path / "match").iterdir()]:
        game = json.loads(path.read_text())
        assert game["result"] == ["1/2-1/2", "1-0", "0-1"][winner(game["actions"])]


@pytest.mark.parametrize("example", ["connect_four", "kalah", "transformer"])
def test_an_examples_recipe_finds_its_code_from_any_folder(tmp_path, monkeypatch, example):
    monkeypatch.chdir(tmp_path)
    recipe = Path(__file__).parents[3] / "examples" / f"{example}.toml"
    Path("mine.toml").write_text(f"extends = {json.dumps(str(recipe))}")
    for name in (str(recipe), "mine.toml"):
        (code,) = code_given(name, [])
        assert code.rpartition(":")[0] == str(recipe.with_suffix(".py"))


def test_a_game_that_breaks_a_rule_begins_no_run(tmp_path):
    with pytest.raises(GameError, match="symmetry 1 must move the actions in the same way"):
        planning.plan(str(tmp_path / "run"), "pgx", ["game.name=tests.games:HalfMirror"])
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        (["game.name=missing.py:Game"], "FileNotFoundError"),
        (["game.name=examples.connect_four:Other"], "no attribute 'Other'"),
        (["game.name=pathlib:Path"], "not a subclass of kosumi.Game"),
        (["game.name=examples.connect_four:ConnectFour", "game.options={depth=3}"], "'depth'"),
    ],
)
def test_a_class_that_cannot_be_loaded_is_named_before_the_run_begins(tmp_path, changes, cause):
    (recipe := tmp_path / "mine.toml").write_text("[game]")
    with pytest.raises(GameError, match=cause):
        planning.plan(str(tmp_path / "run"), str(recipe), changes)
