"""Inverting the curvature of an Elo fit without ever holding all of it.

Networks meet only a few older ones, so the matrix is sparse. They are eliminated from the newest
down, a block at a time, and only the older networks that they have met are carried on. Going back
up gives the covariances within each block, which are all that the fit needs. The result is exact.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

BLOCK = 64


class Block(NamedTuple):
    """Some consecutive nodes, which are eliminated together."""

    outer: np.ndarray  # older nodes that this block or a newer one links to, and node 0
    inner: np.ndarray
    links: np.ndarray  # those whose newer end is here
    ends: tuple[np.ndarray, np.ndarray]  # of those links, as places in `outer` and then `inner`
    carried: np.ndarray  # the places of the next newer block's outer nodes


class Inverse(NamedTuple):
    """What the fit needs of the inverted curvature."""

    variance: np.ndarray  # of each node's distance from node 0
    link_variance: np.ndarray  # of the distance between each link's ends
    solve: Callable[[np.ndarray], np.ndarray]


class Chain:
    """Nodes, and links between them. Each node but 0 must have a link to an older one."""

    def __init__(self, count: int, first: np.ndarray, second: np.ndarray) -> None:
        self._count, self._blocks = count, list[Block]()
        older, newer = np.minimum(first, second), np.maximum(first, second)
        front = np.zeros(1, int)
        for end in range(count, 1, -BLOCK):
            inner = np.arange(max(1, end - BLOCK), end)
            links = np.flatnonzero((newer >= inner[0]) & (newer < end))
            nodes = np.unique(np.concatenate([front, older[links], inner]))
            ends = nodes.searchsorted(older[links]), nodes.searchsorted(newer[links])
            carried, front = nodes.searchsorted(front), nodes[: -len(inner)]
            self._blocks.append(Block(front, inner, links, ends, carried))

    def invert(self, stiffness: np.ndarray) -> Inverse:
        """Take each link for a spring, and node 0 for fixed."""
        factors, rest = [], np.zeros((1, 1))
        for outer, inner, links, ends, carried in self._blocks:
            split, size = len(outer), len(outer) + len(inner)
            springs = np.bincount(ends[0] * size + ends[1], stiffness[links], size * size)
            springs = springs.reshape(size, size) + springs.reshape(size, size).T
            matrix = np.diag(springs.sum(axis=0)) - springs
            matrix[np.ix_(carried, carried)] += rest
            inverse = np.linalg.inv(matrix[split:, split:])
            follows = -inverse @ matrix[split:, :split]  # how inner nodes move with outer ones
            rest = matrix[:split, :split] + matrix[:split, split:] @ follows
            factors.append((inverse, follows))
        steps = list(zip(self._blocks, factors, strict=True))

        variance, link_variance = np.zeros(self._count), np.zeros(len(stiffness))
        known = np.zeros((1, 1))
        for (_, inner, links, ends, carried), (inverse, follows) in reversed(steps):
            across = follows @ known
            whole = np.block([[known, across.T], [across, inverse + across @ follows.T]])
            own = whole.diagonal()
            variance[inner] = own[len(known) :]
            link_variance[links] = own[ends[0]] + own[ends[1]] - 2 * whole[ends]
            known = whole[np.ix_(carried, carried)]

        def solve(force: np.ndarray) -> np.ndarray:
            force, shift = force.copy(), np.zeros(self._count)
            for block, (_, follows) in steps:
                force[block.outer] += follows.T @ force[block.inner]
            for block, (inverse, follows) in reversed(steps):
                shift[block.inner] = inverse @ force[block.inner] + follows @ shift[block.outer]
            return shift

        return Inverse(variance, link_variance, solve)
