"""Guesses at which positions and moves deserve less search, or none. Margins are in centipawns."""

import numpy as np

from board.chess.bitboards.bits import bit, lowest
from board.chess.bitboards.compiler import compiled
from board.chess.bitboards.geometry import BETWEEN, KING, PAWN, PAWN_ATTACKS, RAY_THROUGH, attacks
from board.chess.bitboards.position import NO_MOVE, BitboardPosition, occupied_in, parts_of, pieces
from search.alphabeta.evaluation.exchanges import gain, loses_more_than
from search.alphabeta.evaluation.tapered import force
from search.alphabeta.ordering import KILLER, LOSING_CAPTURE, MOST_HISTORY
from search.alphabeta.state import SearchState

SHALLOW = 7  # the greatest depth at which anything is futile
SAFE_LEAD = 80  # for each ply of depth, as are the next two
HOPELESS_DEFICIT = 110
AFFORDABLE_LOSS = 80
FEWEST_MOVES = 4
NULL_REDUCTION = 3
DEPTH_PER_NULL_REDUCTION, LEAD_PER_NULL_REDUCTION = 4, 200
SHALLOWEST_REDUCED = 3
EARLY_MOVES = 2
HISTORY_PER_PLY = MOST_HISTORY // 2
TABULATED = 64
_LOGARITHMS = np.log(np.arange(TABULATED).clip(1))
REDUCTIONS = (0.8 + np.outer(_LOGARITHMS, _LOGARITHMS) / 2.3).astype(np.int8)  # by depth and move


@compiled
def _is_improving(search: SearchState, ply: int) -> bool:
    return ply < 2 or search.frames[ply].standing > search.frames[ply - 2].standing


@compiled
def is_safely_ahead(search: SearchState, ply: int, depth: int, lead: int) -> bool:
    margin = SAFE_LEAD * depth - SAFE_LEAD // 2 * _is_improving(search, ply)
    return search.uses.futility and depth <= SHALLOW and lead >= margin


@compiled
def may_pass(search: SearchState, ply: int, depth: int, lead: int) -> bool:
    """A pass is illegal in check, and misleads in zugzwang, which is common with only pawns."""
    position = search.frames[ply].position
    return (
        search.uses.null_move
        and depth > 1
        and lead >= 0
        and position.checkers == 0
        and search.frames[ply - 1].move != NO_MOVE
        and force(position, position.colours[position.turn]) > 0
    )


@compiled
def depth_after_pass(depth: int, lead: int) -> int:
    """One ply is left where it can be afforded, since quiescence would miss a threat of mate."""
    for_lead = min(lead // LEAD_PER_NULL_REDUCTION, NULL_REDUCTION - 1)
    left = depth - 1 - NULL_REDUCTION - depth // DEPTH_PER_NULL_REDUCTION - for_lead
    return max(left, 1 if depth > NULL_REDUCTION else 0)


@compiled
def moves_worth_trying(search: SearchState, ply: int, depth: int) -> int:
    frame = search.frames[ply]
    if not search.uses.futility or depth > SHALLOW or frame.position.checkers:
        return frame.found.length
    return FEWEST_MOVES + depth * depth // (1 if _is_improving(search, ply) else 2)


@compiled
def might_check(position: BitboardPosition, move: int) -> bool:
    """Rule out most moves without playing them."""
    origin, target, _ = parts_of(move)
    king, kind = lowest(pieces(position, position.turn ^ 1, KING)), position.kind_on[origin]
    if RAY_THROUGH[king, origin] and not BETWEEN[king, origin] & occupied_in(position):
        return True  # it may uncover another piece
    if kind == PAWN:
        return PAWN_ATTACKS[position.turn, target] & bit(king) != 0
    return attacks(kind, king, occupied_in(position)) & bit(target) != 0


@compiled
def is_futile(search: SearchState, ply: int, depth: int, alpha: int) -> bool:
    """For the frame's move, if it gives no check. `depth` is what is left after any reduction."""
    frame = search.frames[ply]
    if depth > SHALLOW or frame.position.checkers:
        return False
    is_hopeless = frame.standing + HOPELESS_DEFICIT * (depth + 1) <= alpha
    if search.uses.futility and is_hopeless and not gain(frame.position, frame.move):
        return True
    allowance = AFFORDABLE_LOSS * depth
    return search.uses.exchanges and loses_more_than(frame.position, frame.move, allowance)


@compiled
def reduction(search: SearchState, ply: int, depth: int, tried: int, is_principal: bool) -> int:
    """For the frame's move, if it gives no check."""
    frame = search.frames[ply]
    if not search.uses.reductions or depth < SHALLOWEST_REDUCED or tried < EARLY_MOVES:
        return 0
    priority = frame.priorities[tried]
    if frame.position.checkers or gain(frame.position, frame.move):
        return 1 if priority < LOSING_CAPTURE // 2 and not is_principal else 0
    plies = REDUCTIONS[min(depth, TABULATED - 1), min(tried, TABULATED - 1)]
    plies -= 1 if priority >= KILLER else int(priority / HISTORY_PER_PLY)
    plies += (not _is_improving(search, ply)) - is_principal
    return max(0, min(plies, depth - 2))
