"""Moves, captures and scoring for a batch of Go positions.

A board is an `int16[size, size, batch]` array, row 0 at the top. Each stone carries the id of its
chain and that chain's exact number of liberties. With the batch last, the neighbours of all points
are four static slices of one padded array, and a move relabels stones by comparing ids: nothing is
scattered. Action `row * size + column` places a stone, and action `size * size` passes.

Only simple ko is known here. `superko` adds the rest, which takes the game's history.
"""

from functools import reduce
from itertools import product
from operator import or_
from typing import NamedTuple

import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Bool, Float, Int, Shaped, UInt8

from board.fusion import materialise
from board.game import Result, sign_of

EMPTY = 0
OFF_BOARD = 1 << 14  # larger than any chain's id
NOWHERE = -1
RECENT_MOVES = 3
FOURTH_LINES = (0, 3), (1, 3), (2, 3), (3, 0), (3, 1), (3, 2)  # the ways out of a corner


class GoPosition(NamedTuple):
    """A batch of positions, with all that the next move needs but for superko."""

    # A chain's id is 1 + the action of one of its stones: positive for Black, negative for White.
    chains: Int[Array, "size size batch"]
    liberties: Int[Array, "size size batch"]  # of the stone's chain; 0 on empty points
    # For Black and for White, bit k is set if it had a stone here k moves ago.
    # None unless the planes need it.
    past_stones: UInt8[Array, "2 size size batch"] | None
    recent_moves: Int[Array, "recent batch"]  # newest first; NOWHERE before the first move
    to_play: Int[Array, " batch"]
    ko: Int[Array, " batch"]  # the action that would retake a ko at once, or NOWHERE
    passes: Int[Array, " batch"]  # in a row
    moves: Int[Array, " batch"]
    move_limit: Int[Array, " batch"]
    komi: Float[Array, " batch"]


def point_actions(size: int) -> Int[Array, "size size 1"]:
    return jnp.arange(size * size, dtype=jnp.int16).reshape(size, size, 1)


def neighbours(board: Shaped[Array, "size size batch"], edge: int) -> list[Array]:
    """Return the board as seen from below, above, the right and the left of each point."""
    padded = jnp.pad(board, ((1, 1), (1, 1), (0, 0)), constant_values=edge)
    # Without the barrier XLA recomputes `board`, and tests for the edge, in each of the slices.
    padded = materialise(padded)
    return [padded[:-2, 1:-1], padded[2:, 1:-1], padded[1:-1, :-2], padded[1:-1, 2:]]


def total(board: Int[Array, "rows columns batch"]) -> Int[Array, " batch"]:
    """Sum each board. On a CPU, XLA vectorises additions of rows, but not its own reductions."""
    return materialise(reduce(jnp.add, jnp.unstack(board))).sum(axis=0, dtype=board.dtype)


def largest(board: Int[Array, "rows columns batch"]) -> Int[Array, " batch"]:
    return materialise(reduce(jnp.maximum, jnp.unstack(board))).max(axis=0)


def own_sign(position: GoPosition) -> Int[Array, " batch"]:
    """Return the sign of the ids of the chains that belong to the player to move."""
    return sign_of(position.to_play).astype(jnp.int16)


def adjacent_chains(position: GoPosition, action: Int[Array, " batch"]) -> Int[Array, "4 batch"]:
    """Return the ids around each lane's move: OFF_BOARD past the edge, and all round a pass."""
    size, _, batch = position.chains.shape
    row = action // size + jnp.array([-1, 1, 0, 0])[:, None]
    column = action % size + jnp.array([0, 0, -1, 1])[:, None]
    inside = (row >= 0) & (row < size) & (column >= 0) & (column < size) & (action < size * size)
    ids = position.chains.at[row, column, jnp.arange(batch)].get(mode="clip")
    return materialise(jnp.where(inside, ids, OFF_BOARD))


def touched_by(
    position: GoPosition, around: Int[Array, "4 batch"]
) -> Bool[Array, "size size batch"]:
    """Mark the stones of the chains that `adjacent_chains` found."""
    return reduce(or_, [position.chains == chain for chain in around]) & (position.chains != EMPTY)


def enemies_in_atari(position: GoPosition) -> Bool[Array, "size size batch"]:
    return (position.chains * own_sign(position) < 0) & (position.liberties == 1)


def step(position: GoPosition, action: Int[Array, " batch"]) -> GoPosition:
    """Play a legal move in each lane."""
    size, action = position.chains.shape[0], action.astype(jnp.int32)
    sign = own_sign(position)
    around = adjacent_chains(position, action)
    touched = touched_by(position, around)
    captured = touched & enemies_in_atari(position)
    placed = point_actions(size) == action.astype(jnp.int16)
    joined = placed | (touched & (position.chains * sign > 0))

    chains = jnp.where(captured, EMPTY, position.chains)
    chains = jnp.where(joined, sign * (action.astype(jnp.int16) + 1), chains)
    # An enemy chain that the move touches loses exactly one liberty. Ours need counting again.
    freed = reduce(or_, neighbours(captured, False)) & (chains * sign > 0)
    liberties = _recount(chains, position.liberties - touched, joined | freed, sign)

    hemmed_in = ((around * sign < 0) | (around == OFF_BOARD)).all(axis=0)
    # One sum gives both the number of captures and, if there is just one, its point.
    tally = total(jnp.where(captured, jnp.int32(OFF_BOARD) + point_actions(size), 0))
    is_ko = hemmed_in & (tally // OFF_BOARD == 1)

    past_stones = position.past_stones
    if past_stones is not None:
        past_stones = (past_stones << 1) | jnp.stack([chains > 0, chains < 0])
    return position._replace(
        chains=chains,
        liberties=liberties,
        past_stones=past_stones,
        recent_moves=jnp.concatenate([action[None], position.recent_moves[:-1]]),
        to_play=1 - position.to_play,
        ko=jnp.where(is_ko, tally - OFF_BOARD, NOWHERE),
        passes=jnp.where(action == size * size, position.passes + 1, 0),
        moves=position.moves + 1,
    )


def _recount(chains: Array, liberties: Array, stale: Array, sign: Array) -> Array:
    """Count the liberties of each chain that has a stale stone, largest id first."""
    stale_ids = jnp.where(stale, chains * sign, 0)
    nearby = neighbours(chains, OFF_BOARD)

    def count_one(carry: tuple[Array, Array]) -> tuple[Array, Array]:
        liberties, current = carry
        chain = current * sign  # EMPTY in lanes that have nothing left to count
        breathes = reduce(or_, [ids == chain for ids in nearby]) & (chains == EMPTY)
        count = total(breathes.astype(jnp.int16))
        liberties = jnp.where((chains == chain) & (current > 0), count, liberties)
        return liberties, largest(jnp.where(stale_ids < current, stale_ids, 0))

    first = largest(stale_ids)
    return lax.while_loop(lambda carry: carry[1].any(), count_one, (liberties, first))[0]


def playable(position: GoPosition) -> Bool[Array, "size size batch"]:
    """Mark the empty points where a move is neither suicide nor an immediate ko capture."""
    empty = position.chains == EMPTY
    safe_friend = (position.chains * own_sign(position) > 0) & (position.liberties > 1)
    gives_liberty = empty | safe_friend | enemies_in_atari(position)
    is_ko = point_actions(empty.shape[0]) == position.ko.astype(jnp.int16)
    return empty & ~is_ko & reduce(or_, neighbours(gives_liberty, False))


def own_eyes(position: GoPosition) -> Bool[Array, "size size batch"]:
    """Mark the points whose neighbours all belong to one chain of the player to move."""
    nearby = neighbours(position.chains * own_sign(position), OFF_BOARD)
    lowest = reduce(jnp.minimum, nearby)
    intruded = reduce(or_, [(ids != lowest) & (ids != OFF_BOARD) for ids in nearby])
    return (lowest > 0) & ~intruded


def small_corner_eyes(position: GoPosition) -> Bool[Array, "size size batch"]:
    """Mark each corner beside a chain that keeps within the three lines nearest to that corner.

    Such a chain cannot have two eyes, and filling the corner may be the sacrifice that kills.
    """
    size, corners = position.chains.shape[0], []
    points = point_actions(size)
    for down, right in product((1, -1), repeat=2):
        chains = position.chains[::down, ::right]
        fourth_lines = [chains[each] for each in FOURTH_LINES if max(each) < size]
        is_large = reduce(or_, [ids == chains[0, 1] for ids in fourth_lines], False)
        corners.append((points == points[::down, ::right][0, 0]) & jnp.logical_not(is_large))
    return reduce(or_, corners)


def is_over(position: GoPosition) -> Bool[Array, " batch"]:
    return (position.passes >= 2) | (position.moves >= position.move_limit)


def result(position: GoPosition) -> Result:
    """Score ended games by area: stones, and the empty points that reach only one colour."""
    over = is_over(position)
    ownership = area(position, over)
    score = jnp.where(over, total(ownership.astype(jnp.int16)) - position.komi, 0.0)
    return Result(jnp.sign(score), score, ownership.reshape(-1, over.shape[0]).T)


def area(position: GoPosition, lanes: Bool[Array, " batch"]) -> Int[Array, "size size batch"]:
    """Mark Black's stones and territory with 1 and White's with -1, in these lanes only."""
    black, white = 1, 2
    empty = position.chains == EMPTY
    colours = jnp.where(position.chains > 0, black, white)
    # The other lanes start with nothing to spread, so they cost no extra turns of the loop.
    reach = jnp.where(lanes & ~empty, colours, 0).astype(jnp.uint8)

    def spread(carry: tuple[Array, Array]) -> tuple[Array, Array]:
        reach, _ = carry
        wider = jnp.where(empty, reduce(or_, neighbours(reach, 0), reach), reach)
        return wider, largest(wider - reach).any()

    reach, _ = lax.while_loop(lambda carry: carry[1], spread, (reach, lanes.any()))
    return (reach == black).astype(jnp.int8) - (reach == white)
