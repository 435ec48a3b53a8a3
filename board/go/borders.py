"""Closing the gaps that a record leaves in the borders of its territories.

Professionals stop once the rest is obvious, and a single open point would make a whole territory
neutral.
"""

from collections.abc import Collection, Sequence

from board.go.goban import Goban, neighbours, regions
from board.go.ladders import placed

FEWEST_POINTS = 3  # behind a gap. Fewer may be a false eye, or the liberties of a seki.


def closed(goban: Goban, dead: Collection[int], owners: Sequence[int]) -> Goban:
    """Wall off each stretch of neutral points that lies nearer to one side, or has a prisoner."""
    colours = _nearer(goban, dead)
    nearer = bytes(0 if owner else colours.get(point, 0) for point, owner in enumerate(owners))
    stretches = [each for each in regions(nearer, goban.size) if nearer[each[0]]]
    board, around = goban, neighbours(goban.size)
    for stretch in sorted(stretches, key=len, reverse=True):
        if len(stretch) < FEWEST_POINTS and not any(point in dead for point in stretch):
            continue
        colour = nearer[stretch[0]]
        for point in stretch:
            for outside in around[point]:
                if not owners[outside] and colour not in (nearer[outside], board.stones[outside]):
                    is_free = not (nearer[outside] or board.stones[outside])
                    board = placed(board, colour - 1, outside if is_free else point) or board
    return board.turn_of(goban.to_play)


def _nearer(goban: Goban, dead: Collection[int]) -> dict[int, int]:
    """Spread each colour from its living stones and its prisoners. A point in between gets 0."""
    front = {p: 3 - stone if p in dead else stone for p, stone in enumerate(goban.stones) if stone}
    colours, around = dict(front), neighbours(goban.size)
    while front:
        reached: dict[int, int] = {}
        for point, colour in front.items():
            for next_to in around[point]:
                if next_to not in colours:
                    reached[next_to] = colour if reached.get(next_to, colour) == colour else 0
        colours |= reached
        front = {point: colour for point, colour in reached.items() if colour}
    return colours
