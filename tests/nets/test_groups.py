"""The sets of group pooling, beside those that SciPy's labelling of images finds."""

from functools import cache

import jax
import numpy as np
import onnxruntime
import pytest
from scipy import ndimage

from kosumi.runs.onnx import to_onnx
from nets import symmetry
from nets.cpu import processors
from nets.cpu.sets import sets_of
from nets.file import NetworkFile
from nets.go import groups
from players.model import Model
from tests import tiny

SPIRAL = """
    X X X X X X X
    O O O O O O X
    X X X X X O X
    X O O O X O X
    X O X X X O X
    X O O O O O X
    X X X X X X X"""


def planes_of(diagram):
    marks = np.array([row.split() for row in diagram.strip().splitlines()])
    return np.stack([marks == "X", marks == "O"], axis=-1)[None].astype(np.float32)


def random_planes(height, width):
    rng = np.random.default_rng(0)
    has_stone = rng.random((30, height, width)) < np.linspace(0, 1, 30)[:, None, None]
    is_own = rng.random(has_stone.shape) < 0.6
    return np.stack([has_stone & is_own, has_stone & ~is_own], axis=-1).astype(np.float32)


def pairs_of(labels):
    return labels[..., :, None] == labels[..., None, :]


@jax.jit
def same_set(planes):
    return groups.same_set(groups.colourings(planes, by_majority=True))


def labelled_by_scipy(planes):
    def labels(colours):
        return sum(ndimage.label(colours == colour)[0] * 1000**colour for colour in range(3))

    colourings = np.asarray(groups.colourings(planes, by_majority=True))
    return np.array([[labels(colours).ravel() for colours in each] for each in colourings])


def test_a_bamboo_joint_is_one_group_though_the_opponent_touches_it():
    planes = planes_of(". X X . \n O . . O \n . X X .")
    by_majority, by_touch = (groups.colourings(planes, each)[0, 1, 1] for each in (True, False))
    assert (by_majority.tolist(), by_touch.tolist()) == ([2, 1, 1, 2], [2, 0, 0, 2])


@pytest.mark.parametrize("by_majority", [False, True])
def test_a_group_takes_in_the_points_that_only_its_colour_touches(by_majority):
    planes = planes_of("X . . . O \n . X . O . \n . . . . .")
    assert groups.colourings(planes, by_majority)[0, 1].tolist() == [
        [1, 1, 0, 2, 2],
        [1, 1, 0, 2, 2],
        [0, 1, 0, 2, 0],
    ]


@pytest.mark.parametrize("planes", [planes_of(SPIRAL), random_planes(19, 19), random_planes(4, 7)])
def test_xla_and_the_kernel_find_the_connected_sets(planes):
    expected = pairs_of(labelled_by_scipy(planes))
    np.testing.assert_array_equal(same_set(planes), expected)
    if processors.available():
        numbers = np.asarray(sets_of(planes, by_majority=True))[..., 1 : 1 + expected.shape[-1]]
        np.testing.assert_array_equal(pairs_of(numbers), expected)


def test_the_far_end_of_a_chain_hears_of_one_point_and_other_chains_do_not():
    planes = planes_of(SPIRAL)
    x = np.zeros((1, 7, 7, 1), np.float32)
    x[0, 0, 0] = 1
    heard = groups.pooled(x, same_set(planes))
    stones = planes[0, :, :, 0]
    np.testing.assert_allclose(heard[0, :, :, 0], stones * groups.scale_of(stones.sum()), 1e-5)


@cache
def tied_network():
    """Give a network whose every weight matters, and its file."""
    pooling = "network.group_pooling=true", "network.majority_groups=true"
    recipe = tiny.recipe("network.blocks=3", "network.symmetric=true", *pooling)
    network, rng = Model(recipe).network, np.random.default_rng(0)
    drawn = jax.tree.map(lambda x: rng.normal(0, 0.2, x.shape).astype("f"), network.weight_shapes())
    weights = {"params": symmetry.tied(recipe.network, drawn["params"])}
    return network, NetworkFile(weights, recipe, steps=0)


def five_by_five():
    return np.pad(random_planes(5, 5), [(0, 0)] * 3 + [(0, 14)])


def test_tied_weights_treat_a_turned_board_alike():
    network, file = tied_network()
    predict, planes = jax.jit(network.predict), five_by_five()
    plain, turned = (predict(file.weights, x) for x in (planes, np.rot90(planes, axes=(1, 2))))
    np.testing.assert_allclose(turned.value, plain.value, atol=1e-3)


@pytest.mark.slow
def test_onnx_runtime_finds_the_same_groups():
    network, file = tied_network()
    session = onnxruntime.InferenceSession(to_onnx(file, file.recipe.game))
    (logits,) = session.run(["policy_logits"], {"planes": five_by_five()})
    expected = jax.jit(network.predict)(file.weights, five_by_five()).policy_logits
    np.testing.assert_allclose(logits, expected, atol=1e-3)
