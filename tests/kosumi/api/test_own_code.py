"""A user's network, loss and game, in a real run, and what is read and exported from it."""

import re
import shutil
from dataclasses import replace
from pathlib import Path

import jax
import numpy as np
import pytest
from tensorboardX.proto.event_pb2 import Event

import kosumi
from examples.transformer import Transformer
from infra.recipe.recipe import Recipe
from kosumi.runs import planning
from tests import commands, tiny

EXAMPLES = Path(__file__).parents[3] / "examples"
TINY = [each for each in tiny.SETTINGS if not each.startswith("network.")]
SIBLING = """
from connect_four import ConnectFour, Packed

class InADict(ConnectFour):
    def pack(self, position):
        return super().pack(position)._asdict()

    def planes(self, packed):
        return super().planes(Packed(**packed))
"""


def tags_in(folder):
    data, tags = next(folder.iterdir()).read_bytes(), set()
    while data:
        length = int.from_bytes(data[:8], "little")
        tags |= {each.tag for each in Event.FromString(data[12 : 12 + length]).summary.value}
        data = data[16 + length :]
    return tags


@pytest.mark.slow
def test_the_transformer_trains_with_a_loss_of_its_own_is_gated_and_plays(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", commands.environment()["PYTHONPATH"])
    loss = EXAMPLES / "entropy_loss.py:with_entropy"
    settings = {
        key: float(each) if "share" in key else int(each)
        for key, each in (s.split("=") for s in TINY)
    }
    settings |= {"learner.loss": loss, "learner.end_steps": 100, "network.options": {"blocks": 1}}
    recipe, logs = EXAMPLES / "transformer.toml", tmp_path / "logs"
    run = kosumi.train(
        tmp_path / "run", recipe, settings=settings, actors=1, tensorboard=logs, minutes=8
    )
    *_, last = rows = run.history()
    assert len({tuple(row) for row in rows}) == 1
    assert last["steps"] >= 100
    assert last["loss_entropy"] > 0
    assert any(row["elo"] is not None for row in rows[1:])
    assert {"loss/entropy", "loss/policy", "run/elo"} <= tags_in(logs)

    games, batches = list(run.games()), list(run.batches(100, symmetries=False))
    assert len(games) == run.status()["games"]
    assert all(
        set(policy) <= set(at.legal_moves)
        for policy, at in zip(games[0].policies, games[0].positions, strict=False)
    )
    assert sum(len(each["planes"]) for each in batches) == sum(len(game.moves) for game in games)
    assert {len(each["policy"]) for each in batches[:-1]} == {100}
    assert not (
        batches[0]["policy"][:, :25] * batches[0]["planes"][..., :2].sum(3).reshape(100, 25)
    ).any()
    assert commands.kosumi("export", run.location, "--to", tmp_path / "all.npz").returncode == 0
    assert len(np.load(tmp_path / "all.npz")["outcome"]) == sum(len(game.moves) for game in games)

    monkeypatch.setenv("KOSUMI_ALLOWED_GAMES", "")
    gtp = "gtp", run.location, "--simulations=4", "--allow=transformer.py:Transformer"
    assert re.match(
        r"= [A-E][1-5]", commands.kosumi(*gtp, input="genmove b\n", cwd=EXAMPLES).stdout
    )


def test_muon_reaches_each_of_the_transformers_matrices():
    network = Transformer(tiny.model().game.shape)
    weights = jax.tree.leaves_with_path(network.weight_shapes()["params"]["Block_0"])
    taken = [path[-1].key for path, array in weights if network.as_matrix(array)]
    assert taken == ["kernel"] * 4


@pytest.mark.slow
def test_a_game_may_import_a_file_beside_it_and_pack_a_dict(tmp_path):
    (folder := tmp_path / "code").mkdir()
    shutil.copy(EXAMPLES / "connect_four.py", folder)
    (folder / "mine.py").write_text(SIBLING)
    (folder / "mine.toml").write_text('[game]\nname = "mine.py:InADict"')
    options = [f"--set={each}" for each in (*tiny.SETTINGS, "learner.end_steps=20")]
    done = commands.kosumi(
        "train", "run", "--recipe=code/mine.toml", "--actors=1", *options, cwd=tmp_path
    )
    assert done.returncode == 0, done.stderr
    assert kosumi.open_run(tmp_path / "run").history()[-1]["steps"] >= 20


@pytest.mark.slow
@pytest.mark.parametrize(
    ("section", "key"), [("game", "name"), ("network", "kind"), ("learner", "loss")]
)
def test_code_that_is_not_allowed_never_runs(tmp_path, section, key):
    (code := tmp_path / "theirs.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    sections = tiny.recipe().sections()
    sections[section] = ({} if section == "game" else sections[section]) | {key: f"{code}:Thing"}
    recipe = Recipe.read(sections)
    plan = planning.plan(str(tmp_path / "run"), "go5", tiny.SETTINGS)
    planning.carry_out(replace(plan, revision=replace(plan.revision, recipe=recipe)))
    data = replace(tiny.network(), recipe=recipe).to_bytes()
    plan.run.store.create(plan.run.network_name(0), data)
    (tmp_path / "net.safetensors").write_bytes(data)
    refused = [["train", "run"], ["learner", "run"], ["train", "new", "--from=net.safetensors"]]
    if section != "learner":
        refused += [["match", "net.safetensors", "random"], ["export", "run", "--to=a.onnx"]]
        with pytest.raises(kosumi.GameError, match="--allow"):
            kosumi.load_network(tmp_path / "net.safetensors")
    for command in refused:
        done = commands.kosumi(*command, cwd=tmp_path)
        assert (done.returncode, "name it with --allow" in done.stderr) == (2, True), done.stderr
    assert kosumi.open_run(tmp_path / "run").history() == []
    assert not (tmp_path / "ran").exists()
    commands.kosumi("train", "run", "--allow=theirs.py:Thing", cwd=tmp_path)
    assert (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ([f"network.kind={EXAMPLES}/transformer.py:Layers"], "not a subclass of kosumi.Network"),
        (
            [f"network.kind={EXAMPLES}/transformer.py:Transformer", "network.ownership=false"],
            "unlike network.ownership",
        ),
        (["learner.loss=operator:add"], "the loss operator:add: TypeError"),
    ],
)
def test_a_fault_in_a_network_or_a_loss_is_named_before_the_run_begins(tmp_path, changes, cause):
    with pytest.raises(kosumi.GameError, match=cause):
        planning.plan(str(tmp_path / "run"), "go5", changes)
