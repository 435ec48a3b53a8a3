"""Network files whose checksums are right, and whose contents are not."""

import json
from dataclasses import replace

import jax
import numpy as np
import pytest

import kosumi as library
from infra.errors import UserError
from kosumi.recipes.assignments import changed
from kosumi.runs import planning
from tests import tiny
from tests.commands import kosumi

pytestmark = pytest.mark.slow


def with_nan(file):
    file.weights["params"]["stem"]["bias"] = np.full(8, np.nan, np.float32)


def with_a_huge_recipe(file):
    return changed(file.recipe, ["network.blocks=100", "network.channels=1024"])


def without_a_head(file):
    del file.weights["params"]["ownership"]


def with_other_planes(file):
    return changed(file.recipe, ["game.planes=agz"])


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (with_nan, "params/stem/bias holds NaN"),
        (with_a_huge_recipe, "1 blocks of 8 channels, not 100 of 1024"),
        (without_a_head, "lacks params/ownership/bias"),
        (with_other_planes, "params/stem/kernel has the shape"),
    ],
)
def test_it_is_refused_in_one_line_that_names_it(tmp_path, spoil, words):
    good = tiny.network()
    file = replace(good, weights=jax.device_get(good.weights))
    file = replace(file, recipe=spoil(file) or file.recipe)
    (path := tmp_path / "bad.safetensors").write_bytes(file.to_bytes())
    done = kosumi("match", path, "random", "--games=1", "--simulations=1")
    assert (done.returncode, done.stderr.count("\n")) == (2, 1), done.stderr
    assert str(path) in done.stderr
    assert words in done.stderr
    with pytest.raises(UserError, match=words):
        library.load_network(path)
    with pytest.raises(UserError, match=words):
        planning.plan(str(tmp_path / "run"), None, [], str(path))


def test_a_ladder_that_lacks_a_rung_is_refused_before_the_run_begins(tmp_path):
    ladder = tiny.ladder(tmp_path / "ladder", 0, 1000)
    (tmp_path / "ladder/1.safetensors").unlink()
    choice = f"--set=evaluator.ladder={json.dumps(str(ladder))}"
    done = kosumi("train", tmp_path / "run", "--recipe=go5", choice)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1), done.stderr
    assert "lacks a rung" in done.stderr
    assert not (tmp_path / "run").exists()
