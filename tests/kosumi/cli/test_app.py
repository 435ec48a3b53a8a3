import csv
import json
import re
from pathlib import Path

import pytest
from sgfmill import sgf, sgf_moves

from infra.run.records import move_count, to_shard
from infra.run.standings import Match
from kosumi.operations.hardware import share
from tests import tiny
from tests.commands import environment, kosumi


@pytest.mark.parametrize("command", ["--help", "status"])
def test_light_commands_do_not_import_jax(run, command):
    done = kosumi(command, run.location, env=environment() | {"PYTHONPROFILEIMPORTTIME": "1"})
    assert done.returncode == 0
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert "jax" not in imported


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("train --recipe go8", "no recipe go8"),
        ("train --set search.simulations=0", "search.simulations"),
        ("train --minutes 0", "--minutes"),
        ("train --actors two", "--actors"),
        ("train --from nobody", "no player nobody"),
        ("learner run --listen 50051", "HOST:PORT"),
        ("learner run --listen 0.0.0.0:1", "--insecure"),
        ("learner run --tls-cert nothing.pem", "--tls-key"),
        ("learner run --hosts 2", "--coordinator"),
        ("learner run --host-index 1", "--hosts"),
        ("learner run --recipe agz19 --set learner.window_games=1000000000", "bytes a position"),
        ("actor run --metrics 0.0.0.0:1", "KOSUMI_TOKEN"),
        ("actor run --token-file nothing", "nothing"),
        ("evaluator run --health [::]:1", "--insecure"),
        ("evaluator nowhere --wait 0", "no run at nowhere"),
        ("status gs://nobucket/run", "no bucket gs://nobucket"),
        ("status nowhere", "no run at nowhere"),
        ("export nowhere", "--to"),
        ("gtp runs/go9", "no player runs/go9"),
        ("train --from random", "not a network"),
        ("play --listen 0.0.0.0:1", "--insecure"),
        ("dashboard nowhere", "no run at nowhere"),
        ("train --dashboard 0.0.0.0:1", "KOSUMI_TOKEN"),
        ("train --set growth.stages=[{step=9,block=2}]", "at block"),
        ("match random gtp:./nothing", "Cannot start"),
        ("match random random --komi nan", "--komi"),
        ("records nothing.sgf", "no file nothing.sgf"),
        ("trian", "trian"),
    ],
)
def test_a_mistake_gets_one_line_and_status_2_and_writes_nothing(tmp_path, arguments, cause):
    done = kosumi(*arguments.split(), cwd=tmp_path)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert cause in done.stderr
    assert list(tmp_path.iterdir()) == []


@pytest.mark.slow
def test_status_counts_games_and_lists_ratings_oldest_first(run):
    run.ledger().append(to_shard(records := tiny.games(5)))
    run.standings().append(Match(2, 0, "gate", 0, (10, 0, 0, 0, 30), "promoted").payload())
    status = json.loads(kosumi("status", run.location, "--json").stdout)
    counts = [status[key] for key in ("games", "positions", "steps", "champion")]
    assert counts == [5, sum(map(move_count, records)), 0, 2]
    assert status["ratings"][0] == {"network": 0, "elo": 0, "error": 0}
    assert status["ratings"][1] == pytest.approx({"network": 2, "elo": 176, "error": 169}, abs=1)
    number, elo, _, error, mark = kosumi("status", run.location).stdout.split()[-5:]
    assert (number, mark) == ("2", "champion")
    assert [float(elo), float(error)] == pytest.approx([176, 169], abs=1.5)
    assert re.search(r"17\d \|.*[\u2801-\u28ff]\n", kosumi("status", run.location).stdout)
    rows = list(csv.DictReader(kosumi("status", run.location, "--csv").stdout.splitlines()))
    assert [{key: float(row[key]) for key in status["ratings"][0]} for row in rows] == status[
        "ratings"
    ]


@pytest.mark.slow
def test_exported_games_replay_in_sgfmill_to_their_recorded_results(run, tmp_path):
    run.ledger().append(to_shard(tiny.games(20)))
    for _ in range(2):
        assert kosumi("export", run.location, "--to", tmp_path / "games").returncode == 0
    paths = sorted((tmp_path / "games").iterdir())
    assert len(paths) == 20
    for path in paths:
        record = sgf.Sgf_game.from_bytes(path.read_bytes())
        board, moves = sgf_moves.get_setup_and_moves(record)
        for colour, point in moves:
            if point:
                board.play(*point, colour)
        lead = board.area_score() - record.get_komi()
        assert record.get_root().get("RE") == f"{'B' if lead > 0 else 'W'}+{abs(lead)}"

    paths[0].write_text("my comments")
    assert kosumi("export", run.location, "--to", tmp_path / "games").returncode == 2
    assert paths[0].read_text() == "my comments"


@pytest.mark.slow
def test_an_exported_network_plays_without_its_run(run, tmp_path):
    tiny.publish(run, 0)
    assert "newest is 0" in kosumi("export", run.location, "--to", tmp_path, "--network", 3).stderr
    kosumi("export", run.location, "--to", tmp_path, "--network", "champion")
    Path(run.location).rename(tmp_path / "gone")
    commands = "boardsize 5\ngenmove b\nquit\n"
    done = kosumi("gtp", tmp_path / "network-0.safetensors", "--simulations", 2, input=commands)
    assert [len(reply) for reply in done.stdout.split()] == [1, 1, 2, 1]
    assert "?" not in done.stdout


def test_the_roles_share_cores_a_gpu_or_a_tpu():
    assert [share("cpu", cores, None).actors for cores in (1, 2, 4, 16)] == [1, 2, 3, 11]
    assert share("cpu", 16, 3).actors == 3
    gpu, tpu = share("gpu", 16, None), share("tpu", 16, None)
    assert (gpu.actors, list(gpu.environments.values())) == (1, [{}] * 3)
    on_chip = [role for role, each in tpu.environments.items() if "JAX_PLATFORMS" not in each]
    assert (on_chip, tpu.actors) == (["actor"], 1)


@pytest.mark.slow
def test_the_public_api_plays_go():
    import numpy as np

    import kosumi

    game = kosumi.Go(kosumi.GoSettings(size=5))
    assert isinstance(game, kosumi.Game)
    state = game.play(game.start([game.new_setup()]), np.array([12], np.int32))
    assert np.flatnonzero(~game.legal(state)[0]).tolist() == [12]


@pytest.mark.slow
def test_status_export_and_gtp_read_a_bucket(gcs, tmp_path):
    run = tiny.new_run("gs://bucket/my run")
    tiny.publish(run, 0)
    run.ledger().append(to_shard(tiny.games(3)))
    assert json.loads(kosumi("status", run.location, "--json").stdout)["games"] == 3
    assert "Wrote 3 games" in kosumi("export", run.location, "--to", tmp_path).stdout
    assert kosumi("gtp", f"{run.location}@0", input="name\n").stdout == "= Kosumi\n\n"
    gcs.outage = 403
    done = kosumi("status", run.location)
    assert (done.returncode, done.stderr.count("\n"), "403" in done.stderr) == (2, 1, True)
