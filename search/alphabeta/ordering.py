"""Trying the likeliest moves first, which is what lets alpha-beta skip the rest."""

from board.chess.bitboards.compiler import compiled
from board.chess.bitboards.geometry import KINDS, SQUARES
from search.alphabeta.exchanges import gain, loses_more_than
from search.alphabeta.state import Frame, Search

# Priorities. Other quiet moves have their history, which stays within MOST_HISTORY of zero.
BEST_BEFORE = 1 << 30
CAPTURE = 1 << 24
KILLER = 1 << 20
LOSING_CAPTURE = -CAPTURE
MOST_HISTORY = 1 << 14
HISTORY_STEP, LARGEST_HISTORY_STEP = 24, 2_000  # the first is times the square of the depth
PATHS = SQUARES * SQUARES  # a move's origin and target


@compiled
def prioritise(search: Search, frame: Frame, best_before: int) -> None:
    position, uses = frame.position, search.uses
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
            priority = search.history[position.turn, move % PATHS]
        frame.priorities[index] = priority


@compiled
def next_move(frame: Frame, tried: int) -> int:
    """Bring forward the best that is left. A full sort would be wasted by an early cutoff."""
    moves, priorities = frame.found.moves, frame.priorities
    best, highest = tried, priorities[tried]
    for index in range(tried + 1, frame.found.length):
        if priorities[index] > highest:
            best, highest = index, priorities[index]
    moves[tried], moves[best] = moves[best], moves[tried]
    priorities[tried], priorities[best] = highest, priorities[tried]
    return moves[tried]


@compiled
def credit_refutation(search: Search, frame: Frame, tried: int, depth: int) -> None:
    """A quiet move has caused a cutoff. Favour it elsewhere, over those that were tried first."""
    move = frame.found.moves[tried]
    if search.uses.killers and move != frame.killers[0]:
        frame.killers[0], frame.killers[1] = move, frame.killers[0]
    if search.uses.history:
        step = min(HISTORY_STEP * depth * depth, LARGEST_HISTORY_STEP)
        for index in range(tried + 1):
            each = frame.found.moves[index]
            if not gain(frame.position, each):
                entry = frame.position.turn, each % PATHS
                fading = search.history[entry] * step // MOST_HISTORY
                search.history[entry] += (step if each == move else -step) - fading
