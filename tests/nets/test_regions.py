import jax
import numpy as np
import pytest
from scipy import ndimage

from infra.errors import UserError
from kosumi.recipe import completed, read_recipe, with_settings
from nets.regions import regions_of

ONE, TWO, THREE, LARGER, TERRITORY, EYES, CONTACTS, SIZE = range(8)
found = jax.jit(lambda planes: regions_of(planes, np.float32))


def planes_of(diagram):
    rows = np.array([line.split() for line in diagram.strip().splitlines()])
    return np.stack([rows == "X", rows == "O"], axis=-1)[None].astype(np.float32)


def test_an_eye_space_counts_the_dead_stones_in_it_and_a_chain_knows_its_eyes():
    planes = planes_of("""
        . X . O . X .
        X X X X X X .
        . . . . . . .
        . . . . . . .
        . . . . . . .
        O O O . . X .
        . . O . . . .
    """)
    own, theirs = np.split(np.asarray(found(planes).planes[0]), 2, axis=-1)
    assert np.argwhere(own[..., ONE]).tolist() == [[0, 0]]
    assert np.argwhere(own[..., THREE]).tolist() == [[0, 2], [0, 3], [0, 4]]
    assert np.argwhere(theirs[..., TWO]).tolist() == [[6, 0], [6, 1]]
    assert own[1, 0, EYES] == own[0, 5, EYES] > theirs[5, 0, EYES] > own[5, 5, EYES] == 0
    assert own[5, 5, CONTACTS] == pytest.approx(np.log1p(4) / 2)
    assert own[1, 3, SIZE] == pytest.approx(np.log(8) / 2)


@pytest.mark.parametrize("size", [2, 9, 19])
def test_pooling_sums_over_the_components_that_scipy_finds(size):
    rng = np.random.default_rng(size)
    colours = rng.integers(3, size=(6, size, size))
    colours[0] = 1  # a chain that winds through the whole board
    colours[0, 1::4, 1:] = colours[0, 3::4, :-1] = 0
    x = rng.random((*colours.shape, 2), np.float32)
    pooled = found((colours[..., None] == (1, 2)).astype(np.float32)).pool(x)
    for board, features, sums in zip(colours, x, np.asarray(pooled), strict=True):
        for colour in range(3):
            labels, count = ndimage.label(board == colour)
            for part in (labels == label + 1 for label in range(count)):
                expected = features[part].sum(axis=0) / np.sqrt(part.sum())
                assert np.allclose(sums[part], expected, rtol=1e-2)


@pytest.mark.parametrize(
    ("recipe", "change"),
    [
        ("chess", "network.regions=true"),
        ("chess", "growth.stages=[{step=9, regions=true}]"),
        ("alphago9", "network.regions=true"),
    ],
)
def test_a_recipe_that_cannot_have_regions_is_refused(recipe, change):
    with pytest.raises(UserError, match=r"network\.regions is for Go, and one residual tower"):
        completed(with_settings(read_recipe(recipe), [change]))
