"""Real runs: separate processes, gRPC on loopback, and a folder store."""

import contextlib
import signal

import numpy as np
import psutil
import pytest

from actor.actor import Actor
from infra.errors import UserError
from infra.run.ending import ending_of
from infra.run.layout import Run
from infra.run.records import from_shard, read_moves
from kosumi.display.training import what_next
from kosumi.operations.train import LocalCluster
from kosumi.runs import planning
from kosumi.runs.status import read_status
from nets.file import NetworkFile
from players.matches.batched_player import batched_player_for
from players.matches.pairs import PairPlay
from players.names import network_named
from tests import commands, tiny
from tests.commands import kosumi
from tests.tiny import eventually

TRAIN = ["train", "my run", "--recipe=go5", "--actors=1", *(f"--set={s}" for s in tiny.SETTINGS)]
TIMEOUT = 240


def training(folder, *extra):
    return commands.training(folder, *TRAIN[1:], *extra)


def role(supervisor, name):
    for child in supervisor.children():
        with contextlib.suppress(psutil.Error):
            if name in child.cmdline():
                return child
    return None


def is_gone(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def stored_games(run):
    shards = run.games.readable(range(run.games.length()))
    return [record for shard in shards for record in from_shard(shard)]


@pytest.mark.slow
def test_a_run_learns(tmp_path):
    """go9 on a board of five lines, with every feature on and its stages brought forward."""
    stages = (
        "[{step=300, blocks=2, channels=16, simulations=8, score_in_search=0.25, komi_spread=2}]"
    )
    changes = ["game.size=5", "game.earliest_pass=8", "network.blocks=1", "network.channels=8"]
    changes += ["learner.tied_steps=200", f"growth.stages={stages}", "evaluator.opening_moves=2"]
    run = Run(str(tmp_path / "run"))

    def seasoned():
        return run.exists() and run.newest_network() > 0 and network_named(run.location).steps > 800

    arguments = "run", "--recipe=go9", *(f"--set={each}" for each in changes)
    with commands.training(tmp_path, *arguments, env=commands.as_users_compile()):
        eventually(seasoned, 2 * TIMEOUT)
    champion, first = network_named(run.location), NetworkFile.of_run(run, 0)
    assert champion.recipe.network.blocks == 2
    match = PairPlay(
        [batched_player_for(each.recipe, 4) for each in (champion, first)], 32, 2, noise=True
    )
    scores = match.scores([champion.weights, first.weights], range(100), [0])
    # An equal network would take a half, give or take 0.04.
    assert np.mean([score for score in scores if score is not None]) > 0.85


@pytest.mark.slow
def test_a_run_survives_every_kill_and_resumes(tmp_path):
    (tmp_path / "board.py").write_text("raise SystemExit('the user has a board.py too')")
    run = Run(str(tmp_path / "my run"))

    def status(key):
        return read_status(run)[key] if run.exists() else 0

    with training(tmp_path) as supervisor:
        eventually(lambda: status("champion"), TIMEOUT)
        second = kosumi(*TRAIN, "--set=game.komi=1", cwd=tmp_path)
        assert (second.returncode, status("revision")) == (2, 0)
        assert "being trained already" in second.stderr

        actor = role(supervisor, "actor")
        role(supervisor, "learner").kill()
        games, networks = status("games"), status("networks")
        eventually(
            lambda: status("games") > games + 300 and status("networks") > networks + 1, TIMEOUT
        )
        assert role(supervisor, "actor") == actor
        # It has sent again what the dead learner had not stored: no gap, and nothing twice.
        sequences = [record.sequence for record in stored_games(run)]
        assert sequences == list(range(1, len(sequences) + 1))

        actor.kill()
        eventually(lambda: role(supervisor, "actor") not in (None, actor))
        children = supervisor.children()
        assert len(children) == 3
        supervisor.kill()
        eventually(lambda: all(map(is_gone, children)), 30)
    assert "learner died (signal 9); restarting it" in (tmp_path / "output").read_text()

    before, games = read_status(run), stored_games(run)
    with training(tmp_path, "--set=search.simulations=3") as supervisor:
        eventually(lambda: status("games") > before["games"], TIMEOUT)
        eventually(lambda: status("networks") > before["networks"], TIMEOUT)
        eventually(lambda: status("evaluator")["revision"] == 1, TIMEOUT)
        children = supervisor.children()
        supervisor.send_signal(signal.SIGINT)
        assert supervisor.wait(60) == 0
        assert all(map(is_gone, children))

    after, all_games = read_status(run), stored_games(run)
    assert all_games[: len(games)] == games
    assert len({(game.actor, game.sequence) for game in all_games}) == after["games"]
    newest = read_moves(all_games[-1])
    assert set(newest.simulations) == {3}
    assert newest.networks.min() >= before["champion"]
    assert after["steps"] > before["steps"]
    assert after["matches"][: len(before["matches"])] == before["matches"]
    assert f"{after['steps']:012d}" in run.store.names("checkpoints")[-1]
    output = (tmp_path / "output").read_text()
    for expected in ("search.simulations from 4 to 3", "at 95%", "gtp 'my run'"):
        assert expected in output
    assert "\x1b" not in output


@pytest.mark.slow
def test_a_diverging_run_stops_and_says_why(tmp_path):
    wild = "--set=learner.optimiser=sgd", "--set=learner.learning_rate=1e20"
    with training(tmp_path, *wild) as supervisor:
        assert supervisor.wait(TIMEOUT) == 3
    assert "learner.learning_rate" in (tmp_path / "output").read_text().splitlines()[-1]
    run = Run(str(tmp_path / "my run"))
    assert run.newest_network() == 0

    said = kosumi("status", run.location).stdout
    assert ("Training diverged at step" in said, "is running" in said) == (True, False)
    first_start = run.heartbeat("learner")["time"]
    for command, status in (
        (["learner", "--listen=127.0.0.1:0"], 0),  # as a cluster would restart it
        (["evaluator"], 0),
        (["release"], 0),
        (["train"], 3),
    ):
        again = kosumi(*command, run.location)
        assert (again.returncode, "Training diverged" in again.stderr) == (status, True), command
    assert run.heartbeat("learner")["time"] > first_start  # on which `release --kubernetes` acts
    assert len(run.store.names("learner-leases")) == 1
    tiny.revise(run, "learner.learning_rate=0.01")
    assert ending_of(run) is None


def failing(folder, source):
    """Give an environment in which every process runs this first."""
    (folder / "patch").mkdir()
    (folder / "patch/sitecustomize.py").write_text(source)
    variables = commands.environment()
    return variables | {"PYTHONPATH": f"{variables['PYTHONPATH']}:{folder / 'patch'}"}


CRASH_AT_THE_FIRST_GAMES = """
import sys
if "learner" in sys.orig_argv:
    from learner.intake import server
    async def crash(*_): raise ZeroDivisionError("a bug")
    server.Server._store_shard = crash
"""
FULL_DISK = """
import errno, os, pathlib, sys
opened = pathlib.Path.open
def open_unless_full(path, mode="r", *more, **named):
    if mode == "xb" and os.path.exists("full") and {who}:
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
    return opened(path, mode, *more, **named)
pathlib.Path.open = open_unless_full
"""


@pytest.mark.slow
def test_a_learner_that_crashes_at_its_first_games_fails_the_run_with_the_cause(tmp_path):
    variables, output = failing(tmp_path, CRASH_AT_THE_FIRST_GAMES), tmp_path / "output"
    with commands.training(tmp_path, *TRAIN[1:], env=variables) as supervisor:
        eventually(lambda: "restarting it. ZeroDivisionError" in output.read_text(), TIMEOUT)
        supervisor.send_signal(signal.SIGINT)
        assert supervisor.wait(60) == 1
    assert "learner failed (exit status 1): ZeroDivisionError: a bug" in output.read_text()
    assert "for longer" not in output.read_text()


@pytest.mark.slow
@pytest.mark.parametrize("who", ["True", '"learner" in sys.orig_argv'])
def test_ctrl_c_with_the_disk_full_fails_with_the_cause(tmp_path, who):
    """In the second case there is still room for `train`'s own few bytes."""
    run, variables = Run(str(tmp_path / "my run")), failing(tmp_path, FULL_DISK.format(who=who))
    with commands.training(tmp_path, *TRAIN[1:], env=variables) as supervisor:
        eventually(lambda: run.heartbeat("learner").get("steps"), TIMEOUT)
        (tmp_path / "full").touch()
        supervisor.send_signal(signal.SIGINT)
        assert supervisor.wait(60) == 2
    assert "No space left on device" in (tmp_path / "output").read_text().splitlines()[-1]


def test_a_run_that_ends_before_its_first_game_says_so_and_why(tmp_path):
    done = kosumi(*TRAIN, "--minutes=0.001", cwd=tmp_path)
    assert "No game was stored" in done.stdout
    assert "still starting" in done.stdout
    assert "Play it" not in done.stdout


def test_the_suggested_commands_keep_a_wide_space_in_the_runs_name():
    assert "train 'go\u3000nine'" in what_next("go\u3000nine", tiny.recipe())


def test_trees_that_cannot_fit_in_memory_are_refused_before_the_run_begins(tmp_path, monkeypatch):
    monkeypatch.setattr("search.memory.memory_limit", lambda: 16 << 30)
    plan = planning.plan(str(tmp_path / "run"), "go9", ["search.simulations=100000"])
    with pytest.raises(UserError, match=r"GB of memory.* Lower search\.simulations"):
        LocalCluster(plan, actors=1)
    assert not plan.run.exists()
    planning.carry_out(plan)
    with pytest.raises(UserError, match="GB of memory"):
        Actor(plan.run)
