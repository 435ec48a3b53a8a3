"""A small finished run, made by the real learner and evaluator, for tests to damage."""

import shutil
import threading
from types import SimpleNamespace

import numpy as np
import pytest

from evaluator.loop import Evaluator
from infra.run.layout import Run
from infra.service.monitor import Monitor
from learner.intake.refusals import Refusals
from learner.intake.workers import Validator
from learner.learner import Learner, Trainer
from learner.report import LearnerReport
from tests import tiny

SETTINGS = "evaluator.gate=fixed", "evaluator.games=4", "learner.window_start=0"
SHARDS = 44


def work(location, shards, actor):
    """Start both roles, give them a game a shard, and stop them as a signal would."""
    learner = Learner(Run(location).leased("learner"))
    evaluator = Evaluator(Run(location).leased("evaluator"))
    for game in tiny.games(shards, actor):
        game.networks = np.full(len(game.networks) // 4, learner.news().champion, "<u4").tobytes()
        assert learner.intake.take([game]) == []
        while learner.train():
            pass
        while match := evaluator.next_match():
            evaluator.play(match, threading.Event())
            evaluator.rater.rate(threading.Event())
    learner.save()
    server = SimpleNamespace(actors=0, streams=[], refusals=Refusals())
    LearnerReport(learner, server, Monitor()).beat(stopped=True)
    evaluator.beat(stopped=True)
    return learner


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """Every role here has the same settings, so what they compile is shared."""

    def once(kind):
        made = []

        def make(*parts, **more):
            made[:] = made or [kind(*parts, **more)]
            return made[0]

        return make

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("learner.learner.Trainer", once(Trainer))
        patch.setattr("learner.intake.workers.Validator", once(Validator))
        patch.setattr("evaluator.gate.verdict", verdict)
        work((run := tiny.new_run(tmp_path_factory.mktemp("run"), *SETTINGS)).location, SHARDS, 1)
        yield run.store.root


def verdict(settings, match, steps):
    """Promote two candidates of three, however they play."""
    if match.games < 4:
        return None
    return "rated" if match.purpose == "rating" else "promoted" if match.network % 3 else "rejected"


@pytest.fixture
def finished(original, tmp_path):
    return shutil.copytree(original, tmp_path / "run")
