"""What may befall the piece on each square, read from the "attacks" planes.

A small tower takes a long time to notice that a piece is about to be lost, and a short search
cannot make up for it. Counted for each kind of piece, these let a value learn it early. They
come from the rules alone: what each danger costs is left for the network to learn.
"""

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from board.chess.planes import PLANES

PIECES = range(0, 6), range(6, 12)  # the planes of the mover's, and of the opponent's
REACH = (  # the planes of the squares that each side attacks, and with what
    {"any": 14, "pawn": 17, "minor": 18, "rook": 19, "two": 20},
    {"any": 15, "pawn": 21, "minor": 22, "rook": 23, "two": 24},
)
# How the square must be attacked, or must not be, and likewise defended.
DANGERS: tuple[tuple[dict[str, bool], dict[str, bool]], ...] = (
    ({"any": True}, {}),
    ({}, {"any": False}),
    ({"any": True}, {"any": False}),
    ({"pawn": True}, {"any": True}),
    ({"pawn": False, "minor": True}, {"any": True}),
    ({"pawn": False, "minor": False, "rook": True}, {"any": True}),
    ({"two": True}, {"any": True, "two": False}),
    ({"any": True}, {"two": False}),  # so a defender that moves there stands alone
)


class Dangers(NamedTuple):
    """Marks on each square: for the kind of piece there, and for each way that it may be lost."""

    pieces: Float[Array, "batch points kinds"]
    ways: Float[Array, "batch points ways"]


def _conditions() -> tuple[np.ndarray, np.ndarray]:
    """Planes are 0 or 1, so "all of these hold" is a ReLU of a sum, and one product finds them all.

    The first half is for the mover's pieces. The second is for the opponent's and for empty
    squares, where the last danger is still that of the mover, who would land there.
    """
    weights = np.zeros((PLANES["attacks"], 2, len(DANGERS)), np.float32)
    for half in range(2):
        weights[PIECES[0], half] = -1 if half else 1
        for number, danger in enumerate(DANGERS):
            owner = half if number < len(DANGERS) - 1 else 0
            for side, conditions in zip((1 - owner, owner), danger, strict=True):
                for name, holds in conditions.items():
                    weights[REACH[side][name], half, number] = 1 if holds else -1
    needed = (weights[PIECES[1].stop :] > 0).sum(axis=0) + np.array([[1], [0]])
    return weights.reshape(len(weights), -1), (1 - needed).ravel().astype(np.float32)


WEIGHTS, BIASES = _conditions()


def dangers(planes: Float[Array, "batch points planes"]) -> Dangers:
    own, other = jnp.split(jnp.maximum(planes @ WEIGHTS + BIASES, 0), 2, axis=-1)
    return Dangers(planes[..., : PIECES[1].stop], own + other)
