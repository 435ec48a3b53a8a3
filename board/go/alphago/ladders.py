"""Reading ladders for many chains at once.

The attacker tries both ataris, and the defender only extends. A chain has escaped when it has three
liberties, or can capture a stone beside it. As the defender has no choice, the chain is caught if
any line catches it, so lines can be followed side by side with no backtracking.
"""

from functools import reduce
from operator import or_

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Bool, Int

from board.fusion import materialise
from board.game import select
from board.go import rules
from board.go.rules import EMPTY, GoPosition

CHAINS = 16  # read at once
LINES = 2 * CHAINS  # followed at once. A ladder rarely forks, and further lines are dropped.
CAUGHT, RUNNING, ESCAPED = 1, 2, 3  # as its liberties after it has extended


def lanes_of(position: GoPosition, lanes: Int[Array, " chosen"]) -> GoPosition:
    return materialise(jax.tree.map(lambda leaf: leaf[..., lanes], position))


def at(board: Array, point: Int[Array, " batch"]) -> Array:
    return board.reshape(-1, len(point))[point, jnp.arange(len(point))]


def caught(
    position: GoPosition, stones: Int[Array, "targets batch"], asked: Bool[Array, "targets batch"]
) -> Bool[Array, "targets batch"]:
    """Say whether the chain of each stone that is `asked` about dies in a ladder.

    It is either in atari with its owner to move, or has two liberties with the attacker to move.
    """
    count, batch = asked.size, asked.shape[1]
    (questions,) = jnp.nonzero(asked.ravel(), size=count + CHAINS, fill_value=count)

    def read_some(turn: Array, answers: Array) -> Array:
        some = lax.dynamic_slice(questions, (turn * CHAINS,), (CHAINS,))
        found = _read(lanes_of(position, some % batch), stones.ravel()[some], some < count)
        return answers.at[some].set(found, mode="drop")

    turns = (asked.sum() + CHAINS - 1) // CHAINS
    return lax.fori_loop(0, turns, read_some, jnp.zeros(count, bool)).reshape(asked.shape)


def _read(position: GoPosition, stones: Array, is_real: Array) -> Bool[Array, " chains"]:
    fled, fate = _flee(position, stones)
    must_flee = at(position.liberties, stones) == 1
    position, fate = select(must_flee, fled, position), jnp.where(must_flee, fate, RUNNING)
    owners, both = jnp.arange(LINES) % CHAINS, jnp.arange(2 * LINES) % LINES
    running = (is_real & (fate == RUNNING))[owners] & (jnp.arange(LINES) < CHAINS)

    def chase(
        carry: tuple[GoPosition, Array, Array, Array],
    ) -> tuple[GoPosition, Array, Array, Array]:
        lines, owners, running, dead = carry
        liberties = _liberties(lines, stones[owners])[1]
        last = len(liberties) - 1 - liberties[::-1].argmax(axis=0)
        ataris = jnp.concatenate([liberties.argmax(axis=0), last])
        lines, owners, running = lanes_of(lines, both), owners[both], running[both]
        running &= at(rules.playable(lines), ataris)
        lines, fate = _flee(_move(lines, ataris, running), stones[owners])
        dead = dead.at[owners].max(running & (fate == CAUGHT))
        running &= (fate == RUNNING) & ~dead[owners]
        kept = jnp.argsort(~running)[:LINES]
        return lanes_of(lines, kept), owners[kept], running[kept], dead

    start = lanes_of(position, owners), owners, running, is_real & (fate == CAUGHT)
    return lax.while_loop(lambda carry: carry[2].any(), chase, start)[-1]


def _flee(position: GoPosition, stones: Array) -> tuple[GoPosition, Int[Array, " batch"]]:
    beside, liberties = _liberties(position, stones)
    can_capture = (beside & rules.enemies_in_atari(position)).any(axis=(0, 1))
    can_extend = at(rules.playable(position), liberty := liberties.argmax(axis=0))
    position = _move(position, liberty, can_extend)
    fate = jnp.where(can_extend, at(position.liberties, stones).clip(CAUGHT, ESCAPED), CAUGHT)
    return position, jnp.where(can_capture, ESCAPED, fate)


def _liberties(position: GoPosition, stones: Array) -> tuple[Array, Bool[Array, "points batch"]]:
    """Mark the points beside each stone's chain, and those of them that are empty."""
    chain = position.chains == at(position.chains, stones)
    beside = reduce(or_, rules.neighbours(chain, False))
    return beside, (beside & (position.chains == EMPTY)).reshape(-1, len(stones))


def _move(position: GoPosition, action: Array, is_legal: Array) -> GoPosition:
    passing = len(position.chains) ** 2
    return materialise(rules.step(position, jnp.where(is_legal, action, passing).astype(jnp.int32)))
