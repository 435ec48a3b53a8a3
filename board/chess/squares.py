"""Sets of squares for a whole batch: bitboards, each as two 32-bit words, which suit a TPU.

Square `8 * rank + file` is that bit of the two words, the lower four ranks first. Any axes before
the words hold further sets, most often one for each direction, and all are moved at once.
"""

from typing import TypeAlias

import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Bool, Int, UInt32

from board.chess.steps import DIRECTIONS

Squares: TypeAlias = UInt32[Array, "*sets 2 batch"]
Steps: TypeAlias = Int[np.ndarray, "*sets 2"]  # ranks up, and files to the right

WORD = 32
RANKS, FILES = np.divmod(np.arange(64), 8)


def constant(members: Bool[np.ndarray, "*sets 64"]) -> UInt32[np.ndarray, "*sets 2 1"]:
    return np.packbits(members, axis=-1, bitorder="little").view("<u4")[..., None]


def only(square: Int[Array, " batch"]) -> Squares:
    place = (square - WORD * np.arange(2)[:, None]).astype(jnp.uint32)
    return jnp.uint32(1) << place  # in XLA, a shift of a word or more leaves nothing


def moved(squares: Squares, steps: Steps) -> Squares:
    """Move every square of each set. Those that leave the board are lost."""
    up, right = steps[..., :1], steps[..., 1:]
    bits = (8 * up + right)[..., None]
    crossing = bits + np.array([[WORD], [-WORD]])  # for bits that change words
    either = _shifted(squares, bits) | _shifted(squares[..., ::-1, :], crossing)
    return either & constant((FILES - right >= 0) & (FILES - right < 8))


def rays(sources: Squares, empty: Squares) -> Squares:
    """Slide along each of the `DIRECTIONS` up to the first piece, and include it.

    This is Kogge and Stone's fill: each round doubles the distance covered.
    """
    for distance in (1, 2, 4):
        sources = sources | (empty & moved(sources, distance * DIRECTIONS))
        empty = empty & moved(empty, distance * DIRECTIONS)
    return moved(sources, DIRECTIONS)


def union(sets: Squares, axis: int = 0) -> Squares:
    return lax.reduce(sets, np.uint32(0), lax.bitwise_or, (axis,))


def count(squares: Squares) -> Int[Array, "*sets batch"]:
    each = lax.population_count(squares).astype(jnp.int32)
    return each[..., 0, :] + each[..., 1, :]


def has_any(squares: Squares) -> Bool[Array, "*sets batch"]:
    return (squares[..., 0, :] | squares[..., 1, :]) != 0


def given(condition: Bool[Array, "*sets batch"], squares: Squares | np.ndarray) -> Squares:
    return jnp.where(condition[..., None, :], squares, jnp.uint32(0))


def flipped(squares: Squares) -> Squares:
    """Turn the first rank into the last."""
    words = squares[..., ::-1, :]
    return words << 24 | (words & 0xFF00) << 8 | (words >> 8) & 0xFF00 | words >> 24


def spread(sets: UInt32[Array, "batch 2 sets"]) -> Bool[Array, "batch 64 sets"]:
    bits = np.uint32(1) << np.arange(WORD, dtype=np.uint32)[:, None]
    return ((sets[:, :, None] & bits) != 0).reshape(len(sets), 64, -1)


def _shifted(words: Array, bits: np.ndarray) -> Array:
    left, right = (np.where(each >= 0, each, WORD).astype(np.uint32) for each in (bits, -bits))
    return words << left | words >> right
