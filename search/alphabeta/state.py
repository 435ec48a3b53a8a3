"""All that a search reads and writes, and the scale of its scores.

A score is in centipawns for the player to move, or is MATE less the plies from the root to the
mate. *Ply* counts moves from the root, and *depth* those still to search.
"""

from typing import NamedTuple

import numpy as np

from board.chess.bitboards.geometry import COLOURS, KINDS, SQUARES
from board.chess.bitboards.moves import MOST_MOVES, MoveList
from board.chess.bitboards.position import BitboardPosition
from board.chess.bitboards.structs import Array, Struct, field
from search.alphabeta.evaluation.terms import TERMS
from search.alphabeta.techniques import Techniques

DRAW = 0
MATE = 32_000
INFINITY = MATE + 1
DECISIVE = MATE - 1_000  # anything beyond this is a mate
LAST_PLY = 127
DEEPEST = 100
FIFTY_MOVES = 100  # in plies
KILLERS = 2
NOT_EVALUATED = INFINITY
ARRIVALS, NO_ARRIVAL = len(COLOURS) * KINDS * SQUARES, 0  # a piece, and the square it moves to
LIKENESSES, CORRECTION_SLOTS = 3, 16_381  # a prime, so that a remainder depends on every square

SWITCHES = np.dtype([(name, np.bool_) for name in Techniques.names()])


class Frame(Struct):
    """One ply of the line that is being searched."""

    position: BitboardPosition = field(BitboardPosition)
    found: MoveList = field(MoveList)
    priorities: Array = field(np.int32, MOST_MOVES)
    move: int = field()  # the one being searched, or NO_MOVE for a pass
    arrival: int = field()
    evaluation: int = field()
    standing: int = field()  # the evaluation once corrected, or -INFINITY in check
    killers: Array = field(np.int32, KILLERS)
    line: Array = field(np.int32, LAST_PLY + 1)  # the best from here
    line_length: int = field()


class SearchState(Struct):
    """The working memory of a search."""

    frames: list[Frame] = field(Frame, LAST_PLY + 1)
    keys: Array = field(np.int64, FIFTY_MOVES + LAST_PLY + 1)  # the root's is at FIFTY_MOVES
    root_moves: MoveList = field(MoveList)
    is_partial: int = field()  # some legal moves are not among those
    history: Array = field(np.int32, len(COLOURS), SQUARES * SQUARES)
    sequels: Array = field(np.int16, ARRIVALS, ARRIVALS)  # history, given an earlier move
    corrections: Array = field(np.int32, LIKENESSES, CORRECTION_SLOTS, len(COLOURS))
    weights: Array = field(np.int64, TERMS)
    uses: Techniques = SWITCHES  # type: ignore[assignment]
    age: int = field()  # counts searches, so that old transpositions can give way
    nodes: int = field()
    most_nodes: int = field()  # another thread ends the search by setting this to 0
    deepest_ply: int = field()
    tablebase_hits: int = field()


class Tables(NamedTuple):
    """The memory whose size is the user's choice."""

    transpositions: Array
    endings: Array  # every tablebase, end to end
    ending_starts: Array
