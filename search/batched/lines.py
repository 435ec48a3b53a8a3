"""Reading the moves that a batched search has tried, from its tree on the host."""

import numpy as np

from search.batched.tree import UNEXPANDED, Tree
from search.line import LONGEST_VARIATION, Line


def lines_of(tree: Tree, lane: int) -> list[Line]:
    """Describe the root's moves in one lane: the most visited first, and then the best."""
    visits, root = tree.visits[lane], int(tree.order[lane, 0])
    lines = []
    for place in np.flatnonzero(visits[root]).tolist():
        count, prior = int(visits[root, place]), float(np.exp(tree.log_prior[lane, root, place]))
        value = float(tree.value_sum[lane, root, place]) / count
        variation = _variation(tree, lane, root, place)
        lines.append(Line(variation, (1 + value) / 2, count, prior, utility=value))
    return sorted(lines, key=lambda line: (-line.visits, -line.utility))


def _variation(tree: Tree, lane: int, node: int, place: int) -> list[int]:
    """Make this move, and then the most visited ones."""
    actions: list[int] = []
    while (
        len(actions) < LONGEST_VARIATION and node != UNEXPANDED and tree.visits[lane, node, place]
    ):
        actions.append(place if tree.actions is None else int(tree.actions[lane, node, place]))
        node = int(tree.children[lane, node, place])
        place = int(tree.visits[lane, node].argmax())
    return actions
