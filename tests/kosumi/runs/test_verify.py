"""Runs that have been copied, tidied and half downloaded."""

import json
import os
import random
import shutil
import time
from pathlib import Path

import numpy as np
import pytest

from infra.errors import UserError
from infra.run.layout import Run
from infra.run.records import from_shard, move_count, to_shard
from infra.store.envelope import seal, unseal
from infra.store.folder import open_store
from kosumi.display.summary import summary
from kosumi.runs import planning
from kosumi.runs.export import export_arrays, export_games, export_network
from kosumi.runs.gaps import gaps
from kosumi.runs.npz import NpzWriter
from kosumi.runs.repair import repair
from kosumi.runs.status import read_status
from kosumi.runs.verify import verify
from kosumi.web.dashboard.overview import Overview
from learner.intake.retention import Retention
from learner.learner import Learner
from players.names import parse
from tests import tiny
from tests.commands import kosumi
from tests.kosumi.runs.conftest import SHARDS, work

pytestmark = pytest.mark.slow
CASES = int(os.environ.get("KOSUMI_DAMAGE_CASES", "25"))
STRAYS = "Thumbs.db", "desktop.ini", "best.safetensors", "7", "²", "{} (copy)", "{}.bak", "{}~/x"


def opened(folder):
    return Run(str(folder))


def objects(folder):
    files = (path for path in sorted(folder.rglob("*")) if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def remove(folder, *patterns):
    for path in (path for pattern in patterns for path in list(folder.glob(pattern))):
        path.unlink()


def faults(folder):
    return "\n".join(map(str, verify(opened(folder)).faults))


def test_a_whole_run_has_no_fault_in_a_folder_or_a_bucket(finished, location):
    store = open_store(location)
    for name, data in objects(finished).items():
        store.create(name, data)
    done = kosumi("verify", location, "--json")
    facts = json.loads(done.stdout)
    assert (done.returncode, facts["faults"], facts["games"]) == (0, [], SHARDS)
    assert facts["objects"] == len(objects(finished))
    store.replace("games/00000005", b"")
    store.replace("games/00000099/inner", b"")
    done = kosumi("verify", location)
    assert (done.returncode, done.stderr) == (2, "")
    assert "games/00000005 is damaged. Those games" in done.stdout
    assert "Lost: 1 game." in done.stdout


def test_strays_are_ignored_and_left_alone(finished):
    before = read_status(opened(finished))
    (old, _), strays = sorted((finished / "checkpoints").iterdir()), {}
    for folder in [each for each in finished.iterdir() if each.is_dir()]:
        for name in STRAYS:
            path = folder / name.format(max(folder.glob("[0-9a-z]*")).name)
            path.parent.mkdir(exist_ok=True)
            path.write_bytes(strays.setdefault(path, old.read_bytes()))
    assert read_status(opened(finished)) | {"health": 0} == before | {"health": 0}
    assert Learner(opened(finished)).progress.steps == before["steps"]
    steps = work(str(finished), 10, actor=2).progress.steps
    assert (len(opened(finished).checkpoints()), opened(finished).checkpoints()[-1]) == (2, steps)
    assert all(path.read_bytes() == data for path, data in strays.items())
    assert faults(finished) == ""


def test_a_gap_in_the_games_is_named_and_renumbers_none(finished, tmp_path):
    export_games(opened(finished), tmp_path / "first")
    names = {path.name for path in (tmp_path / "first").iterdir()}
    remove(finished, "games/0000001[0-4]", "games/00000030")
    assert "games/00000010 to games/00000014 are missing" in kosumi("status", finished).stderr
    done = kosumi("export", finished, "--to", tmp_path / "first")
    assert (done.returncode, "games/00000010 to games/00000014" in done.stderr) == (2, True)
    assert {path.name for path in (tmp_path / "first").iterdir()} == names
    written, lost = export_games(opened(finished), tmp_path / "second")
    assert (written, [each.name for each in lost]) == (
        SHARDS - 6,
        ["games/00000010", "games/00000030"],
    )
    assert len(names & {path.name for path in (tmp_path / "second").iterdir()}) == 9 + 14


@pytest.mark.parametrize("kind", ["missing", "damaged"])
def test_arrays_with_a_gap_are_written_and_the_gap_is_named(finished, tmp_path, kind):
    whole = export_arrays(opened(finished), tmp_path / "whole.npz").written
    shard = finished / "games/00000010"
    (lost,) = from_shard(unseal(shard.read_bytes(), ""))
    shard.unlink() if kind == "missing" else os.truncate(shard, 200)
    done = kosumi("export", finished, "--to", tmp_path / "rest.npz")
    assert (done.returncode, f"games/00000010 ({kind})" in done.stderr) == (2, True)
    assert len(np.load(tmp_path / "rest.npz")["planes"]) == whole - move_count(lost)
    assert not list(tmp_path.glob(".*"))


def test_one_file_of_arrays_is_written_in_pieces_and_overwrites_nothing(
    finished, tmp_path, monkeypatch
):
    export_arrays(opened(finished), tmp_path / "at once.npz")
    monkeypatch.setattr("kosumi.runs.export.FILE_POSITIONS", 100)
    held, add = [], NpzWriter.add
    monkeypatch.setattr(NpzWriter, "add", lambda w, some: add(w, held.append(some) or some))
    for _ in range(2):
        export_arrays(opened(finished), tmp_path / "in pieces.npz")
    assert max(len(each["planes"]) for each in held) == 100
    np.testing.assert_equal(*(dict(np.load(each)) for each in tmp_path.glob("*.npz")))
    (tmp_path / "mine.npz").write_text("mine")
    with pytest.raises(UserError, match="holds something else"):
        export_arrays(opened(finished), tmp_path / "mine.npz")


@pytest.mark.parametrize("trains_meanwhile", [False, True])
def test_shards_that_are_put_back_are_counted_again(finished, trains_meanwhile):
    away = {path: path.read_bytes() for path in finished.glob("games/0000001?")}
    remove(finished, "summaries/*", "games/0000001?")
    assert kosumi("verify", finished, "--repair").returncode == 2
    more = 20 if trains_meanwhile else 0
    if more:  # and so writes a summary of what it can see
        work(str(finished), more, actor=2)
    for path, data in away.items():
        path.write_bytes(data)
    assert ("outdated" in faults(finished)) == trains_meanwhile
    assert kosumi("verify", finished, "--repair").returncode == 0
    assert read_status(opened(finished))["games"] == verify(opened(finished)).games == SHARDS + more


def test_the_window_comes_from_the_shards_that_are_left(finished):
    remove(finished, "games/000000[2-4]?")
    assert "games/00000020 to games/00000044 are missing" in faults(finished)
    assert Learner(opened(finished)).intake.window.games == 19


def test_retention_is_told_from_loss(finished, monkeypatch):
    work(str(finished), 40, actor=2)
    tiny.revise(run := opened(finished), "learner.window_games=10", "learner.retained_games=50")
    Retention(run, run.ledger()).sweep(50, run.standings().totals)
    found = verify(opened(finished))
    assert (found.faults, found.games, found.games_retired) == ([], 50, SHARDS + 40 - 50)
    assert found.networks_retired > 0
    (finished / run.games.name(run.games.numbers()[0])).unlink()
    assert verify(opened(finished)).games_lost == 1


def test_an_earlier_champion_stands_in_and_no_number_is_used_twice(finished, caplog):
    before = read_status(opened(finished))
    *_, earlier, champion = before["champions"]
    for number in range(champion, before["networks"]):
        (finished / Run.network_name(number)).unlink()
    assert read_status(opened(finished))["champion"] == earlier
    assert f"{Run.network_name(champion)} is missing" in caplog.text
    assert "retention" not in caplog.text
    assert "It was the champion" in faults(finished)
    assert parse(str(finished)).file.steps == parse(f"{finished}@{earlier}").file.steps
    assert Learner(opened(finished)).news().champion == earlier

    work(str(finished), 10, actor=2)
    assert min(opened(finished).networks(champion)) == before["networks"]
    assert read_status(opened(finished))["champion"] >= before["networks"]


@pytest.mark.parametrize("also", ["nothing", "heartbeats/*"])
def test_lost_verdicts_are_warned_of_and_their_promotions_are_rebuilt(finished, also, caplog):
    champions, last = read_status(run := opened(finished))["champions"], run.matches.length()
    remove(finished, "summaries/*", also, *(run.matches.name(last - n) for n in range(1, 13)))
    assert read_status(opened(finished))["champion"] < champions[-2]
    planning.plan(str(finished), None, [])
    assert "are missing" in caplog.text
    assert "Promoted network" in kosumi("verify", finished, "--repair").stdout
    assert read_status(opened(finished))["champions"][: len(champions) - 1] == champions[:-1]
    assert opened(finished).games.summaries()


@pytest.mark.parametrize("harm", [lambda path: path.write_bytes(b""), Path.unlink])
def test_a_lost_recipe_comes_back_from_a_network(finished, harm, caplog):
    recipe = opened(finished).revision().recipe
    harm(finished / "recipes/00000000")
    assert read_status(opened(finished).checked())["recipe"] == recipe.sections()
    assert "The recipe in its first network is used instead" in caplog.text
    run_id = planning.plan(str(finished), None, []).revision.run_id
    assert kosumi("verify", finished, "--repair").returncode == 0
    assert json.loads(opened(finished).recipes.read(0))["run_id"] == run_id


def test_a_run_that_is_moved_takes_no_more_games(finished, tmp_path):
    learner = Learner(opened(finished).leased("learner"))
    finished.rename(tmp_path / "old")
    with pytest.raises(UserError, match="moved or deleted"):
        learner.intake.take(tiny.games(1, actor=2))
    assert not finished.exists()


def test_a_run_that_is_deleted_from_a_bucket_acknowledges_nothing(gcs):
    journal = (run := tiny.new_run("gs://bucket/run")).leased("learner").ledger()
    run.store.delete("learner-leases/00000000")
    with pytest.raises(UserError, match="moved or deleted"):
        journal.append(to_shard(tiny.games(1)))


def test_a_heartbeat_from_the_future_is_of_a_run_that_has_stopped(finished):
    beat = json.loads(unseal((path := finished / "heartbeats/learner").read_bytes(), ""))
    path.write_bytes(
        seal(json.dumps(beat | {"stopped": False, "time": time.time() + 86_400}).encode())
    )
    status = read_status(opened(finished))
    assert (status["health"]["state"], "running" in summary(status)) == ("stopped", False)


def test_a_full_disk_is_named_and_leaves_no_empty_file(finished, tmp_path, monkeypatch):
    def full(path, mode="r", *more, **options):
        if mode != "xb":
            return real(path, mode, *more, **options)
        path.touch()
        raise OSError(28, "No space left on device")

    real = Path.open
    monkeypatch.setattr(Path, "open", full)
    with pytest.raises(OSError, match=r"No space.*games.*\.sgf"):
        export_games(opened(finished), tmp_path / "games")
    assert not list((tmp_path / "games").iterdir())


def harmed(folder, rng):
    """Do one thing to a run. Return the names whose harm `verify` must find."""
    names = list(objects(folder))
    chosen = rng.choice(sorted({name.partition("/")[0] for name in names}))
    names = [name for name in names if name.startswith(f"{chosen}/")]
    at = rng.choice([0, len(names) - 1, rng.randrange(len(names))])
    data, kind = bytearray((path := folder / names[at]).read_bytes()), rng.randrange(4)
    if kind == 0:
        (stray := path.parent / rng.choice(STRAYS).format(path.name)).parent.mkdir(exist_ok=True)
        stray.write_bytes(data)
        return {}
    if kind == 1 or not data:
        gone = names[at : at + rng.choice([1, 1, 3, 100])]
        remove(folder, *gone)
        return dict.fromkeys(gone, "missing")
    if kind == 2:
        del data[rng.randrange(len(data)) :]
    else:
        data[rng.randrange(min(len(data), rng.choice([10, 80, len(data)])))] ^= 1 << rng.randrange(
            8
        )
    path.write_bytes(data)
    return {names[at]: "damaged"}


def is_found(name, found):
    beside = (each for each in found.faults if each.name.split("/")[0] == name.split("/")[0])
    return any(each.name <= name <= (each.last or each.name) for each in beside)


@pytest.mark.parametrize("seed", range(CASES))
def test_after_any_harm_commands_work_or_name_it_and_nothing_intact_is_lost(
    finished, tmp_path, seed
):
    rng, whole, before = random.Random(seed), objects(finished), read_status(opened(finished))
    harms = {}
    for _ in range(rng.randint(1, 3)):
        harms |= {name: how for name, how in harmed(finished, rng).items() if name in whole}
    left, found = objects(finished), verify(opened(finished).checked())
    intact = [name for name, data in left.items() if whole.get(name) == data]
    harms = {name: how for name, how in harms.items() if name not in intact}

    # Some objects can be deleted at no cost. With a heartbeat goes the proof of where a log ended.
    needed = ("recipes/", "games/", "networks/", "matches/", "history/")
    has_witnesses = not any(name.startswith("heartbeats/") for name in harms)
    for name, how in harms.items():
        is_inner = any(each > name for each in intact if each.split("/")[0] == name.split("/")[0])
        if how == "damaged" or (name.startswith(needed) and (is_inner or has_witnesses)):
            assert is_found(name, found), (name, how, found.faults)
    assert not any(is_found(name, found) for name in intact), found.faults
    assert harms or not list(gaps(opened(finished)))
    games = sum(name.startswith("games/") and name != "games/00000000" for name in intact)
    networks = [int(name[9:17]) for name in intact if name.startswith("networks/")]
    assert found.games == games

    try:
        status = read_status(opened(finished))
        summary(status)
        Overview(opened(finished)).json()
        assert export_games(opened(finished), tmp_path / "games").written == games
        list(repair(opened(finished), found))
        assert set(left.values()) <= set(objects(finished).values())
        assert not any("summaries/" in each.name for each in verify(opened(finished)).faults)
        planning.plan(str(finished), None, [])
        assert export_network(opened(finished), "champion", tmp_path).stat().st_size
        learner = work(str(finished), 6, actor=2)
    except UserError as error:  # only with no champion at all, or no recipe, is there no way on
        assert not set(networks) & set(read_champions(finished)), error
        assert "Restore" in str(error)
        return
    assert learner.intake.window.games == games + 6
    assert export_games(opened(finished), tmp_path / "games").written == games + 6
    assert len(list((tmp_path / "games").iterdir())) == games + 6
    now = objects(finished)
    replaced = ("checkpoints/", "summaries/", "heartbeats/")
    assert all(now.get(name) == left[name] for name in intact if not name.startswith(replaced))
    assert all(now.get(name) == left[name] for name in left.keys() - whole.keys())
    fresh = [n for n in opened(finished).networks() if Run.network_name(n) not in left]
    assert min(fresh, default=before["networks"]) >= before["networks"]
    assert learner.progress.steps in opened(finished).checkpoints()
    shutil.rmtree(tmp_path)  # a thousand copies would fill a small disk


def read_champions(folder):
    return opened(folder).standings().totals.champions
