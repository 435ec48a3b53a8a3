"""Several devices and several hosts, on the CPU, and lowering for accelerators."""

import shutil
import socket
import subprocess
import sys

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from infra.run.records import to_shard
from learner.intake.validation import Validator
from learner.settings import LearnerSettings
from learner.training.trainer import Trainer, scheduled
from learner.window.buffer import Window
from nets.file import NetworkFile
from players.model import Model
from players.selfplay.devices import LanesProgram
from players.selfplay.lanes import NextGames
from tests import tiny
from tests.commands import environment

# Batch statistics must be of the whole batch. SGD keeps a difference in rounding that small.
CHANGES = "network.batch_norm=true", "learner.optimiser=sgd", "learner.learning_rate=0.5"


def run_together(devices, *commands):
    processes = [
        subprocess.Popen(
            [sys.executable, "-m", "tests.learner.devices", *map(str, arguments)],
            env=environment() | {"JAX_NUM_CPU_DEVICES": str(devices)},
        )
        for arguments in commands
    ]
    try:
        assert [process.wait(300) for process in processes] == [0] * len(processes)
    finally:
        for process in processes:
            process.kill()


@pytest.mark.slow
def test_four_devices_and_two_hosts_make_the_same_update_as_one(tmp_path):
    run = tiny.new_run(tmp_path / "one", *CHANGES)
    run.ledger().append(to_shard(tiny.games(30)))
    sections = tiny.sections(*CHANGES)
    first = Model(sections).network.random_weights(0)
    run.store.create(run.network_name(0), NetworkFile(first, sections, 0).to_bytes())
    for name in ("four", "hosts"):
        shutil.copytree(tmp_path / "one", tmp_path / name)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        coordinator = f"127.0.0.1:{probe.getsockname()[1]}"

    def job(name):
        return "train", tmp_path / name, tmp_path / f"{name}.npz"

    run_together(1, job("one"))
    run_together(4, job("four"))
    run_together(2, *((*job("hosts"), coordinator, index) for index in (0, 1)))
    one, *others = (list(np.load(job(name)[2]).values()) for name in ("one", "four", "hosts"))
    moved = [np.abs(new - old).max() for new, old in zip(one, jax.tree.leaves(first), strict=True)]
    assert max(moved) > 0.01
    for other in others:
        jax.tree.map(lambda a, b: np.testing.assert_allclose(a, b, atol=1e-5), one, other)


@pytest.mark.slow
def test_an_actor_plays_different_legal_games_on_each_device():
    run_together(2, ["play"])


@pytest.mark.slow
@pytest.mark.parametrize("platform", ["tpu", "cuda"])
@pytest.mark.parametrize("rule", ["gumbel", "puct"])
def test_self_play_and_training_lower_for_accelerators(monkeypatch, platform, rule):
    window = Window(tiny.model().game)
    window.add(Validator(tiny.model().game).replay(tiny.games(2)), LearnerSettings(), 0)
    batch = window.draw(128, np.random.default_rng(0))
    monkeypatch.setattr(jax, "default_backend", lambda: platform)
    model = Model(
        tiny.sections(f"search.rule={rule}", f"network.batch_norm={rule == 'puct'}".lower())
    )
    game, weights = model.game, model.network.weight_shapes()
    assert model.network.module.dtype == jnp.bfloat16

    program = LanesProgram(model, 8)
    games = NextGames(game.start([game.new_setup()] * 8), np.zeros(8, bool))
    lanes = jax.eval_shape(program.begin, games, np.zeros(8, np.int32), np.uint32(0))
    trainer = Trainer(game, model.network, LearnerSettings())
    state, number = jax.eval_shape(trainer.begin, weights), np.float32(1)
    for function, arguments in (
        (program.play, (weights, lanes, games, number, np.int32(1))),
        (trainer.update, (state, batch, scheduled(trainer.settings, 0))),
    ):
        text = jax.export.export(function, platforms=[platform])(*arguments).mlir_module()
        assert "stablehlo.convolution" in text
        assert "xbf16" in text
        assert "xf64" not in text
