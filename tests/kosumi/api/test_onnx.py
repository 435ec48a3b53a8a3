"""An exported network under ONNX Runtime, fed by a script that shares no code with Kosumi."""

import jax
import numpy as np
import onnx
import onnxruntime
import pytest

import kosumi
from examples import use_onnx
from tests import commands

MOVES = ["A2", "E5", "B1", "E6", "C3", "D3", "J9", "H9", "C4"]  # A1 is barred; J9 is in atari


@pytest.mark.slow
def test_it_agrees_with_jax_on_another_board_than_its_own(tmp_path):
    size = 19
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


@pytest.mark.slow
def test_a_chess_network_has_its_draw_and_suits_onnx_runtime_1_20(tmp_path):
    done = commands.kosumi("export", "bundled-chess", "--to", path := tmp_path / "a.onnx")
    assert done.returncode == 0, done.stderr
    model = onnx.load(path)
    assert model.ir_version <= 10
    assert [each.version for each in model.opset_import] == [21]
    net = kosumi.load_network("bundled-chess")
    planes = net.planes(kosumi.Position.chess("4k3/8/4p3/8/8/4P3/8/4K3 w - - 0 1"))[None]
    (draw,) = onnxruntime.InferenceSession(path).run(["draw"], {"planes": planes})
    logits = jax.jit(net.predict)(net.weights, planes).outcome_logits()
    assert draw == pytest.approx(np.array(jax.nn.softmax(logits)[:, 1]), abs=1e-4)
