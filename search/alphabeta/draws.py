"""Draws by repetition, the fifty-move rule and insufficient material."""

from board.chess.bitboards.bits import count
from board.chess.bitboards.compiler import compiled
from board.chess.bitboards.geometry import BISHOP, KING, KNIGHT
from board.chess.bitboards.moves import generate
from board.chess.bitboards.position import occupied_in
from search.alphabeta.state import FIFTY_MOVES, SearchState

SHORTEST_CYCLE = 4


@compiled
def is_drawn(search: SearchState, ply: int) -> bool:
    """One repetition within the search is a draw, as whoever chose it can choose it again.

    A position from the game itself must have been there twice.
    """
    frame = search.frames[ply]
    position = frame.position
    if position.clock >= FIFTY_MOVES:
        generate(position, frame.found, False)
        return frame.found.length > 0 or position.checkers == 0  # mate comes first
    others = occupied_in(position) ^ position.kinds[KING]
    if count(others) <= 1 and others == position.kinds[KNIGHT] | position.kinds[BISHOP]:
        return True
    seen = False
    for plies_ago in range(SHORTEST_CYCLE, position.clock + 1, 2):
        if search.keys[FIFTY_MOVES + ply - plies_ago] == position.key:
            if seen or plies_ago < ply:
                return True
            seen = True
    return False
