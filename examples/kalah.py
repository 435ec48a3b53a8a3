"""Kalah, in which a player may move twice in a row and the cells hold numbers.

       a  b  c  d  e  f  g  h
    2  0  4  4  4  4  4  4        the second player's store, and pits
    1     4  4  4  4  4  4  0     the first player's pits, and store

A move takes the seeds from one of the mover's pits and sows them anticlockwise, in every pit and in
the mover's store. If the last seed lands in that store, the player moves again. If it lands in an
empty pit of the mover's, opposite seeds, it captures them. The game ends when one side's pits are
empty, and the other side then keeps the seeds in its own.
"""

from collections.abc import Sequence
from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array

from kosumi import Game, Result, Shape, State, Symmetries

PITS = STORE = 6  # a side's holes are its pits, and then its store
SOWN = 2 * PITS + 1  # all holes but the opponent's store
WIDTH = PITS + 2
POINTS = np.array([range(1, WIDTH), range(2 * WIDTH - 2, WIDTH - 1, -1)])  # of each side's holes
COUNTS = np.arange(SOWN + 1)  # that have a plane each
SCATTERED_SHARE = 0.9


class Position(NamedTuple):
    """The batch is the last axis of each array."""

    seeds: Array  # player, hole, batch
    to_play: Array


class Kalah(Game):
    shape = Shape(2, WIDTH, planes=len(COUNTS) + 6, actions_per_point=1, extra_actions=0)
    symmetries = Symmetries(np.arange(2 * WIDTH)[None], np.arange(2 * WIDTH)[None])
    longest_game = 200
    rows_go_up = True

    def __init__(self, seeds: int = 4) -> None:
        self.rules, self._seeds = f"kalah-{seeds}", seeds

    def new_setup(self, rng: np.random.Generator | None = None) -> str:
        """List the seeds in each pit.

        The first player wins from the usual beginning, and self-play would soon only repeat that
        win. So most of its games, which come with an `rng`, begin with the seeds scattered.
        """
        pits = np.full(2 * PITS, self._seeds)
        if rng is not None and rng.random() < SCATTERED_SHARE:
            pits = 1 + rng.multinomial(pits.sum() - len(pits), pits / pits.sum())
        return " ".join(map(str, pits))

    def check_setup(self, setup: str) -> None:
        pits = [int(each) for each in setup.split()]
        if len(pits) != 2 * PITS or min(pits) < 1 or sum(pits) != 2 * PITS * self._seeds:
            raise ValueError("a setup shares all the seeds among the pits")

    def start(self, setups: Sequence[str]) -> State:
        pits = np.array([setup.split() for setup in setups], np.int32).T.reshape(2, PITS, -1)
        seeds = jnp.asarray(np.pad(pits, [(0, 0), (0, 1), (0, 0)]))
        return State(Position(seeds, jnp.zeros(len(setups), jnp.int32)), history=None)

    def step(self, position: Position, action: Array) -> Position:
        player = position.to_play
        pit = jnp.where(player == 0, action - POINTS[0, 0], POINTS[1, 0] - action)
        seeds, goes_again = _sow(_mover_first(position.seeds, player), pit)
        swept = jnp.zeros_like(seeds).at[:, STORE].set(seeds.sum(axis=1))
        seeds = jnp.where(_has_an_empty_side(seeds), swept, seeds)
        return Position(_mover_first(seeds, player), jnp.where(goes_again, player, 1 - player))

    def worth_searching(self, position: Position) -> Array:
        is_movers = np.arange(2)[:, None, None] == position.to_play
        is_pit = np.arange(PITS + 1)[:, None] < PITS
        has_seeds = (position.seeds > 0) | self.is_over(position)  # an ended game needs a move too
        return _on_the_board(is_movers & is_pit & has_seeds)

    def play(self, state: State, action: Array) -> State:
        return State(self.step(state.position, action), history=None)

    def legal(self, state: State) -> Array:
        return self.worth_searching(state.position)

    def to_play(self, position: Position) -> Array:
        return position.to_play

    def is_over(self, position: Position) -> Array:
        return _has_an_empty_side(position.seeds)

    def result(self, position: Position) -> Result:
        first, second = position.seeds[:, STORE].astype(jnp.float32)
        score = (first - second) * self.is_over(position)
        return Result(jnp.sign(score), score, jnp.zeros((len(score), 2 * WIDTH), jnp.int8))

    def pack(self, position: Position) -> dict[str, Array]:
        seeds = jnp.moveaxis(position.seeds, -1, 0).astype(jnp.uint8)
        return {"seeds": seeds, "to_play": position.to_play.astype(jnp.uint8)}

    def planes(self, packed: dict[str, Array]) -> Array:
        seeds = jnp.moveaxis(packed["seeds"], 0, -1).astype(jnp.int32)
        holes, is_movers = (
            np.arange(PITS + 1)[:, None],
            np.arange(2)[:, None, None] == packed["to_play"],
        )
        is_pit, signed = holes < PITS, jnp.where(is_movers, seeds, -seeds)
        marks = [
            is_movers & is_pit,
            ~is_movers & is_pit,
            is_pit & (seeds % SOWN == STORE - holes),  # the last seed would land in the store
            is_pit * signed / 8,
            signed[:, STORE].sum(axis=0) / 8,  # the lead in the stores
            signed.sum(axis=(0, 1)) / 8,  # and with the seeds in the pits
            *(is_pit & (seeds == count) for count in COUNTS),
        ]
        planes = [_on_the_board(jnp.broadcast_to(each, seeds.shape)) for each in marks]
        return jnp.stack(planes, axis=-1, dtype=jnp.float32).reshape(-1, *self.shape[:3])

    def cell_texts(self, position: Position) -> list[object]:
        seeds = dict(zip(POINTS.ravel(), position.seeds.ravel(), strict=True))
        return [seeds.get(point, "") for point in range(2 * WIDTH)]


def _sow(seeds: Array, pit: Array) -> tuple[Array, Array]:
    """The mover's side is first. Also say whether the last seed has landed in the store."""
    ring, holes = seeds.reshape(SOWN + 1, -1), np.arange(SOWN + 1)[:, None]
    taken = (ring * (holes == pit)).sum(axis=0)
    sown = taken // SOWN + ((holes - pit - 1) % SOWN < taken % SOWN)
    ring = ring * (holes != pit) + sown * (holes < SOWN)

    last = (pit + taken) % SOWN
    is_last, is_opposite = holes == last, holes == 2 * PITS - last
    captures = (last < PITS) & (is_last & (ring == 1)).any(0) & (is_opposite & (ring > 0)).any(0)
    captured = ring * ((is_last | is_opposite) & captures)
    ring = ring - captured + (holes == STORE) * captured.sum(axis=0)
    return ring.reshape(seeds.shape), last == STORE


def _mover_first(seeds: Array, player: Array) -> Array:
    """Swap the sides where the second player is to move. Doing it again swaps them back."""
    return jnp.where(player == 0, seeds, seeds[::-1])


def _has_an_empty_side(seeds: Array) -> Array:
    return (seeds[:, :PITS] == 0).all(axis=1).any(axis=0)


def _on_the_board(by_hole: Array) -> Array:
    """Turn player, hole, batch into batch, point. The two corners with no hole are zero."""
    first, second = jnp.pad(by_hole, [(0, 0), (1, 0), (0, 0)])
    return jnp.concatenate([first, second[::-1]]).T
