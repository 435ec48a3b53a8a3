"""Playing out captures, so that no position is evaluated in the middle of an exchange."""

from board.chess.bitboards.compiler import compiled
from board.chess.bitboards.moves import generate
from board.chess.bitboards.position import NO_MOVE, play
from board.chess.bitboards.structs import Array
from search.alphabeta.evaluation.corrections import corrected
from search.alphabeta.evaluation.exchanges import gain
from search.alphabeta.evaluation.tapered import evaluate
from search.alphabeta.ordering import LOSING_CAPTURE, next_move, prioritise
from search.alphabeta.state import (
    DECISIVE,
    DRAW,
    INFINITY,
    LAST_PLY,
    MATE,
    NOT_EVALUATED,
    SearchState,
)
from search.alphabeta.transpositions import AT_LEAST, AT_MOST, Finding, recall, remember, settles

CAPTURE_MARGIN = 200  # what a capture may gain besides one and a half times the piece


@compiled
def stand(search: SearchState, ply: int, known: Finding) -> int:
    """Set the frame's evaluation and standing. Return the standing, or a score that is surer."""
    frame = search.frames[ply]
    frame.evaluation = known.evaluation
    if known.evaluation == NOT_EVALUATED or not search.uses.transpositions:
        frame.evaluation = evaluate(frame.position, search.weights, search.uses.tapering)
    frame.standing = corrected(search, frame.position, frame.evaluation)
    is_surer = abs(known.score) < DECISIVE and settles(known, frame.standing, frame.standing)
    return known.score if search.uses.transpositions and is_surer else frame.standing


@compiled
def quiesce(search: SearchState, table: Array, ply: int, alpha: int, beta: int) -> int:
    """The player to move may settle for the evaluation instead of capturing, unless in check."""
    frame, uses = search.frames[ply], search.uses
    position = frame.position
    search.deepest_ply = max(search.deepest_ply, ply)
    if not uses.alpha_beta:
        alpha, beta = -INFINITY, INFINITY
    known = recall(table, position.key, ply)
    if uses.transpositions and beta - alpha == 1 and settles(known, alpha, beta):
        return known.score
    best, frame.evaluation = ply - MATE, NOT_EVALUATED
    if position.checkers:
        generate(position, frame.found, False)
        if frame.found.length == 0:
            return best
    if ply == LAST_PLY or not uses.quiescence:
        return stand(search, ply, known)
    if not position.checkers:
        best, frame.found.length = stand(search, ply, known), 0
        if best < beta:
            generate(position, frame.found, True)

    prioritise(search, ply, NO_MOVE)
    for tried in range(frame.found.length):
        move = next_move(search, ply, tried)
        if best > -DECISIVE and frame.priorities[tried] < LOSING_CAPTURE // 2:
            break
        if uses.futility and best > -DECISIVE:
            won = gain(position, move)
            if not won:  # one escape from check has been found
                continue
            hoped = frame.standing + won + won // 2 + CAPTURE_MARGIN
            if not position.checkers and hoped <= alpha:
                best = max(best, hoped)
                continue
        search.nodes += 1
        play(position, move, search.frames[ply + 1].position)
        best = max(best, -quiesce(search, table, ply + 1, -beta, -max(alpha, best)))
        if search.nodes >= search.most_nodes:
            return DRAW
        if best >= beta:
            break

    if uses.transpositions:
        bound = AT_LEAST if best >= beta else AT_MOST
        finding = Finding(NO_MOVE, best, bound, 0, frame.evaluation)
        remember(table, position.key, ply, search.age, finding)
    return best
