"""The check of accelerators must be able to fail."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from benchmarks.checks.accelerators import copies_in_loops, faults_in_lowered

ORDER = np.arange(12)[::-1].copy()


@pytest.mark.parametrize(
    ("function", "fault"),
    [
        (lambda x: jnp.pad(x[::-1].reshape(3, 4).T, 1).sum(axis=0), None),
        (lambda x: jax.pure_callback(np.sin, x, x), "call back"),
        (lambda x: x + jax.random.uniform(jax.random.key(0), (12,)), "64-bit"),
        (lambda x: jnp.zeros(12).at[ORDER].add(x), "scatter of weights"),
        (lambda x: x[ORDER], "gather of weights"),
    ],
)
def test_each_fault_is_found(function, fault):
    text = jax.jit(function).lower(np.ones(12, np.float32)).as_text()
    found = list(faults_in_lowered(text, frozenset([12])))
    assert [fault in each for each in found] == [True] * bool(fault), found


@pytest.mark.parametrize("reads_the_old", [False, True])
def test_a_copy_inside_a_loop_is_found(reads_the_old):
    def turn(number, carry):
        tree, other = carry
        return tree.at[number].add(1), tree if reads_the_old else other

    tree = np.zeros((9, 7), np.float32)
    loop = jax.jit(lambda tree, turns: jax.lax.fori_loop(0, turns, turn, (tree, tree)))
    text = loop.lower(tree, 5).compile().as_text()
    assert bool(copies_in_loops(text, tree.shape)) == reads_the_old
