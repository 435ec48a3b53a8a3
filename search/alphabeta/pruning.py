"""Guesses at which positions and moves deserve less search, or none. Margins are in centipawns."""

import numpy as np

from board.chess.bitboards.compiler import compiled
from board.chess.bitboards.position import NO_MOVE
from search.alphabeta.evaluation import force
from search.alphabeta.exchanges import gain, loses_more_than
from search.alphabeta.ordering import KILLER, MOST_HISTORY
from search.alphabeta.state import DECISIVE, Search

SHALLOW = 6  # the greatest depth at which anything is futile
SAFE_LEAD = 85  # for each ply of depth, as are the next two
HOPELESS_DEFICIT = 110
AFFORDABLE_LOSS = 90
FEWEST_QUIET_MOVES = 4
NULL_REDUCTION, DEPTH_PER_NULL_REDUCTION = 3, 4
SHALLOWEST_REDUCED = 3
EARLY_MOVES = 2
TABULATED = 64
_LOGARITHMS = np.log(np.arange(TABULATED).clip(1))
REDUCTIONS = (0.7 + np.outer(_LOGARITHMS, _LOGARITHMS) / 2.4).astype(np.int8)  # by depth and move


@compiled
def is_improving(search: Search, ply: int) -> bool:
    return ply < 2 or search.frames[ply].standing > search.frames[ply - 2].standing


@compiled
def is_safely_ahead(search: Search, ply: int, depth: int, beta: int) -> bool:
    lead = search.frames[ply].standing - beta
    return search.uses.futility and depth <= SHALLOW and lead >= SAFE_LEAD * depth


@compiled
def may_pass(search: Search, ply: int, depth: int, beta: int) -> bool:
    """A pass is illegal in check, and misleads in zugzwang, which is common with only pawns."""
    position = search.frames[ply].position
    return (
        search.uses.null_move
        and depth > 1
        and position.checkers == 0
        and search.frames[ply].standing >= beta
        and search.frames[ply - 1].move != NO_MOVE
        and force(position, position.colours[position.turn]) > 0
    )


@compiled
def depth_after_pass(depth: int) -> int:
    return depth - 1 - NULL_REDUCTION - depth // DEPTH_PER_NULL_REDUCTION


@compiled
def is_futile(search: Search, ply: int, depth: int, tried: int, alpha: int) -> bool:
    """For a move that gives no check, once another has been found that is not mated."""
    frame = search.frames[ply]
    if depth > SHALLOW or frame.position.checkers or abs(alpha) >= DECISIVE:
        return False
    move = frame.found.moves[tried]
    if search.uses.futility and not gain(frame.position, move):
        enough = FEWEST_QUIET_MOVES + depth * depth // (1 if is_improving(search, ply) else 2)
        if tried >= enough or frame.standing + HOPELESS_DEFICIT * (depth + 1) <= alpha:
            return True
    return search.uses.exchanges and loses_more_than(frame.position, move, AFFORDABLE_LOSS * depth)


@compiled
def reduction(search: Search, ply: int, depth: int, tried: int, is_principal: bool) -> int:
    """For a move that gives no check."""
    frame = search.frames[ply]
    if not search.uses.reductions or depth < SHALLOWEST_REDUCED or tried < EARLY_MOVES:
        return 0
    if frame.position.checkers or gain(frame.position, frame.found.moves[tried]):
        return 0
    plies = REDUCTIONS[min(depth, TABULATED - 1), min(tried, TABULATED - 1)]
    priority = frame.priorities[tried]
    plies -= 1 if priority >= KILLER else round(priority / (MOST_HISTORY / 2))
    plies += (not is_improving(search, ply)) - is_principal
    return max(0, min(plies, depth - 2))
