"""Learning during a search what the network misjudges: KataGo's subtree value bias.

A network that is wrong about a local fight is wrong in the same way all over the tree. Where the
search has looked further, the error shows: it is the mean of what lies below a node, less the
network's verdict on that node. Part of it is added to every verdict on the same local exchange.
"""

from collections.abc import Callable, Hashable

from search.leaves import Row

TRUST = 0.3  # the share of an error that is corrected
VISITS_POWER = 0.8  # a subtree's weight grows more slowly than its size, as its visits are alike

Locality = Callable[[Row, int], Hashable]
"""Given a position and a move in it, describes what is near that move."""


class Bias:
    """The weighted mean error of the nodes that share one local exchange."""

    __slots__ = ("errors", "weight")

    def __init__(self) -> None:
        self.errors = self.weight = 0.0


class Witness:
    """One node's say in a bias. It has one say, which it revises as its subtree grows."""

    __slots__ = ("_bias", "_error", "_weight", "corrected", "exchange", "verdict")

    def __init__(self, exchange: Hashable, verdict: float) -> None:
        self.exchange, self.verdict, self.corrected = exchange, verdict, verdict
        self._bias: Bias | None = None
        self._error = self._weight = 0.0

    def revise(self, bias: Bias, utility: float, visits: int) -> None:
        """Take the node's sum over all its visits, of which the first is `corrected`."""
        if bias is not self._bias:  # the root has moved on, and the errors start afresh
            self._bias, self._error, self._weight = bias, 0.0, 0.0
        if below := visits - 1:
            weight = below**VISITS_POWER
            error = weight * ((utility - self.corrected) / below - self.verdict)
            bias.errors += error - self._error
            bias.weight += weight - self._weight
            self._error, self._weight = error, weight
        if bias.weight:
            self.corrected = self.verdict + TRUST * bias.errors / bias.weight
