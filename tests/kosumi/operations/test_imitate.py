import json
import random
import signal
import subprocess

import pytest

from board.go.goban import Goban
from board.go.planes import RICH_KOMI
from board.go.writer import goban_to_sgf
from board.records.reading import games_in
from infra.run.layout import Run
from infra.run.records import to_shard
from kosumi.runs import planning
from kosumi.runs.status import read_status
from learner.learner import Learner
from learner.supervised import imitation
from nets.file import NetworkFile
from tests import tiny
from tests.commands import COMMAND, environment, kosumi

SMALL = ["network.blocks=1", "network.channels=16", "learner.held_out_share=0.2"]
OPTIONS = [f"--set={each}" for each in (*SMALL, "learner.batch_size=64", "learner.value_weight=1")]


def neighbour_game(seed):
    """Each move but the first continues a straight line, and White always wins."""
    rng = random.Random(seed)
    row, start, is_turned = rng.randrange(7), rng.randrange(2), rng.random() < 0.5
    goban = Goban.begin(7, 0.5 + seed)
    for column in range(start, 7):
        goban = goban.play(7 * column + row if is_turned else 7 * row + column)
    return goban


@pytest.fixture
def records(tmp_path):
    games = [goban_to_sgf(neighbour_game(seed), {"RE": "W+R"}) for seed in range(300)]
    (path := tmp_path / "games.sgf").write_bytes(b"".join(games))
    return path


def imitate(folder, *arguments):
    done = kosumi("imitate", folder / "run", *arguments, "--json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.mark.slow
def test_it_learns_what_can_be_learnt_resumes_and_hands_over_to_self_play(tmp_path, records):
    (odd := tmp_path / "odd.sgf").write_text(
        "(;SZ[9];B[aa])(;SZ[7])(;SZ[7];B[aa];B[bb])(;SZ[7];B[aa];W[aa])(;SZ[7];W[dd])(;SZ[7];W[dd])"
    )
    first = imitate(tmp_path, records, odd, "--passes=1", *OPTIONS)
    reasons = "another game", "no moves", "move out of turn", "illegal move", "duplicate"
    assert first["skipped"] == dict.fromkeys(reasons, 1)
    assert first["games"] + first["held_out"]["games"] == 301
    assert 30 < first["held_out"]["games"] < 90

    second = imitate(tmp_path, records, "--passes=12")
    assert second["skipped"] == {"duplicate": 300}
    assert second["steps"] == -(-12 * second["positions"] // 64)
    accuracy = second["held_out"]
    assert first["held_out"]["top_1"] < 0.6 < accuracy["top_1"] < 0.9  # a first move is a guess
    assert accuracy["top_1"] <= accuracy["top_5"]
    assert accuracy["value_error"] < 0.1
    assert imitate(tmp_path, "--passes=12")["network"] == second["network"] == 2

    run = Run(str(tmp_path / "run"))
    assert read_status(run)["champions"] == [0, 1, 2]
    taken_over = Learner(run).state.weights["params"]["stem"]["kernel"]
    assert (taken_over == NetworkFile.of_run(run, 2).weights["params"]["stem"]["kernel"]).all()
    assert planning.plan(str(tmp_path / "other"), None, [], origin=run.location).origin


@pytest.mark.slow
def test_ctrl_c_keeps_what_was_learnt(tmp_path, records):
    command = [*COMMAND, "imitate", tmp_path / "run", records, "--minutes=5", *OPTIONS]
    with subprocess.Popen(command, env=environment(), stdout=subprocess.PIPE, text=True) as process:
        next(line for line in process.stdout if "passes, loss" in line)
        process.send_signal(signal.SIGINT)
        assert "Network 1 is the champion" in process.stdout.read()
    assert process.returncode == 0
    assert imitate(tmp_path, "--passes=0.01")["steps"] > 1


@pytest.mark.slow
def test_a_turned_game_is_a_duplicate_and_a_small_window_still_sees_every_game(
    tmp_path, monkeypatch
):
    run = tiny.new_run(tmp_path / "run", "learner.held_out_share=0")
    (path := tmp_path / "games.sgf").write_text(
        "".join(f"(;SZ[5]KM[{komi}];B[ab];W[cc])" for komi in range(12)) + "(;SZ[5];B[ba];W[cc])"
    )
    monkeypatch.setattr("learner.supervised.dataset.SHARD_GAMES", 2)
    monkeypatch.setattr(imitation, "MOST_WINDOW_BYTES", 1)
    learning = imitation.Imitation(run)
    examples = [(str(number), game.example()) for _, number, game in games_in([path])]
    assert list(learning.dataset.add(examples)) == [("13", "duplicate", "")]
    batches = [learning.game.planes(next(learning._batches).packed) for _ in range(6)]
    plane, scale = RICH_KOMI
    komis = [{round(abs(scale * each)) for each in b[:, 0, 0, plane].tolist()} for b in batches]
    assert sorted(map(sorted, komis)) == [[komi, komi + 1] for komi in range(0, 12, 2)]


@pytest.mark.slow
def test_chess_is_imitated_too_even_past_a_draw_that_nobody_claimed(tmp_path):
    (path := tmp_path / "a.pgn").write_text("1. " + "Nf3 Nf6 Ng1 Ng8 " * 3 + "e4 1-0 1. d4 *")
    facts = imitate(tmp_path, path, "--passes=1", *OPTIONS, "--set=learner.held_out_share=0")
    assert (facts["games"], facts["positions"], facts["held_out"]) == (2, 14, None)


@pytest.mark.slow
def test_mistakes_are_named_and_begin_no_run(tmp_path, records, run):
    (tmp_path / "empty.sgf").write_text("")
    run.ledger().append(to_shard(tiny.games(1)))
    for arguments, cause in (
        (["new"], "No game can be read"),
        (["new", "empty.sgf"], "No game can be read"),
        (["new", "missing.sgf"], "There is no file"),
        (["new", records, "--passes=0"], "--passes must be"),
        ([run.location, records], "has begun self-play"),
    ):
        done = kosumi("imitate", *arguments, cwd=tmp_path)
        assert (done.returncode, cause in done.stderr) == (2, True), done.stderr
    assert not (tmp_path / "new").exists()
