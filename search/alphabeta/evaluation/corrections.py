"""The evaluation as the search uses it: corrected by how wrong it has proved in like positions.

Positions are alike if they have the same pawns, or if one side has its other pieces on the same
squares. Each such likeness keeps a running mean of what searches have added to the evaluation.
"""

from board.chess.bitboards.bits import shift_down
from board.chess.bitboards.compiler import compiled
from board.chess.bitboards.geometry import BLACK, PAWN, WHITE
from board.chess.bitboards.position import BitboardPosition
from search.alphabeta.state import CORRECTION_SLOTS, FIFTY_MOVES, SearchState

GRAIN = 256  # parts of a centipawn
LARGEST_ERROR = 150
MEMORY = 96  # in plies of depth searched


@compiled
def _slots(position: BitboardPosition) -> tuple[int, int, int]:
    pawns = position.kinds[PAWN]
    white, black = position.colours[WHITE] & ~pawns, position.colours[BLACK] & ~pawns
    return (
        (pawns + shift_down(pawns & position.colours[WHITE], 1)) % CORRECTION_SLOTS,
        white % CORRECTION_SLOTS,
        black % CORRECTION_SLOTS,
    )


@compiled
def corrected(search: SearchState, position: BitboardPosition, evaluation: int) -> int:
    """A lead also shrinks as the fifty-move rule draws near."""
    if search.uses.draws:
        evaluation -= int(evaluation * min(position.clock, FIFTY_MOVES) / (2 * FIFTY_MOVES))
    total = 0
    for likeness, slot in enumerate(_slots(position)):
        total += search.corrections[likeness, slot, position.turn]
    return evaluation + total // (2 * GRAIN)


@compiled
def note_error(search: SearchState, position: BitboardPosition, error: int, depth: int) -> None:
    """`error` is a search's score less the corrected evaluation."""
    error = max(-LARGEST_ERROR, min(error, LARGEST_ERROR)) * GRAIN
    weight = min(depth, MEMORY // 4)
    for likeness, slot in enumerate(_slots(position)):
        entry = likeness, slot, position.turn
        search.corrections[entry] += (error - search.corrections[entry] // 2) * weight // MEMORY
