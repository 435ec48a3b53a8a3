"""Every legal move of a batch of positions, with no loop over the pieces and no list to overflow.

For each kind of move this finds the set of squares that it can be made from. The player to move
is at the bottom of the board. No move is tried out: looking outwards from the king finds who
checks it and who is pinned, and so what every other piece may do.
"""

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np

from board.chess.actions import LESSER_PIECES, PAWN_WAYS, SLIDES
from board.chess.squares import RANKS, Squares, constant, count, given, has_any, moved, rays, union
from board.chess.steps import DIRECTIONS, JUMPS, LEFT, RIGHT, UP, UP_LEFT, UP_RIGHT
from board.fusion import materialise

PAWN, KNIGHT, BISHOP, ROOK, QUEEN, KING = range(6)
CAPTURES = DIRECTIONS[[UP_LEFT, UP_RIGHT]]  # of the mover's pawns
IS_DIAGONAL = (DIRECTIONS.prod(axis=1) != 0)[:, None, None]
EVERYWHERE = np.array(0xFFFFFFFF, np.uint32)


def _on_first_rank(*files: str) -> np.ndarray:
    return constant(np.array([np.isin(range(64), [ord(f) - ord("a") for f in s]) for s in files]))


# To the left and to the right: the rook, what must be empty, and what must not be attacked.
CASTLING_ROOKS = _on_first_rank("a", "h")
CASTLING_GAPS = _on_first_rank("bcd", "fg")
CASTLING_WALKS = _on_first_rank("cde", "efg")


class Pieces(NamedTuple):
    """Where the pieces stand, with the rights to castle and to take en passant."""

    kinds: Squares  # of both sides, one set for each of PAWN to KING
    own: Squares  # those of the player to move
    castling: Squares  # the rooks that still may
    en_passant: Squares  # the square that a pawn has just passed


class Survey(NamedTuple):
    """The legal moves of a position, and the attacks that were found on the way."""

    moves: Squares  # for each kind, the squares that it is legal from
    attacked: Squares  # by the mover, and by the opponent
    en_passant: Squares  # empty unless the capture is legal


def survey(pieces: Pieces) -> Survey:
    occupied = materialise(union(pieces.kinds))
    own, other, empty = pieces.own, occupied & ~pieces.own, ~occupied
    pawns, knights, king = (pieces.kinds[each] & own for each in (PAWN, KNIGHT, KING))
    sliders = pieces.kinds[QUEEN] | jnp.where(IS_DIAGONAL, pieces.kinds[BISHOP], pieces.kinds[ROOK])

    # En passant takes two pieces off one line, so there the king looks again, after each capture.
    takers = pawns & moved(pieces.en_passant, -CAPTURES)
    passer = moved(pieces.en_passant, -DIRECTIONS[UP])
    after = (empty | takers | passer) & ~pieces.en_passant
    sources = jnp.stack([sliders & own, sliders & other, *[king | 0 * sliders] * 3])
    # The opponent's rays go through the king, as he cannot shelter behind himself.
    through = jnp.stack([empty, empty | king, empty, *after])[:, None]
    seen = materialise(rays(*materialise((sources, through))))
    incoming, outgoing = _opposite(seen[1]), seen[2]
    sides = zip((own, other), seen, (CAPTURES, -CAPTURES), strict=False)
    attacked = materialise(jnp.stack([_attacks(pieces, *side) for side in sides]))

    near_checkers = other & (
        pieces.kinds[KNIGHT] & union(moved(king, JUMPS))
        | pieces.kinds[PAWN] & union(moved(king, CAPTURES))
    )
    checkers = near_checkers | union(outgoing & sliders & other)
    between = outgoing & incoming  # an open line to a checker, or the one piece who blocks it
    answers = given(count(checkers) == 1, checkers | union(between & empty))
    targets = ~own & (answers | given(~has_any(checkers), EVERYWHERE))
    unpinned = own & ~union(between)
    free = unpinned | own & (between | _opposite(between))  # to move in each direction

    exposed = union(seen[3:] & sliders & other, axis=1) | near_checkers & ~passer
    takers = given(~has_any(exposed), takers)
    targets, free, takers, unpinned = materialise((targets, free, takers, unpinned))

    slides = (sliders & free)[:, None] & moved(targets, -SLIDES) & _clear_paths(empty)
    captures = (pawns & free[PAWN_WAYS[::2]] & moved(targets & other, -CAPTURES)) | takers
    pushers = pawns & free[UP] & moved(empty, -DIRECTIONS[UP])
    push, leap = pushers & moved(targets & empty, -SLIDES[UP, :2])
    pawn_steps = jnp.stack([captures[0], push, captures[1]])
    king_steps = king & moved(~own & ~attacked[1], -DIRECTIONS)
    hindered = CASTLING_GAPS & occupied | CASTLING_WALKS & attacked[1]
    castles = given(has_any(pieces.castling & CASTLING_ROOKS) & ~has_any(hindered), king)

    one = king_steps | _by_direction(dict(zip(PAWN_WAYS.tolist(), pawn_steps, strict=True)))
    two = _by_direction({UP: leap & constant(RANKS == 1), LEFT: castles[0], RIGHT: castles[1]})
    short = jnp.pad(jnp.stack([one, two], axis=1), [(0, 0), (0, 5), (0, 0), (0, 0)])
    moves = [
        (slides | materialise(short)).reshape(-1, *own.shape),
        knights & unpinned & moved(targets, -JUMPS),
        *[pawn_steps & constant(RANKS == 6)] * len(LESSER_PIECES),
    ]
    en_passant = given(has_any(union(takers)), pieces.en_passant)
    return materialise(Survey(jnp.concatenate(moves), attacked, en_passant))


def _attacks(pieces: Pieces, side: Squares, sliding: Squares, captures: np.ndarray) -> Squares:
    steps = (PAWN, captures), (KNIGHT, JUMPS), (KING, DIRECTIONS)
    return union(jnp.concatenate([sliding, *(moved(pieces.kinds[p] & side, s) for p, s in steps)]))


def _clear_paths(empty: Squares) -> Squares:
    """For each direction and distance, find the squares with no piece on the way there."""
    ahead = materialise(moved(empty, -SLIDES[:, :-1]))
    paths = [jnp.full_like(ahead[:, 0], EVERYWHERE)]
    for distance in range(ahead.shape[1]):
        paths.append(paths[-1] & ahead[:, distance])
    return jnp.stack(paths, axis=1)


def _opposite(by_direction: Squares) -> Squares:
    return jnp.roll(by_direction, len(DIRECTIONS) // 2, axis=0)


def _by_direction(some: dict[int, Squares]) -> Squares:
    nothing = jnp.zeros_like(some[UP])
    return jnp.stack([some.get(direction, nothing) for direction in range(len(DIRECTIONS))])
