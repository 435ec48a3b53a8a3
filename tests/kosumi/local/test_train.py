"""Real runs: separate processes, gRPC on loopback, and a folder store."""

import contextlib
import signal

import psutil

from infra.run.layout import Run
from infra.run.records import from_shard, read_moves
from kosumi.runs.status import read_status
from tests import commands, tiny
from tests.commands import kosumi
from tests.tiny import eventually

TRAIN = ["train", "my run", "--recipe=go5", "--actors=1", *(f"--set={s}" for s in tiny.SETTINGS)]
PATIENCE = 240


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


def test_a_run_learns_and_survives_every_kill_and_resumes(tmp_path):
    (tmp_path / "board.py").write_text("raise SystemExit('the user has a board.py too')")
    run = Run(str(tmp_path / "my run"))

    def status(key):
        return read_status(run)[key] if run.exists() else 0

    with training(tmp_path) as supervisor:
        eventually(lambda: status("champion"), PATIENCE)
        second = kosumi(*TRAIN, "--set=game.komi=1", cwd=tmp_path)
        assert (second.returncode, status("revision")) == (2, 0)
        assert "being trained already" in second.stderr

        actor = role(supervisor, "actor")
        role(supervisor, "learner").kill()
        games, networks = status("games"), status("networks")
        eventually(
            lambda: status("games") > games + 300 and status("networks") > networks + 1, PATIENCE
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
        eventually(lambda: status("games") > before["games"], PATIENCE)
        eventually(lambda: status("networks") > before["networks"], PATIENCE)
        eventually(lambda: status("evaluator")["revision"] == 1, PATIENCE)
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
    for expected in ("search.simulations from 4 to 3", "95% interval", "gtp 'my run'"):
        assert expected in output
    assert "\x1b" not in output


def test_a_diverging_run_stops_and_says_why(tmp_path):
    wild = "--set=learner.optimiser=sgd", "--set=learner.learning_rate=1e20"
    with training(tmp_path, *wild) as supervisor:
        assert supervisor.wait(PATIENCE) == 3
    assert "learner.learning_rate" in (tmp_path / "output").read_text().splitlines()[-1]
    assert Run(str(tmp_path / "my run")).newest_network() == 0
