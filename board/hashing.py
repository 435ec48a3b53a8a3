"""Mixing the bits of 32-bit words, where JAX's random numbers would cost more than a move."""

import numpy as np
from jaxtyping import Array, UInt32


def scrambled(words: UInt32[Array, "*shape"]) -> UInt32[Array, "*shape"]:
    """Apply MurmurHash3's finaliser, but for its last shift: only the high bits are well mixed."""
    for factor in (0x85EBCA6B, 0xC2B2AE35):
        words = (words ^ words >> 16) * np.uint32(factor)
    return words
