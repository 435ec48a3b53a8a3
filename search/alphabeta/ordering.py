"""Trying the likeliest moves first, which is what lets alpha-beta skip the rest."""

from board.chess.bitboards.compiler import compiled
from board.chess.bitboards.geometry import KINDS, SQUARES
from board.chess.bitboards.position import BitboardPosition, parts_of
from search.alphabeta.evaluation.exchanges import gain, loses_more_than
from search.alphabeta.state import NO_ARRIVAL, SearchState

# Priorities. Other quiet moves have the sum of three histories, each within MOST_HISTORY of zero.
BEST_BEFORE = 1 << 30
CAPTURE = 1 << 24
KILLER = 1 << 20
LOSING_CAPTURE = -CAPTURE
MOST_HISTORY = 1 << 14
HISTORY_STEP, LARGEST_HISTORY_STEP = 180, 1_800  # the first is for each ply of depth
PATHS = SQUARES * SQUARES  # a move's origin and target


@compiled
def arrival_of(position: BitboardPosition, move: int) -> int:
    """Number a move by its piece and its target."""
    origin, target, _ = parts_of(move)
    return (position.turn * KINDS + position.kind_on[origin]) * SQUARES + target


@compiled
def _last_arrivals(search: SearchState, ply: int) -> tuple[int, int]:
    theirs = search.frames[ply - 1].arrival if ply > 0 else NO_ARRIVAL
    return theirs, search.frames[ply - 2].arrival if ply > 1 else NO_ARRIVAL


@compiled
def prioritise(search: SearchState, ply: int, best_before: int) -> None:
    frame, uses = search.frames[ply], search.uses
    position, (theirs, ours) = frame.position, _last_arrivals(search, ply)
    for index in range(frame.found.length):
        move, priority = frame.found.moves[index], 0
        won = gain(position, move)
        if move == best_before:
            priority = BEST_BEFORE
        elif won:
            if uses.exchanges and loses_more_than(position, move, 0):
                priority = LOSING_CAPTURE + won
            elif uses.capture_order:
                priority = CAPTURE + won * KINDS - position.kind_on[move % SQUARES]
        elif move == frame.killers[0]:
            priority = KILLER + 1
        elif move == frame.killers[1]:
            priority = KILLER
        else:
            arrival = arrival_of(position, move)
            priority = search.history[position.turn, move % PATHS]
            priority += search.sequels[theirs, arrival] + search.sequels[ours, arrival]
        frame.priorities[index] = priority


@compiled
def next_move(search: SearchState, ply: int, tried: int) -> int:
    """Bring forward the best that is left. A full sort would be wasted by an early cutoff."""
    frame = search.frames[ply]
    moves, priorities = frame.found.moves, frame.priorities
    best, highest = tried, priorities[tried]
    for index in range(tried + 1, frame.found.length):
        if priorities[index] > highest:
            best, highest = index, priorities[index]
    moves[tried], moves[best] = moves[best], moves[tried]
    priorities[tried], priorities[best] = highest, priorities[tried]
    frame.move, frame.arrival = moves[tried], arrival_of(frame.position, moves[tried])
    return moves[tried]


@compiled
def _nudged(history: int, step: int) -> int:
    """The further it has gone one way, the less a step that way adds."""
    return history + step - history * abs(step) // MOST_HISTORY


@compiled
def credit_refutation(search: SearchState, ply: int, tried: int, depth: int) -> None:
    """A quiet move has caused a cutoff. Favour it elsewhere, over those that were tried first."""
    frame, size = search.frames[ply], min(HISTORY_STEP * depth, LARGEST_HISTORY_STEP)
    if search.uses.killers and frame.move != frame.killers[0]:
        frame.killers[0], frame.killers[1] = frame.move, frame.killers[0]
    for index in range(tried + 1):
        move, step = frame.found.moves[index], size if index == tried else -size
        if gain(frame.position, move):
            continue
        if search.uses.history:
            path = frame.position.turn, move % PATHS
            search.history[path] = _nudged(search.history[path], step)
        for earlier in _last_arrivals(search, ply):
            if search.uses.sequels and earlier != NO_ARRIVAL:
                pair = earlier, arrival_of(frame.position, move)
                search.sequels[pair] = _nudged(search.sequels[pair], step)
