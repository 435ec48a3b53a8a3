"""What earlier searches found, by Zobrist key, in a table of a set size.

A key picks a bucket of entries that share a cache line. A new entry replaces its own position's, or
else the one from the oldest and shallowest search. A stored move is only ever compared with legal
ones, so two positions with one key can cost accuracy, but not legality.
"""

import numpy as np

from board.chess.bitboards.bits import shift_down
from board.chess.bitboards.compiler import compiled
from board.chess.bitboards.position import NO_MOVE
from board.chess.bitboards.structs import Array, Struct, field
from search.alphabeta.state import DECISIVE

UNKNOWN, AT_LEAST, AT_MOST, EXACT = range(4)  # what a score says; the last is both of the others
BUCKET = 4
AGES = 256
DEPTH_PER_AGE = 4
SAME_POSITION_SLACK = 3  # a bound replaces what was searched up to this much deeper
INDEX_BITS = 32
SAMPLED = 1_000


class Entry(Struct):
    key: int = field()
    move: int = field(np.int16)
    score: int = field(np.int16)
    depth: int = field(np.int8)
    bound: int = field(np.int8)
    age: int = field(np.uint8)


def empty_table(megabytes: int) -> Array:
    size, line = megabytes << 20, BUCKET * Entry.layout().itemsize
    memory = np.zeros(size + line, np.uint8)
    start = -memory.ctypes.data % line
    return memory[start : start + size].view(Entry.layout())


def permille_used(table: Array, age: int) -> int:
    sample = table[:SAMPLED]
    return int(np.sum((sample["bound"] != UNKNOWN) & (sample["age"] == age % AGES)))


@compiled
def _bucket(table: Array, key: int) -> int:
    return (shift_down(key, INDEX_BITS) * (len(table) // BUCKET) >> INDEX_BITS) * BUCKET


@compiled
def _lengthened(score: int, plies: int) -> int:
    """A mate is stored by its distance from the position, since the root will change."""
    if abs(score) < DECISIVE:
        return score
    return score - plies if score > 0 else score + plies


@compiled
def recall(table: Array, key: int, ply: int) -> tuple[int, int, int, int]:
    """Return the move, the score, its bound and its depth."""
    first = _bucket(table, key)
    for index in range(first, first + BUCKET):
        entry = table[index]
        if entry.key == key:
            return entry.move, _lengthened(entry.score, ply), entry.bound, entry.depth
    return NO_MOVE, 0, UNKNOWN, 0


@compiled
def remember(
    table: Array, key: int, ply: int, age: int, move: int, score: int, bound: int, depth: int
) -> None:
    first = _bucket(table, key)
    chosen, least_worth = first, AGES
    for index in range(first, first + BUCKET):
        if table[index].key == key:
            chosen = index
            break
        worth = table[index].depth - (age - table[index].age) % AGES * DEPTH_PER_AGE
        if worth < least_worth:
            chosen, least_worth = index, worth
    entry = table[chosen]
    if move != NO_MOVE or entry.key != key:
        entry.move = move
    if entry.key != key or bound == EXACT or depth + SAME_POSITION_SLACK >= entry.depth:
        entry.key, entry.score = key, _lengthened(score, -ply)
        entry.bound, entry.depth = bound, depth
    entry.age = age % AGES
