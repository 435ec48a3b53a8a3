"""An exported network under ONNX Runtime, fed by a script that shares no code with Kosumi."""

import numpy as np
import pytest

import kosumi
from examples import use_onnx
from tests import commands

MOVES = ["A2", "E5", "B1", "E6", "C3", "D3", "J9", "H9", "C4"]  # A1 is barred; J9 is in atari


@pytest.mark.slow
@pytest.mark.parametrize("size", [9, 19])
def test_it_agrees_with_jax(tmp_path, size):
    done = commands.kosumi("export", "bundled", "--to", path := tmp_path / "a.onnx", "--size", size)
    assert done.returncode == 0, done.stderr
    net, position = kosumi.load_network(), kosumi.Position.go(size).play(MOVES)
    assert np.array_equal(use_onnx.planes_after(MOVES, size), net.planes(position))
    ours, theirs = net.evaluate(position), use_onnx.evaluate(str(path), MOVES)
    for name in ("win_rate", "lead", "ownership"):
        assert theirs[name] == pytest.approx(getattr(ours, name), abs=1e-4)
    names = [f"{x}{size - y}" for y in range(size) for x in use_onnx.COLUMNS[:size]] + ["pass"]
    chances = np.exp(theirs["policy_logits"][[names.index(move) for move in ours.policy]])
    assert chances / chances.sum() == pytest.approx(list(ours.policy.values()), abs=1e-4)
