"""Playing out captures, so that no position is evaluated in the middle of an exchange."""

from board.chess.bitboards.compiler import compiled
from board.chess.bitboards.moves import generate
from board.chess.bitboards.position import NO_MOVE, play
from search.alphabeta.evaluation import evaluate
from search.alphabeta.exchanges import gain
from search.alphabeta.ordering import LOSING_CAPTURE, next_move, prioritise
from search.alphabeta.state import DECISIVE, DRAW, INFINITY, LAST_PLY, MATE, Search

CAPTURE_MARGIN = 200  # what a capture may gain besides the piece


@compiled
def quiesce(search: Search, ply: int, alpha: int, beta: int) -> int:
    """The player to move may settle for the evaluation instead of capturing, unless in check."""
    frame, uses = search.frames[ply], search.uses
    position = frame.position
    search.deepest_ply = max(search.deepest_ply, ply)
    if not uses.alpha_beta:
        alpha, beta = -INFINITY, INFINITY
    if ply == LAST_PLY or not (uses.quiescence or position.checkers):
        return evaluate(position, search.weights, uses.tapering)
    best = standing = ply - MATE
    if not position.checkers:
        best = standing = evaluate(position, search.weights, uses.tapering)
        if best >= beta:
            return best

    generate(position, frame.found, position.checkers == 0)
    if frame.found.length and not uses.quiescence:
        return evaluate(position, search.weights, uses.tapering)
    prioritise(search, frame, NO_MOVE)
    for tried in range(frame.found.length):
        move = next_move(frame, tried)
        if best > -DECISIVE and frame.priorities[tried] < LOSING_CAPTURE // 2:
            break
        if uses.futility and best > -DECISIVE:
            won = gain(position, move)
            if not won:  # one escape from check has been found
                continue
            if not position.checkers and standing + won + CAPTURE_MARGIN <= alpha:
                best = max(best, standing + won + CAPTURE_MARGIN)
                continue
        if search.nodes >= search.most_nodes:
            return DRAW
        search.nodes += 1
        play(position, move, search.frames[ply + 1].position)
        best = max(best, -quiesce(search, ply + 1, -beta, -max(alpha, best)))
        if best >= beta:
            break
    return best
