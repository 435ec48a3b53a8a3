import jax
import numpy as np
import pytest

from board.game import Shape
from infra.recipe.network import NetworkSettings
from nets.architectures import architecture_for
from nets.go.heads import GoHeads

SHAPE = Shape(5, 5, 4, 1, 1)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "gained"),
    [
        ({"ownership": True, "score": True, "counting": True, "group_pooling": True}, {}),
        ({"batch_norm": True, "global_pooling": False}, {"group_pooling": True}),
    ],
)
def test_a_grown_network_gives_the_same_answers(options, gained):
    small, large = (
        architecture_for(each, GoHeads(SHAPE))
        for each in (NetworkSettings(3, 8, **options), NetworkSettings(5, 12, **options, **gained))
    )
    rng = np.random.default_rng(0)
    old = jax.tree.map(lambda x: x + rng.random(x.shape, "f") / 8, small.random_weights(1))
    fresh = large.random_weights(2)
    new = large.grown(old, fresh)
    planes = rng.random((3, 5, 5, 4), "f")
    before = jax.jit(small.predict)(old, planes)
    after = jax.jit(large.predict)(new, planes)
    for was, now in zip(jax.tree.leaves(before), jax.tree.leaves(after), strict=True):
        np.testing.assert_allclose(now, was, rtol=1e-4, atol=1e-4)
    assert new["params"]["block4_first"]["kernel"].all(), "new units must not all start at zero"
