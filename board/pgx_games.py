"""pgx's board games for two players, behind the `Game` interface. This needs the pgx extra."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import pgx
from jaxtyping import Array

from board.errors import GameError
from board.game import Game, Result, Shape, State, Symmetries, sign_of, square_symmetries

Table = Callable[[np.ndarray, np.ndarray, int], np.ndarray]
"""From each point's row and column, and the actions that it has: pgx's numbers for those."""


def _by_point(row: np.ndarray, column: np.ndarray, kinds: int) -> np.ndarray:
    return row * (column.max() + 1) + column


def _by_column(row: np.ndarray, column: np.ndarray, kinds: int) -> np.ndarray:
    return np.where(row == 0, column, -1)  # a disc is dropped in at the top


def _as_chess(row: np.ndarray, column: np.ndarray, kinds: int) -> np.ndarray:
    return (column * (row.max() + 1) + row.max() - row) * kinds + np.arange(kinds)


def _as_shogi(row: np.ndarray, column: np.ndarray, kinds: int) -> np.ndarray:
    return (column.max() - column) * (row.max() + 1) + row + row.size * np.arange(kinds)


class About(NamedTuple):
    """What pgx does not say of a game."""

    longest: int
    symmetries: Sequence[int] = (0,)  # of `square_symmetries`, that leave the first position alone
    table: Table = _by_point
    most_moves: int | None = None  # if pieces move. If not, its first two planes are the stones.
    extra: str = "pass"


GAMES = {
    "othello": About(130, (0, 2, 4, 6)),
    "hex": About(122, (0, 2), extra="swap"),
    "tic_tac_toe": About(9, range(8)),
    "connect_four": About(42, table=_by_column),
    "go_9x9": About(162, range(8)),
    "go_19x19": About(722, range(8)),
    "gardner_chess": About(256, table=_as_chess, most_moves=96),
    "chess": About(512, table=_as_chess, most_moves=256),
    "animal_shogi": About(256, table=_as_shogi, most_moves=64),
    "shogi": About(512, table=_as_shogi, most_moves=600),
}


class PgxPosition(NamedTuple):
    """pgx's state with the batch last, and what it forgets."""

    state: Any
    moves: Array
    outcome: Array  # player 0's. pgx gives a reward only for the one step.


class PgxGame(Game):
    """One of pgx's games. A network also sees the legal points, and the board's extent."""

    def __init__(self, name: str) -> None:
        if name not in GAMES:
            raise GameError(f"There is no game pgx:{name}. Choose from {', '.join(GAMES)}.")
        self._env, self._about = pgx.make(name), GAMES[name]
        with jax.ensure_compile_time_eval():
            self._first = jax.tree.map(np.asarray, self._env.init(jax.random.key(0)))
        (height, width, planes), actions = (
            self._first.observation.shape,
            len(self._first.legal_action_mask),
        )
        kinds, extras = divmod(max(actions, height * width), height * width)
        self.rules = f"pgx-{name}-{self._env.version}"
        self.shape = Shape(height, width, planes + 2, kinds, extras)
        self.longest_game, self.most_moves = self._about.longest, self._about.most_moves
        rows, columns = np.indices((height, width)).reshape(2, -1, 1)
        table = self._about.table(rows, columns, kinds).ravel()
        self._theirs = np.append(table, np.arange(actions - extras, actions))  # -1: never legal
        points = np.arange(height * width)[None]
        if len(self._about.symmetries) > 1:
            points = square_symmetries(width)[list(self._about.symmetries)]
        unmoved = np.arange(points.shape[1], self.shape.actions)
        self.symmetries = Symmetries(
            points, np.hstack([points, np.tile(unmoved, (len(points), 1))])
        )

    def move_name(self, action: int) -> str:
        is_extra = action >= self.shape.actions - self.shape.extra_actions
        return self._about.extra if is_extra else super().move_name(action)

    def new_setup(self, rng: np.random.Generator | None = None) -> str:
        return ""

    def check_setup(self, setup: str) -> None:
        if setup:
            raise ValueError("pgx's games have no setup")

    def start(self, setups: Sequence[str]) -> State:
        one = PgxPosition(self._first, *map(jnp.asarray, (np.int32(0), np.float32(0))))
        return State(
            jax.tree.map(lambda x: jnp.repeat(jnp.asarray(x)[..., None], len(setups), -1), one),
            None,
        )

    def step(self, position: PgxPosition, action: Array) -> PgxPosition:
        state = jax.vmap(self._env.step, (-1, 0), -1)(
            position.state, jnp.asarray(self._theirs)[action]
        )
        state = jax.tree.map(lambda new, old: new.astype(old.dtype), state, position.state)
        reward = state.rewards[self._first.current_player]
        return PgxPosition(
            state, position.moves + 1, position.outcome + reward * ~self.is_over(position)
        )

    def worth_searching(self, position: PgxPosition) -> Array:
        legal = position.state.legal_action_mask[self._theirs].T & (self._theirs >= 0)
        return jnp.where(self.is_over(position)[:, None], np.arange(legal.shape[1]) == 0, legal)

    def play(self, state: State, action: Array) -> State:
        return State(self.step(state.position, action), None)

    def legal(self, state: State) -> Array:
        return self.worth_searching(state.position)

    def to_play(self, position: PgxPosition) -> Array:
        return position.moves % 2

    def is_over(self, position: PgxPosition) -> Array:
        return position.state.terminated | (position.moves >= self.longest_game)

    def result(self, position: PgxPosition) -> Result:
        """Each point is owned by the stone that ends there, and the score is their balance."""
        owners = (
            self.cells(position).reshape(-1, self.shape.points) * self.is_over(position)[:, None]
        )
        return Result(position.outcome, owners.sum(axis=1, dtype=jnp.float32), owners)

    def cells(self, position: PgxPosition) -> Array:
        seen = position.state.observation[:, :, :2].astype(jnp.int8)
        if self.most_moves:  # pieces move in this game, so those planes are not stones
            seen = jnp.zeros_like(seen)
        own = (seen[:, :, 0] - seen[:, :, 1]) * sign_of(self.to_play(position)).astype(jnp.int8)
        return jnp.moveaxis(own, -1, 0)

    def pack(self, position: PgxPosition) -> dict[str, Array]:
        seen, (height, width, _, kinds, _) = position.state.observation, self.shape
        points = self.worth_searching(position)[:, : height * width * kinds]
        return {
            "seen": jnp.moveaxis(seen if seen.dtype == bool else seen.astype(jnp.float16), -1, 0),
            "legal": points.reshape(-1, height, width, kinds).any(axis=3, keepdims=True),
        }

    def planes(self, packed: dict[str, Array]) -> Array:
        parts = packed["seen"], packed["legal"], jnp.ones_like(packed["legal"])
        return jnp.concatenate(parts, axis=3, dtype=jnp.float32)
