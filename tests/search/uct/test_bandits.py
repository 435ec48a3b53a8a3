import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy import stats

from benchmarks.learning.selection_rules import pulls_made
from search.uct.bandits import RULES, Arms, choose

CHANCES = np.array([0.3, 0.7, 0.4, 0.5])
GAPS = CHANCES.max() - CHANCES


def regrets(name):
    """The mean loss of each pull, against always pulling the best."""
    return GAPS[pulls_made(RULES[name], CHANCES, np.zeros((4, 1)), 2000, trials=16)].mean(axis=0)


@pytest.mark.slow
@pytest.mark.parametrize("name", RULES)
def test_regret_on_bernoulli_arms_is_far_below_that_of_chance(name):
    regret = regrets(name)
    assert regret.mean() < 0.4 * GAPS.mean()
    late = regret[1000:].mean() / GAPS.mean()
    if name == "epsilon-greedy":  # it never stops exploring
        assert 0.08 < late < 0.16
    else:
        assert late < (0.15 if name == "ucb1" else 0.08)


def test_ucb1_keeps_within_its_proven_bound():
    bound = (8 * np.log(2000) / GAPS[GAPS > 0]).sum() + (1 + np.pi**2 / 3) * GAPS.sum()
    assert regrets("ucb1").sum() < min(bound, 0.25 * 2000 * GAPS.mean())


@pytest.mark.slow
def test_linucb_uses_features_to_find_the_good_arms_among_many():
    good = np.arange(60) % 10 == 0
    found = [
        good[pulls_made(RULES["linucb"], 0.2 + 0.6 * good, features, 60, trials=8)].mean()
        for features in (np.c_[good, ~good], np.zeros((60, 2)))
    ]
    assert found[0] > found[1] + 0.2


@pytest.mark.slow
@pytest.mark.parametrize("name", RULES)
def test_an_arm_that_is_not_allowed_is_never_pulled(name):
    pulls = jnp.array([0.0, 5, 5])
    arms = Arms(pulls, 0 * pulls, pulls > 0, jnp.ones((3, 1)), 100)
    keys = jax.random.split(jax.random.key(0), 50)
    assert set(jax.vmap(lambda key: choose(RULES[name], arms, key))(keys).tolist()) == {1, 2}


@pytest.mark.parametrize(("pulls", "rewards"), [(0, 0), (3, 0), (9, 6.5), (5000, 4000)])
def test_thompson_sampling_draws_from_the_posterior(pulls, rewards):
    arms = Arms(jnp.full(20_000, 1.0 * pulls), jnp.full(20_000, 1.0 * rewards), None, None, 0)
    drawn = jax.jit(RULES["thompson"])(arms, jax.random.key(0))
    assert stats.kstest(drawn, stats.beta(1 + rewards, 1 + pulls - rewards).cdf).statistic < 0.012
