"""What earlier searches found, by Zobrist key, in a table of a set size.

The upper half of a key picks a bucket of entries that share a cache line, and the lower half is
stored. A new entry replaces its own position's, or else the one from the oldest and shallowest
search. A stored move is only ever compared with legal ones, so two positions that are confused can
cost accuracy, but not legality.
"""

from typing import NamedTuple

import numpy as np

from board.chess.bitboards.bits import shift_down
from board.chess.bitboards.compiler import compiled
from board.chess.bitboards.position import NO_MOVE
from board.chess.bitboards.structs import Array, Struct, field
from search.alphabeta.state import DECISIVE, NOT_EVALUATED

UNKNOWN, AT_LEAST, AT_MOST, EXACT = range(4)  # what a score says; the last is both of the others
BUCKET = 4
AGES = 256
DEPTH_PER_AGE = 4
SAME_POSITION_SLACK = 3  # a bound replaces what was searched up to this much deeper
HALF_KEY_BITS = 32
SAMPLED = 1_000


class Finding(NamedTuple):
    """What the table knows of a position."""

    move: int
    score: int
    bound: int
    depth: int
    evaluation: int


class Slot(Struct):
    """A slot of the transposition table."""

    key: int = field(np.uint32)
    move: int = field(np.int16)
    score: int = field(np.int16)
    evaluation: int = field(np.int16)
    depth: int = field(np.int8)
    bound: int = field(np.int8)
    age: int = field(np.uint8)


def empty_table(megabytes: int) -> Array:
    size, line = megabytes << 20, BUCKET * Slot.layout().itemsize
    memory = np.zeros(size + line, np.uint8)
    start = -memory.ctypes.data % line
    return memory[start : start + size].view(Slot.layout())


def permille_used(table: Array, age: int) -> int:
    sample = table[:SAMPLED]
    return int(np.sum((sample["bound"] != UNKNOWN) & (sample["age"] == age % AGES)))


@compiled
def _place(table: Array, key: int) -> tuple[int, int]:
    """Return the bucket's first index, and the half of the key that is stored."""
    bucket = shift_down(key, HALF_KEY_BITS) * (len(table) // BUCKET) >> HALF_KEY_BITS
    return bucket * BUCKET, key % (1 << HALF_KEY_BITS)


@compiled
def _lengthened(score: int, plies: int) -> int:
    """A mate is stored by its distance from the position, since the root will change."""
    if abs(score) < DECISIVE:
        return score
    return score - plies if score > 0 else score + plies


@compiled
def settles(known: Finding, alpha: int, beta: int) -> bool:
    if known.bound == AT_LEAST:
        return known.score >= beta
    return known.score <= alpha if known.bound == AT_MOST else known.bound == EXACT


@compiled
def recall(table: Array, key: int, ply: int) -> Finding:
    first, stored = _place(table, key)
    move, score, bound, depth, evaluation = NO_MOVE, 0, UNKNOWN, 0, NOT_EVALUATED
    for index in range(first, first + BUCKET):
        entry = table[index]
        if entry.key == stored and entry.bound != UNKNOWN:
            move, score, bound = entry.move, _lengthened(entry.score, ply), entry.bound
            depth, evaluation = entry.depth, entry.evaluation
            break
    return Finding(move, score, bound, depth, evaluation)


@compiled
def remember(table: Array, key: int, ply: int, age: int, new: Finding) -> None:
    first, stored = _place(table, key)
    chosen, least_worth = first, AGES
    for index in range(first, first + BUCKET):
        if table[index].key == stored:
            chosen = index
            break
        worth = table[index].depth - (age - table[index].age) % AGES * DEPTH_PER_AGE
        if worth < least_worth:
            chosen, least_worth = index, worth
    entry = table[chosen]
    if new.move != NO_MOVE or entry.key != stored:
        entry.move = new.move
    if entry.key != stored or new.bound == EXACT or new.depth + SAME_POSITION_SLACK >= entry.depth:
        entry.score, entry.bound, entry.depth = _lengthened(new.score, -ply), new.bound, new.depth
    entry.key, entry.evaluation, entry.age = stored, new.evaluation, age % AGES
