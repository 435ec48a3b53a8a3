"""The search. A position is worth the best of its moves, each worth minus the position after it.

Only scores between `alpha` and `beta` matter: the player to move already has `alpha` by another
line, and the opponent would avoid anything from `beta` up. A result outside them is just a bound.
"""

from board.chess.bitboards.compiler import compiled, entry_point
from board.chess.bitboards.moves import generate
from board.chess.bitboards.position import NO_MOVE, pass_turn, play
from board.chess.bitboards.structs import copy
from search.alphabeta import pruning
from search.alphabeta.draws import is_drawn
from search.alphabeta.evaluation.corrections import note_error
from search.alphabeta.evaluation.exchanges import gain, loses_more_than
from search.alphabeta.ordering import CAPTURE, credit_refutation, next_move, prioritise
from search.alphabeta.quiescence import quiesce, stand
from search.alphabeta.state import (
    DECISIVE,
    DRAW,
    FIFTY_MOVES,
    INFINITY,
    LAST_PLY,
    MATE,
    NO_ARRIVAL,
    NOT_EVALUATED,
    Frame,
    SearchState,
    Tables,
)
from search.alphabeta.tablebases.endings import NOT_FOUND, probe
from search.alphabeta.transpositions import (
    AT_LEAST,
    AT_MOST,
    EXACT,
    Finding,
    recall,
    remember,
    settles,
)


@entry_point
def search_root(search: SearchState, tables: Tables, depth: int, alpha: int, beta: int) -> int:
    """If the nodes run out the score means nothing, but any line in the first frame is sound."""
    return negamax(search, tables, 0, depth, alpha, beta)


@compiled
def negamax(
    search: SearchState, tables: Tables, ply: int, depth: int, alpha: int, beta: int
) -> int:
    frame, uses = search.frames[ply], search.uses
    position, frame.line_length = frame.position, 0
    search.keys[FIFTY_MOVES + ply] = position.key
    if not uses.alpha_beta:
        alpha, beta = -INFINITY, INFINITY
    is_principal = beta - alpha > 1
    may_guess = ply > 0 and not (is_principal and uses.principal_variation)

    # Is the answer known without trying any move?
    if ply > 0:
        if uses.draws and is_drawn(search, ply):
            return DRAW
        score = probe(tables.endings, tables.ending_starts, position, ply)
        if score != NOT_FOUND:
            search.tablebase_hits += 1
            return score
        if uses.mate_distances:
            alpha, beta = max(alpha, ply - MATE), min(beta, MATE - ply - 1)
            if alpha >= beta:
                return alpha
    if depth <= 0 or ply == LAST_PLY:
        return quiesce(search, tables.transpositions, ply, alpha, beta)
    known = recall(tables.transpositions, position.key, ply)
    if uses.transpositions and may_guess and known.depth >= depth and settles(known, alpha, beta):
        return known.score

    # Is the position so good that the opponent would never allow it?
    after, lead = search.frames[ply + 1].position, -INFINITY
    frame.evaluation, frame.standing = NOT_EVALUATED, -INFINITY
    if not position.checkers:
        lead = stand(search, ply, known) - beta
    if may_guess and abs(beta) < DECISIVE:
        if pruning.is_safely_ahead(search, ply, depth, lead):
            return beta + lead // 2
        if pruning.may_pass(search, ply, depth, lead):
            frame.move, frame.arrival = NO_MOVE, NO_ARRIVAL
            pass_turn(position, after)
            search.nodes += 1
            shallow = pruning.depth_after_pass(depth, lead)
            score = -negamax(search, tables, ply + 1, shallow, -beta, 1 - beta)
            if score >= beta:
                return score if score < DECISIVE else beta

    if ply == 0:
        copy(search.root_moves, frame.found)
    else:
        generate(position, frame.found, False)
        if uses.reductions and known.move == NO_MOVE and depth > pruning.SHALLOWEST_REDUCED:
            depth -= 1  # no shallower search has found this position to matter
    if frame.found.length == 0:
        return ply - MATE if position.checkers else DRAW
    prioritise(search, ply, known.move if uses.best_move_first else NO_MOVE)

    best, best_move, bound = -INFINITY, NO_MOVE, AT_MOST
    enough = pruning.moves_worth_trying(search, ply, depth)
    for tried in range(frame.found.length):
        move, may_skip = next_move(search, ply, tried), ply > 0 and -DECISIVE < best < DECISIVE
        is_late = may_skip and tried >= enough and frame.priorities[tried] < CAPTURE
        if is_late and not pruning.might_check(position, move):
            continue
        play(position, move, after)
        full, reduced = depth - 1, 0
        if after.checkers:
            is_sound = not (uses.exchanges and loses_more_than(position, move, 0))
            full += uses.check_extensions and is_sound
        else:
            reduced = pruning.reduction(search, ply, depth, tried, is_principal)
            if is_late or (may_skip and pruning.is_futile(search, ply, depth - reduced, alpha)):
                continue

        # Expect a later move to be worse, and pay for a full search only if it is not.
        search.nodes += 1
        score, narrow = INFINITY, -alpha - 1
        if reduced:
            score = -negamax(search, tables, ply + 1, full - reduced, narrow, -alpha)
        if score > alpha and tried > 0 and is_principal and uses.principal_variation:
            score = -negamax(search, tables, ply + 1, full, narrow, -alpha)
        if score > alpha:
            score = -negamax(search, tables, ply + 1, full, -beta, -alpha)
        if search.nodes >= search.most_nodes:
            return DRAW

        best = max(best, score)
        if score > alpha:
            alpha, best_move, bound = score, move, EXACT
            _extend_line(frame, search.frames[ply + 1])
        if score >= beta:
            bound = AT_LEAST
            if not gain(position, move):
                credit_refutation(search, ply, tried, depth)
            break

    if ply > 0 or not search.is_partial:
        _learn(search, tables, ply, Finding(best_move, best, bound, depth, frame.evaluation))
    return best


@compiled
def _extend_line(frame: Frame, following: Frame) -> None:
    frame.line[0], frame.line_length = frame.move, following.line_length + 1
    for index in range(following.line_length):
        frame.line[index + 1] = following.line[index]


@compiled
def _learn(search: SearchState, tables: Tables, ply: int, finding: Finding) -> None:
    position, standing = search.frames[ply].position, search.frames[ply].standing
    remember(tables.transpositions, position.key, ply, search.age, finding)
    is_quiet = not position.checkers and not (finding.move and gain(position, finding.move))
    if search.uses.corrections and is_quiet and settles(finding, standing, standing):
        note_error(search, position, finding.score - standing, finding.depth)
