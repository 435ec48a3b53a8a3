import jax
import numpy as np
from scipy import stats

from search.batched.keys import new_key


def test_keys_that_are_split_or_folded_draw_evenly_and_apart():
    first, second = new_key(np.uint32(0)), new_key(np.uint32(1))
    keys = [second, *jax.random.split(first, 3), *(jax.random.fold_in(first, n) for n in (0, 1))]
    draws = np.array([jax.random.uniform(key, (5001,)) for key in keys])
    assert stats.kstest(draws.ravel(), "uniform").pvalue > 0.001
    assert np.abs(np.corrcoef(draws) - np.eye(len(keys))).max() < 0.06
