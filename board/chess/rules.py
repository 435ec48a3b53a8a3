"""Making a move, and telling when and how a game of chess has ended.

A third repetition and the fiftieth move draw at once, with no claim, as in engine matches.
"""

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Int, UInt32

from board.chess.actions import KINDS, OFFSETS, PROMOTIONS
from board.chess.moves import BISHOP, KING, KNIGHT, PAWN, QUEEN, ROOK, Pieces, survey
from board.chess.squares import (
    FILES,
    RANKS,
    Squares,
    constant,
    count,
    flipped,
    given,
    has_any,
    only,
    spread,
    union,
)
from board.fusion import materialise
from board.game import Result, sign_of
from board.hashing import scrambled

QUIET_LIMIT = 100  # moves of either side with no capture and no pawn's move
MATE_SCORE = 40  # far more than any lead in pieces
DARK = constant((RANKS + FILES) % 2 == 0)


class ChessPosition(NamedTuple):
    """A batch of positions, each as the player to move sees it from the bottom of the board."""

    pieces: Pieces
    moves: Squares  # as in `Survey`
    attacked: Squares
    # Of this position and those before it. The fifty-move rule bounds how far back a repetition
    # can be, so every node of a search carries them, and the search sees every draw.
    hashes: UInt32[Array, "quiet_limit 2 batch"]
    repetitions: Int[Array, " batch"]  # 0 the first time
    quiet_moves: Int[Array, " batch"]
    moves_left: Int[Array, " batch"]
    to_play: Int[Array, " batch"]  # 0 for White


def arrive(
    pieces: Pieces, earlier: Array, quiet_moves: Array, moves_left: Array, to_play: Array
) -> ChessPosition:
    """Work out the rest of a position, given the hashes of the `earlier` ones."""
    moves, attacked, en_passant = survey(materialise(pieces))
    pieces = pieces._replace(en_passant=en_passant)
    now = materialise(_hash(pieces, to_play))
    repetitions = (~has_any(earlier ^ now)).sum(axis=0, dtype=jnp.int32)
    hashes = jnp.concatenate([now[None], earlier[:-1]])
    return ChessPosition(
        pieces, moves, attacked, hashes, repetitions, quiet_moves, moves_left, to_play
    )


def step(position: ChessPosition, action: Int[Array, " batch"]) -> ChessPosition:
    pieces, (start, kind) = position.pieces, jnp.divmod(action, KINDS)
    offset = jnp.asarray(OFFSETS)[kind]
    origin, target, halfway = materialise(
        (only(start), only(start + offset), only(start + offset // 2))
    )
    mover = materialise(has_any(pieces.kinds & origin))  # for each piece, whether it is that
    kinds = np.arange(len(mover))[:, None]

    promotes = mover[PAWN] & (start + offset >= 56)
    landed = jnp.where(promotes, kinds == jnp.asarray(PROMOTIONS)[kind] - 1, mover)
    passer = given(mover[PAWN] & has_any(target & pieces.en_passant), only(start + offset - 8))
    castles = mover[KING] & (abs(offset) == 2)
    rook_trip = given(castles, halfway | only(jnp.where(offset > 0, 7, 0)))
    after_kinds = (pieces.kinds & ~(origin | target | passer)) | given(landed, target)
    after_kinds ^= given(jnp.asarray(kinds == ROOK), rook_trip)

    other = union(pieces.kinds) & ~pieces.own
    castling = pieces.castling & ~(origin | target | given(mover[KING], constant(RANKS == 0)))
    en_passant = given(mover[PAWN] & (offset == 16), halfway)
    after = after_kinds, other & ~(target | passer), castling, en_passant
    is_quiet = ~mover[PAWN] & ~has_any(target & other)
    return arrive(
        Pieces._make(map(flipped, materialise(after))),
        position.hashes,
        jnp.where(is_quiet, position.quiet_moves + 1, 0),
        position.moves_left - 1,
        1 - position.to_play,
    )


def can_move(position: ChessPosition) -> Bool[Array, " batch"]:
    return has_any(union(position.moves))


def legal(position: ChessPosition) -> Bool[Array, "batch actions"]:
    return actions_in(position.moves)


def actions_in(moves: Squares) -> Bool[Array, "batch actions"]:
    marks = spread(materialise(moves.T))
    return marks.reshape(len(marks), -1)


def is_over(position: ChessPosition) -> Bool[Array, " batch"]:
    return (
        ~can_move(position)
        | (position.repetitions >= 2)
        | (position.quiet_moves >= QUIET_LIMIT)
        | (position.moves_left <= 0)
        | _lacks_material(position.pieces.kinds)
    )


def result(position: ChessPosition) -> Result:
    """The score is the lead in pieces, of any kind, so it says nothing of what each is worth.

    A square is owned by the side whose piece is on it.
    """
    pieces, sign = position.pieces, sign_of(position.to_play) * is_over(position)
    mated = ~can_move(position) & has_any(position.attacked[1] & pieces.kinds[KING] & pieces.own)
    other = union(pieces.kinds) & ~pieces.own
    lead = jnp.where(mated, -MATE_SCORE, count(pieces.own) - count(other))
    outcome, score = ((sign * each).astype(jnp.float32) for each in (-1 * mated, lead))
    sides = jnp.stack([pieces.own, other])
    sides = spread(jnp.where(position.to_play == 0, sides, flipped(sides)).T).astype(jnp.int8)
    return Result(outcome, score, (sides[..., 0] - sides[..., 1]) * sign[:, None].astype(jnp.int8))


def _lacks_material(pieces: Squares) -> Bool[Array, " batch"]:
    """No mate is possible with one knight alone, or with only bishops of one colour."""
    bishops, knights = pieces[BISHOP], count(pieces[KNIGHT])
    both_colours = has_any(bishops & DARK) & has_any(bishops & ~DARK)
    minor = jnp.where(has_any(bishops), (knights == 0) & ~both_colours, knights <= 1)
    return minor & ~has_any(pieces[PAWN] | pieces[ROOK] | pieces[QUEEN])


def _hash(pieces: Pieces, to_play: Array) -> UInt32[Array, "2 batch"]:
    """Scramble each word with two salts of its own, and add them up."""
    sets = jnp.concatenate([pieces.kinds, jnp.stack(pieces[1:])])
    words = jnp.concatenate([sets.reshape(-1, len(to_play)), to_play[None].astype(jnp.uint32)])
    salts = np.random.default_rng(0).integers(2**32, size=(len(words), 2, 1), dtype=np.uint32)
    mixed = scrambled(words[:, None] ^ salts)
    return (mixed ^ mixed >> 16).sum(axis=0, dtype=jnp.uint32)
