"""What people do to a game of Go between its last real move and a count by territory.

They fill the neutral points, and a player whose stones could then be captured protects them from
inside, which costs a point. Records of professional games leave all of that out.
"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from itertools import product

from board.go.goban import Goban, neighbours
from board.go.ladders import defences, falls, placed
from board.go.rulesets import AREA

DEPTH = 3  # ataris in a row that are read. More change no count.


def finished(goban: Goban, dead: Collection[int], owners: Sequence[int]) -> Goban:
    """Fill the points that have no owner. Those that stay empty are the liberties of a seki."""
    board, around = replace(goban, before=None, ko=None, rules=AREA), neighbours(goban.size)
    living = {point for point, stone in enumerate(goban.stones) if stone} - set(dead)
    neutral = [point for point, owner in enumerate(owners) if not owner]

    def protected(board: Goban, points: Iterable[int]) -> Goban:
        for stone in living.intersection(points):
            if _is_weak(board, stone):
                board = _protection(board, stone, owners) or board
        return board

    def with_one_filled(board: Goban) -> Goban | None:
        """Take turns, at points that need no protection for as long as there are any."""
        players, empty = (
            (board.to_play, 1 - board.to_play),
            [p for p in neutral if not board.stones[p]],
        )
        for may_protect, player, point in product((False, True), players, empty):
            friends = [n for n in around[point] if board.stones[n] == 1 + player and n not in dead]
            after = placed(board, player, point) if friends else None
            if after and after.prisoners == board.prisoners:
                after = protected(after, friends) if may_protect else after
                kills = any(board.stones[each] and not after.stones[each] for each in living)
                if not kills and not _is_weak(after, point):
                    return protected(after, around[point])
        return None

    board = protected(board, (chain[0] for chain in board.chains()))
    while after := with_one_filled(board):
        board = replace(after, before=None)
    return protected(board, (chain[0] for chain in board.chains()))


def _protection(board: Goban, stone: int, owners: Sequence[int]) -> Goban | None:
    """Save a chain by the move that leaves the fewest others weak, and is free if it can be."""
    player, options = board.stones[stone] - 1, []
    sign = 1 - 2 * player
    for point in sorted(defences(board, stone, most_liberties=2)):
        after = placed(board, player, point) if owners[point] != -sign else None
        if after and not _is_weak(after, stone):
            own = (each[0] for each in after.chains() if after.stones[each[0]] == 1 + player)
            options.append(
                ((sum(_is_weak(after, each) for each in own), sign * owners[point]), after)
            )
    return min(options, key=lambda each: each[0])[1] if options else None


def _is_weak(board: Goban, stone: int) -> bool:
    return bool(board.stones[stone]) and falls(replace(board, ko=None), stone, DEPTH)
