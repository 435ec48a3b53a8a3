"""Connect Four, as a game from outside Kosumi. docs/games.md explains it.

An action is the cell where a disc lands: `row * width + column`, with row 0 at the bottom.
"""

from collections.abc import Sequence
from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array

from kosumi import Game, Result, Shape, State, Symmetries

IN_A_ROW = 4
DIRECTIONS = ((0, 1), (1, 0), (1, 1), (1, -1))


class Position(NamedTuple):
    """The batch is the last axis of each array."""

    discs: Array  # height, width, batch: 1 for the first player's, -1 for the second's
    to_play: Array
    winner: Array  # 1, -1, or 0 so far


class Packed(NamedTuple):
    """Here the batch is first."""

    discs: Array  # 1 for those of the player to move


class ConnectFour(Game):
    rows_go_up = True

    def __init__(self, height: int = 6, width: int = 7) -> None:
        self.rules = f"connect-four-{height}x{width}"
        self.shape = Shape(height, width, planes=3, actions_per_point=1, extra_actions=0)
        self.longest_game = height * width
        cells = np.arange(height * width).reshape(height, width)
        mirrored = np.stack([cells.ravel(), cells[:, ::-1].ravel()])
        self.symmetries = Symmetries(points=mirrored, actions=mirrored)
        self._cells = cells[..., None]

    def new_setup(self, rng: np.random.Generator | None = None) -> str:
        return ""  # every game begins alike

    def check_setup(self, setup: str) -> None:
        if setup:
            raise ValueError("Connect Four has no setup")

    def start(self, setups: Sequence[str]) -> State:
        discs = jnp.zeros((self.shape.height, self.shape.width, len(setups)), jnp.int8)
        to_play, winner = jnp.zeros((2, len(setups)), jnp.int32)
        return State(Position(discs, to_play, winner), history=None)

    def step(self, position: Position, action: Array) -> Position:
        mover = 1 - 2 * position.to_play
        discs = jnp.where(self._cells == action, mover.astype(jnp.int8), position.discs)
        winner = jnp.where(_has_a_row(discs == mover), mover, 0)
        return Position(discs, 1 - position.to_play, winner)

    def worth_searching(self, position: Position) -> Array:
        landings = _landings(position.discs).reshape(self.shape.points, -1).T
        return landings | ~landings.any(axis=1, keepdims=True)  # a full board needs a move too

    def play(self, state: State, action: Array) -> State:
        return State(self.step(state.position, action), history=None)

    def legal(self, state: State) -> Array:
        return self.worth_searching(state.position)

    def to_play(self, position: Position) -> Array:
        return position.to_play

    def is_over(self, position: Position) -> Array:
        return (position.winner != 0) | (position.discs != 0).all(axis=(0, 1))

    def result(self, position: Position) -> Result:
        outcome = position.winner.astype(jnp.float32)
        ownership = jnp.zeros((len(outcome), self.shape.points), jnp.int8)
        return Result(outcome, score=jnp.zeros_like(outcome), ownership=ownership)

    def pack(self, position: Position) -> Packed:
        own = position.discs * (1 - 2 * position.to_play).astype(jnp.int8)
        return Packed(jnp.moveaxis(own, -1, 0))

    def planes(self, packed: Packed) -> Array:
        landings = jnp.moveaxis(_landings(jnp.moveaxis(packed.discs, 0, -1)), -1, 0)
        return jnp.stack([packed.discs > 0, packed.discs < 0, landings], -1).astype(jnp.float32)


def _landings(discs: Array) -> Array:
    """Find the empty cells that have the floor or a disc below them."""
    supported = jnp.pad(discs[:-1] != 0, [(1, 0), (0, 0), (0, 0)], constant_values=True)
    return supported & (discs == 0)


def _has_a_row(own: Array) -> Array:
    (height, width, _), reach = own.shape, IN_A_ROW - 1
    padded = jnp.pad(own, [(0, reach), (reach, reach), (0, 0)])
    lines = [
        [padded[n * up :, reach + n * right :][:height, :width] for n in range(IN_A_ROW)]
        for up, right in DIRECTIONS
    ]
    return jnp.array(lines).all(axis=1).any(axis=(0, 1, 2))
