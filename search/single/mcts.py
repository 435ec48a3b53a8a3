"""Searching one position for as long as there is time, as when playing a person.

Self-play fills the network's batch with one leaf from each of many games. Here all must come from
one tree, so a descent is a *virtual loss* until it is evaluated, and the next goes elsewhere.
Choosing a leaf is a few sums at each node and cannot be batched, so the tree is plain Python. It
grows without a set size, and can be read or put down between any two rounds.

It can also *prove* results, as MCTS-Solver does. A position is won if one move wins, and has the
result of its best move once all of them are known.
"""

import math
from collections.abc import Callable, Collection, Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from infra.recipe.search import AnalysisSettings
from search.line import LONGEST_VARIATION, Line
from search.single.leaves import STAY, Leaves, Row

BARRED = -math.inf
DRAW = 0.0, 0.0, 0.0, 0.0, 1.0  # as `Evaluated.values`
SHUNNED = 100.0  # comes off the Q of a proven win or loss, which has nothing left to tell
UNSCALED_SHARE = 0.15  # of the exploration, which stays however well a node's values agree
IMAGINED_SQUARES = 0.045  # added to a node's squared deviations, as a few values may agree by luck


class Repetition(NamedTuple):
    """A rule against repeating a position, which a position alone cannot enforce."""

    keys: Callable[[Any], Sequence[Hashable]]  # of a batch of leaves' positions
    earlier: Collection[Hashable]  # those of the game so far
    passing: int  # the action that may always be played
    is_draw: bool  # or else illegal


class FewPriors(dict[int, float]):
    """The priors of a position's own moves, where an array for every action would be too large."""

    item = dict.__getitem__

    @staticmethod
    def of(priors: np.ndarray) -> "FewPriors":
        actions = np.flatnonzero(priors != 0)
        return FewPriors(zip(actions.tolist(), priors[actions].tolist(), strict=True))


class Node:
    """A move and the position after it. Sums are from the view of the player who made the move.

    That player may be the next to move as well. A *sign* is 1 for player 0, and -1 for the other.
    """

    __slots__ = (
        *("action", "prior", "row", "priors", "exact", "children", "untried", "tried", "key"),
        *("visits", "waiting", "utility", "squares", "wins", "lead", "q", "u", "mover", "turn"),
        *("plies", "penalty"),
    )

    def __init__(self, action: int, prior: float, mover: float = 1.0) -> None:
        self.action, self.prior = action, prior
        self.mover, self.turn = mover, 0.0  # the signs of who made the move, and of who is next
        self.row: Row | None = None  # until the network has evaluated it
        self.priors: Any = None
        self.key: Hashable = None  # under a `Repetition`
        self.exact: Sequence[float] | None = None  # player 0's values, if the result is certain
        self.plies = 0  # from here to that result
        self.penalty = 0.0  # `SHUNNED` once it is a proven win or loss
        self.children: list[Node] = []
        self.untried: list[int] | None = None  # the likeliest last; sorted when first needed
        self.tried = 0.0  # the children's priors
        self.visits = self.waiting = 0  # descents that have come back, and that have not
        self.utility = self.squares = self.wins = self.lead = 0.0
        self.q, self.u = BARRED, prior  # PUCT's Q, and its U but for the parent's factor

    def deviations(self) -> float:
        """Sum the squares of its values' distances from their mean."""
        return max(0.0, self.squares - self.utility**2 / self.visits)

    def doubt(self, usual_spread: float) -> float:
        """Say how widely the values below it differ, where 1 is as usual.

        They differ little in a quiet opening or a game that is decided, where a fixed exploration
        would drown them in the prior, and much in a fight, where it would try too few moves.
        """
        spread = math.sqrt((self.deviations() + IMAGINED_SQUARES) / (self.visits + 1))
        return UNSCALED_SHARE + (1 - UNSCALED_SHARE) * spread / usual_spread

    def rank(self) -> tuple[float, float]:
        """Order moves by what is proven: a short win comes highest, and a short loss lowest."""
        outcome = self.mover * self.exact[1] if self.exact else 0.0
        return outcome, -outcome * self.plies

    def proof(self) -> "Node | None":
        """Return the move that settles this position's result, if there is one yet."""
        known = [child for child in self.children if child.exact]
        best = max(known, key=Node.rank)
        is_complete = not self.untried and len(known) == len(self.children)
        return best if is_complete or best.rank()[0] == 1 else None

    def next_child(self, settings: AnalysisSettings) -> "Node | None":
        """Choose by PUCT. None if every move is waiting for the network."""
        doubt = self.doubt(settings.usual_spread) if settings.usual_spread else 1
        exploration = doubt * settings.exploration * math.sqrt(self.visits + self.waiting)
        best, highest = None, BARRED
        for child in self.children:
            if (score := child.q + exploration * child.u) > highest:
                best, highest = child, score
        if (untried := self.untried) is None:
            order = self.priors.argsort()
            untried = self.untried = order[len(order) - np.count_nonzero(self.priors) :].tolist()
        if untried:
            prior = self.priors.item(untried[-1])
            reduction = doubt * settings.first_play_reduction * math.sqrt(self.tried)
            mean = self.turn * self.mover * self.utility / self.visits
            if mean - reduction + exploration * prior > highest:
                best = Node(untried.pop(), prior, self.turn)
                self.children.append(best)
                self.tried += prior
        return best


class SingleSearch:
    """One tree under PUCT, which fills the network's batch by virtual loss."""

    def __init__(
        self,
        leaves: Leaves,
        weights: Any,
        settings: AnalysisSettings,
        width: int,
        seed: int | None = None,
        proves: bool = True,
    ) -> None:
        """`width` is the network's batch. A search that `proves` cares for no margin of a win."""
        self._proves = proves
        self.leaves, self.weights, self.width = leaves, weights, width
        self.root, self._settings = Node(STAY, 1), settings
        self.evaluations = 0  # of new leaves
        self._rng = np.random.default_rng(seed)
        self._symmetries = len(leaves.game.symmetries.points)
        self._set_aside: list[Node] = []
        self._repetition: Repetition | None = None
        self._ownership, self._samples = np.zeros(leaves.game.shape.points), 0

    def reseed(self, seed: int) -> None:
        self._rng = np.random.default_rng(seed)

    def follow(self, actions: Sequence[int] | None) -> None:
        """Keep the tree below these moves. With None, keep nothing."""
        root = self.root if actions is not None else None
        self.root.children += self._set_aside
        self._set_aside = []
        for action in actions or ():
            root = root and next((each for each in root.children if each.action == action), None)
        self.root = root if root and root.visits and root.row is not None else Node(STAY, 1)
        self.root.exact = None  # its moves keep their proofs

    def begin(self, row: Row, repetition: Repetition | None = None) -> None:
        """Judge the root from all sides. Then `allow` must say what may be played there."""
        turns = np.arange(self.width) % self._symmetries
        evaluated, root = (
            self.leaves.evaluate(self.weights, [row] * self.width, STAY, turns),
            self.root,
        )
        root.row, root.priors, self._repetition = row, evaluated.priors.mean(axis=0), repetition
        self._ownership, self._samples = evaluated.ownership.mean(axis=0), 1
        if not root.visits:
            value = evaluated.values.mean(axis=0).tolist()
            root.waiting, root.turn = 1, value[-2]
            _back_up([root], value)

    def allow(self, actions: Collection[int]) -> None:
        """Search only these moves from the root. What is known of the others is kept."""
        root, known = self.root, self.root.children + self._set_aside
        root.children = [child for child in known if child.action in actions]
        self._set_aside = [child for child in known if child.action not in actions]
        untried = set(actions) - {child.action for child in known}
        root.untried = sorted(untried, key=root.priors.item)

    def simulate(self, most: int) -> int:
        """Make one round of at most this many simulations, and say how many it had."""
        paths: list[list[Node]] = []
        done = 0
        while done < most and len(paths) < self.width and (path := self._descend()):
            done += 1
            if exact := path[-1].exact:
                _back_up(path, exact)
            else:
                paths.append(path)
        if paths:
            self._expand(paths)
        return done

    def lines(self, with_set_aside: bool = False) -> list[Line]:
        """Describe the root's allowed moves, or all that have been searched. The best is first."""
        nodes = self.root.children + self._set_aside if with_set_aside else self.root.children
        decided = sorted((each for each in nodes if each.penalty), key=Node.rank, reverse=True)
        proven = [_line(each, 0) for each in decided]
        lines = [_line(each, self._settings.caution) for each in nodes if not each.penalty]
        lines.sort(key=lambda line: (-line.visits, -line.utility))
        share = self._settings.fewest_visits_share
        trusted = [each for each in lines if each.visits >= share * lines[0].visits]
        if best := max(trusted, key=lambda line: line.utility - line.error, default=None):
            lines.sort(key=lambda line: line is not best)
        wins = sum(line.win_rate == 1 for line in proven)
        return proven[:wins] + lines + proven[wins:]

    @property
    def ownership(self) -> np.ndarray:
        """Player 0's, averaged over the positions evaluated since `begin`."""
        return self._ownership / self._samples

    def _descend(self) -> list[Node] | None:
        node: Node | None = self.root
        path, settings = [self.root], self._settings
        while node and node.row is not None and not node.exact:
            if node := node.next_child(settings):
                path.append(node)
        if node is None:
            return None
        for each in path:
            each.waiting = waiting = each.waiting + 1
            if visits := each.visits:
                loss = settings.virtual_loss * waiting / (visits + waiting)
                each.q = each.utility / visits - loss - each.penalty
                each.u = each.prior / (1 + visits + waiting)
        return path

    def _expand(self, paths: list[list[Node]]) -> None:
        seats = paths + paths[:1] * (self.width - len(paths))
        evaluated = self.leaves.evaluate(
            self.weights,
            [path[-2].row for path in seats],
            [path[-1].action for path in seats],
            self._rng.integers(self._symmetries, size=self.width),
        )
        found = zip(
            paths, evaluated.rows, evaluated.priors, evaluated.values.tolist(), strict=False
        )
        rule = self._repetition
        keys = iter(rule.keys(self.leaves.positions_in(evaluated.rows)) if rule else ())
        for path, row, priors, value in found:
            if rule and _repeats(rule, path, next(keys)):
                if not rule.is_draw:
                    _withdraw(path, rule.passing)
                    continue
                value = DRAW
            path[-1].turn = value[-2]
            if value[-1]:
                path[-1].exact = value
                if self._proves:
                    _prove(path)
            elif self.leaves.game.most_moves:
                path[-1].row, path[-1].priors = row, (few := FewPriors.of(priors))
                path[-1].untried = sorted(few, key=few.item)
            else:
                path[-1].row, path[-1].priors = row, priors
            _back_up(path, value)
        self._ownership = self._ownership + evaluated.ownership[: len(paths)].sum(axis=0)
        self._samples += len(paths)
        self.evaluations += len(paths)


def _repeats(rule: Repetition, path: list[Node], key: Hashable) -> bool:
    is_seen = key in rule.earlier or key in [node.key for node in path]
    path[-1].key = key
    return is_seen and path[-1].action != rule.passing


def _withdraw(path: list[Node], passing: int) -> None:
    """Take a move that has proved illegal out of the tree, with its virtual losses."""
    *above, leaf = path
    parent = above[-1]
    parent.children.remove(leaf)
    parent.tried = max(0.0, parent.tried - leaf.prior)
    if not (parent.children or parent.untried):
        parent.untried = [passing]
    for node in above:
        node.waiting -= 1
        if not node.waiting:
            node.q, node.u = node.utility / node.visits, node.prior / (1 + node.visits)


def _back_up(path: list[Node], value: Sequence[float]) -> None:
    utility, win, lead, _, _ = value
    square, view = utility * utility, 1.0
    for node in path:
        if node.mover != view:
            utility, win, lead, view = -utility, -win, -lead, -view
        node.visits = visits = node.visits + 1
        node.waiting = waiting = node.waiting - 1
        node.utility += utility
        node.squares += square
        node.wins += win
        node.lead += lead
        if not waiting:  # or else the last to come back does this
            node.q, node.u = node.utility / visits - node.penalty, node.prior / (1 + visits)


def _prove(path: list[Node]) -> None:
    """Carry the result at the end of a path as far towards the root as it is certain."""
    for depth in range(len(path) - 1, 0, -1):
        node = path[depth]
        if node.children:
            if not (best := node.proof()):
                return
            node.exact, node.plies = best.exact, best.plies + 1
            _revalue(path[: depth + 1])
        if abs(node.rank()[0]) == 1:
            node.penalty = SHUNNED


def _revalue(path: list[Node]) -> None:
    """Make all the earlier visits to a position count as the result that has now been proven."""
    node = path[-1]
    assert node.exact
    utility, win, lead = (node.visits * each for each in node.exact[:3])
    utility, win = utility - node.mover * node.utility, win - node.mover * node.wins
    lead, squares = lead - node.mover * node.lead, node.visits * node.exact[0] ** 2 - node.squares
    for each in path:
        each.utility += each.mover * utility
        each.wins += each.mover * win
        each.lead += each.mover * lead
        each.squares += squares


def _likelihood(node: Node) -> tuple[tuple[float, float], int]:
    return node.rank() if node.penalty else (0, 0), node.visits


def _line(node: Node, caution: float) -> Line:
    visits, mean = node.visits, node.utility / node.visits
    # One imagined result that is far off keeps a few that agree from looking certain.
    variance = (node.deviations() + 1 / visits) / visits
    error = 0.0 if node.exact else caution * math.sqrt(variance / visits)
    variation, deeper = [node.action], node
    while deeper.children and len(variation) < LONGEST_VARIATION:
        deeper = max(deeper.children, key=_likelihood)
        variation.append(deeper.action)
    win_rate = (1 + node.wins / visits) / 2
    line = Line(variation, win_rate, visits, node.prior, mean, error, node.lead / visits)
    if node.penalty:
        outcome = int(node.rank()[0])
        return line._replace(win_rate=(1 + outcome) / 2, mate=outcome * (node.plies // 2 + 1))
    return line
