import logging

import pytest

from learner.learner import Learner
from learner.training import precision
from nets.cpu import byte_training, processors
from nets.cpu.byte_training import EightBitTraining
from tests import tiny

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not processors.available(), reason="this CPU has no kernels"),
]


@pytest.fixture
def learner(run, monkeypatch, caplog):
    caplog.set_level(logging.INFO)
    monkeypatch.setattr(precision, "PERIOD_SECONDS", 0)
    (learner := Learner(run)).intake.take(tiny.games(30))
    return learner


def test_a_sound_gradient_keeps_training_in_8_bits(learner, caplog):
    for _ in range(5):
        assert learner.train()
    assert caplog.text.count("The 8-bit gradient is within") == 5
    assert isinstance(learner.trainer.network, EightBitTraining)


def test_a_wrong_gradient_makes_it_go_on_in_float32_and_say_so(learner, monkeypatch, caplog):
    def reversed_weights(tower, arrays):
        weights = real(tower, arrays)
        return weights._replace(scales=-30 * weights.scales, sums=-30 * weights.sums)

    real = byte_training.backward_weights
    monkeypatch.setattr(byte_training, "backward_weights", reversed_weights)
    for _ in range(5):
        assert learner.train()
    assert caplog.text.count("so training goes on in float32") == 1
    assert not isinstance(learner.trainer.network, EightBitTraining)
    assert learner.progress.steps == 5
