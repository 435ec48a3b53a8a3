"""Run by test_devices.py, in processes that each have a number of CPU devices of their own."""

import sys
import threading
from contextlib import nullcontext

import jax
import numpy as np
import pytest

from infra.errors import UserError
from infra.run.layout import Run
from infra.service.monitor import Monitor
from infra.service.rpc import Address
from learner import learner as learning
from learner.intake.validation import Replayed, Validator
from learner.learner import Learner
from learner.training import hosts, trainer
from players.selfcheck import check_play
from players.selfplay.devices import LanesProgram
from players.selfplay.host import SelfPlay
from tests import tiny


def train(location, output, team):
    learner = Learner(Run(location), team)
    learner.rng = np.random.default_rng(0)
    assert learner.trainer.mesh.size == jax.device_count()
    for _ in range(2):  # one step, which is timed, and then a whole block
        assert learner.train()
    assert learner.progress.steps == 3
    np.savez(output, *jax.tree.leaves(jax.device_get(learner.state.weights)))


def play():
    check_play(tiny.model(), jax.devices())
    selfplay = SelfPlay(LanesProgram(tiny.model(), 8), 0, seed=0)
    weights = selfplay.program.loaded(tiny.network().weights)
    assert selfplay.program.mesh.size == jax.device_count()
    records = [r for _ in range(12) for r in selfplay.play(weights, 0, None)]
    assert len({record.actions for record in records}) == len(records) >= 8
    assert all(isinstance(v, Replayed) for v in Validator(tiny.model().game).replay(records))


def train_on_blank_batches(location):
    load = trainer.Trainer.load
    trainer.Trainer.load = lambda self, batch: load(self, jax.tree.map(np.zeros_like, batch))
    with pytest.raises(UserError, match=r"devices and this host's CPU disagree on the \w+ loss"):
        Learner(Run(location)).train()


def play_with_devices_that_miscount():
    put = jax.device_put
    jax.device_put = lambda lots, where: put(lots[..., ::-1], where)
    with pytest.raises(UserError, match="disagree on the legal moves"):
        check_play(tiny.model(), jax.devices())


def main(job, location=None, output=None, coordinator=None, index=None, leader="0"):
    """`index` is JAX's number for this process, and `leader` its number for host 0."""
    trainer.block_steps, learning.CALL_SECONDS = lambda _: 2, 1e6
    if coordinator:
        hosts.join(Address.parse(coordinator), 2, int(index))
    if job == "play":
        play()
    elif job == "fail":
        train_on_blank_batches(location)
        play_with_devices_that_miscount()
    elif coordinator and index != leader:
        hosts.follow(Monitor())
    else:
        with hosts.Team(threading.Event()) if coordinator else nullcontext() as team:
            train(location, output, team)


if __name__ == "__main__":
    main(*sys.argv[1:])
