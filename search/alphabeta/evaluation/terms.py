"""The terms of the evaluation, and the file of their weights.

Each term has a weight for the middlegame and one for the endgame. The two share an integer, the
endgame's in the upper half, so that one addition serves both.
"""

import itertools
import tomllib
from importlib import resources

import numpy as np

from board.chess.bitboards.geometry import KINDS, SIDE
from board.chess.bitboards.structs import Array

HALF_BITS = 32
WING = SIDE // 2
MOST_ATTACKERS = 4

SIZES = {
    "material": KINDS,
    "rank": KINDS * SIDE,  # by kind, then rank from its own side
    "file": KINDS * WING,  # by kind, then distance from the edge
    "mobility": KINDS,  # for each square that it can reach and no pawn guards
    "cramped": KINDS,  # for each such square fewer than a few
    "outpost": KINDS,  # guarded by a pawn, where no pawn can come to attack it
    "open_file": KINDS,
    "half_open_file": KINDS,
    "bishop_pair": 1,
    "bishop_pawns": 1,  # for each pawn of its own on a bishop's colour
    "doubled": 1,
    "isolated": 1,
    "supported": SIDE,  # by rank, as are the next three
    "abreast": SIDE,
    "passed": SIDE,
    "passed_free": SIDE,  # the square ahead is empty and not attacked
    "passed_own_king": 1,  # for each step from that square, times how far the pawn has come
    "passed_other_king": 1,
    "shelter": 2,  # for each pawn one rank, and two ranks, before the king
    "king_pressure": KINDS,  # for each square beside the other king that it attacks
    "king_attackers": MOST_ATTACKERS + 1,  # by how many pieces do so, while there is a queen
    "king_siege": 1,  # those pieces times those squares, while there is a queen
    "king_holes": 1,  # for each square beside the other king that we attack and only it defends
    "king_exposure": 1,  # for each empty square in line with the other king, likewise
    "king_distance": KINDS,  # for each step from the other king
    "storm": 1,  # for each pawn two or three ranks before the other king, on its file or the next
    "safe_checks": 2,  # there is one, and there are more
    "pawn_threat": 1,  # for each piece that a pawn attacks
    "lesser_threat": 1,  # for each rook or queen that a lesser piece attacks
    "hanging": 1,  # for each piece or pawn that is attacked and not defended
    "push_threat": 1,  # for each piece that a pawn could attack by one step
    "tempo": 1,
}
(
    MATERIAL,
    RANK,
    FILE,
    MOBILITY,
    CRAMPED,
    OUTPOST,
    OPEN_FILE,
    HALF_OPEN_FILE,
    BISHOP_PAIR,
    BISHOP_PAWNS,
    DOUBLED,
    ISOLATED,
    SUPPORTED,
    ABREAST,
    PASSED,
    PASSED_FREE,
    PASSED_OWN_KING,
    PASSED_OTHER_KING,
    SHELTER,
    KING_PRESSURE,
    KING_ATTACKERS,
    KING_SIEGE,
    KING_HOLES,
    KING_EXPOSURE,
    KING_DISTANCE,
    STORM,
    SAFE_CHECKS,
    PAWN_THREAT,
    LESSER_THREAT,
    HANGING,
    PUSH_THREAT,
    TEMPO,
    TERMS,
) = itertools.accumulate(SIZES.values(), initial=0)


def paired(middlegame: Array, endgame: Array) -> Array:
    return middlegame.astype(np.int64) + (endgame.astype(np.int64) << HALF_BITS)


def fitted_weights() -> Array:
    tables = tomllib.loads((resources.files(__package__) / "weights.toml").read_text())
    middlegame, endgame = (
        np.concatenate([tables[stage][name] for name in SIZES])
        for stage in ("middlegame", "endgame")
    )
    return paired(middlegame, endgame)
