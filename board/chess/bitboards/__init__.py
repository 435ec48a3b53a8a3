"""The rules of chess on bitboards, one position at a time, compiled with Numba.

A bitboard is a set of squares in one 64-bit integer: a1 is bit 0, b1 is bit 1 and h8 is bit 63.
Every integer is signed, because Numba turns a mixture of signed and unsigned ones into a float.
"""
