"""Several devices and several hosts, on the CPU."""

import contextlib
import re
import shutil
import subprocess
import sys
from dataclasses import replace

import jax
import numpy as np
import psutil
import pytest

from benchmarks.harness.cluster import free_port
from infra.recipe.learner import LearnerSettings
from infra.run.records import to_shard
from learner.intake.validation import Validator
from learner.training.trainer import Trainer
from learner.window.buffer import Window
from nets.file import NetworkFile
from players.model import Model
from tests import tiny
from tests.commands import COMMAND, environment

# Batch statistics must be of the whole batch. SGD keeps a difference in rounding that small.
CHANGES = "network.batch_norm=true", "learner.optimiser=sgd", "learner.learning_rate=0.5"
# The games are 5x5, which this makes the run's second board, so the hosts must be told which it is.
CHANGES += "game.mix={6=1}", "growth.stages=[{step=1000, mix={5=1}}]"
CHANGES += ("learner.later_ownership_share=0.5",)  # whose later positions are dealt out too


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
    recipe = tiny.recipe(*CHANGES)
    first = Model(recipe).network.random_weights(0)
    run.store.create(run.network_name(0), NetworkFile(first, recipe, 0).to_bytes())
    for name in ("four", "hosts", "swapped"):
        shutil.copytree(tmp_path / "one", tmp_path / name)

    def job(name):
        return "train", tmp_path / name, tmp_path / f"{name}.npz"

    run_together(1, job("one"))
    run_together(4, job("four"))
    for leader, name in enumerate(("hosts", "swapped")):  # a TPU slice numbers its own processes
        coordinator = f"127.0.0.1:{free_port()}"
        run_together(2, *((*job(name), coordinator, index, leader) for index in (0, 1)))
    names = "one", "four", "hosts", "swapped"
    one, *others = (list(np.load(job(name)[2]).values()) for name in names)
    moved = [np.abs(new - old).max() for new, old in zip(one, jax.tree.leaves(first), strict=True)]
    assert max(moved) > 0.01
    for other in others:
        jax.tree.map(lambda a, b: np.testing.assert_allclose(a, b, atol=1e-5), one, other)


@pytest.mark.slow
def test_an_actor_plays_different_legal_games_on_each_device():
    run_together(2, ["play"])


@pytest.mark.slow
def test_devices_that_disagree_with_the_cpu_stop_the_role(run):
    run.ledger().append(to_shard(tiny.games(30)))
    run_together(2, ["fail", run.location])


@pytest.mark.slow
def test_a_block_of_steps_is_those_steps_one_by_one(monkeypatch):
    monkeypatch.setattr("learner.training.trainer.block_steps", lambda _: 4)
    model = Model(tiny.recipe("network.symmetric=true"))
    settings = LearnerSettings(optimiser="sgd", learning_rate=0.5, tied_steps=2, batch_size=16)
    (window := Window(model.game)).add(Validator(model.game).replay(tiny.games(9)), settings, 0)
    trainer = Trainer(replace(tiny.recipe("network.symmetric=true"), learner=settings))
    block = trainer.load_block(window.draw(64, np.random.default_rng(0)))
    together, apart = (trainer.begin(model.network.random_weights(0)) for _ in range(2))
    together, losses = jax.device_get(trainer.steps(together, block, 0, 3))
    for done in range(3):
        apart, loss = trainer.step(apart, jax.tree.map(lambda x, n=done: x[:, n], block), done)
        assert losses["total"][done] == pytest.approx(float(loss["total"]), rel=1e-5)
    jax.tree.map(lambda a, b: np.testing.assert_allclose(a, b, atol=1e-4), together, apart)


@pytest.mark.slow
@pytest.mark.parametrize("victim", [0, 1])
def test_a_dead_host_ends_the_other_with_one_clear_line(tmp_path, victim):
    run = tiny.new_run(tmp_path / "run")
    options = ["--hosts=2", f"--coordinator=127.0.0.1:{free_port()}", "--listen=127.0.0.1:0"]
    options += ["--set=learner.loss=examples.entropy_loss:with_entropy"] * victim  # it starts JAX
    logs, hosts = [tmp_path / str(index) for index in (0, 1)], []
    try:
        for index, log in enumerate(logs):
            command = [*COMMAND, "learner", run.location, *options, f"--host-index={index}"]
            with log.open("w") as output:
                hosts.append(psutil.Popen(command, env=environment(), stderr=output))
        tiny.eventually(lambda: "The window holds" in logs[0].read_text(), 240)
        for process in hosts[victim].children():
            process.kill()
        assert hosts[1 - victim].wait(120) == 1
    finally:
        for host in hosts:
            with contextlib.suppress(psutil.NoSuchProcess):
                host.kill()
    said = logs[1 - victim].read_text()
    assert said.splitlines()[-1].startswith("kosumi: Another of the learner's hosts has died")
    assert not re.search("Traceback|stack trace|Terminating", said)
