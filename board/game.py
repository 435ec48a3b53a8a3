"""What the search, the three roles and the players need to know about a game.

A *position* is the little that a search node needs. A *state* is a position plus the history of
its game, which rules such as superko consult; there is one a game, not one a node. Both are
pytrees that hold a whole batch of games, one in each *lane*, and **the batch is the last axis of
every array in them**, so that a rule is a few long vector operations. Masks, planes and results,
which go to networks and to the search, have the batch first.

There are two players, and `to_play` says whose turn it is, so one may move twice in a row. Player 0
is Black in Go, White in chess. An *action* is a move as an integer.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from string import ascii_lowercase
from typing import Any, NamedTuple, TypeAlias, TypeVar

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Int

Position: TypeAlias = Any
Packed: TypeAlias = Any
Batch = TypeVar("Batch")

LONGEST_SETUP = 4096  # characters


class State(NamedTuple):
    """A batch of games: their positions, and what the rules need of their pasts."""

    position: Position
    history: Any


class Shape(NamedTuple):
    """A network's view of a game. Actions run point by point, then come the extra ones."""

    height: int
    width: int
    planes: int
    actions_per_point: int
    extra_actions: int  # those that belong to no point, such as a pass

    @property
    def points(self) -> int:
        return self.height * self.width

    @property
    def actions(self) -> int:
        return self.points * self.actions_per_point + self.extra_actions

    @property
    def pass_action(self) -> int | None:
        """A game's only extra action is taken for a pass."""
        return self.actions - 1 if self.extra_actions == 1 else None


class Result(NamedTuple):
    """How games ended, from player 0's view. All zero in lanes that have not ended."""

    outcome: Float[Array, " batch"]  # 1 for a win, 0 for a draw, -1 for a loss
    score: Float[Array, " batch"]  # the lead in points, where the game has points
    ownership: Int[Array, "batch points"]  # 1 or -1, and 0 where neither player owns the point


class Symmetries(NamedTuple):
    """Permutations to gather with: `x[points[s]]` is `x` under symmetry `s`. Row 0 is identity."""

    points: Int[np.ndarray, "symmetries points"]
    actions: Int[np.ndarray, "symmetries actions"]


class Game(ABC):
    """The rules of a game. The methods from `restart` to `cells` are pure, and are jitted."""

    rules: str
    """Names the rules, such as "go-9x9". Records with equal rules can be replayed by this game."""
    shape: Shape
    symmetries: Symmetries
    longest_game: int
    """A game that has not ended after this many moves is a draw."""
    most_moves: int | None = None
    """If most actions are illegal: a bound on `worth_searching`, which then marks all legal moves.

    The search keeps that many numbers for a position, in place of one for each action.
    """

    rows_go_up = False
    """Whether a plain board is drawn with row 0 at the bottom."""

    @abstractmethod
    def new_setup(self, rng: np.random.Generator | None = None) -> str:
        """Describe how a game begins, in text that only this class reads. `rng` varies it."""

    def fork(self, setup: str, actions: Sequence[int], rng: np.random.Generator) -> str | None:
        """Given a game that was played to its end, perhaps describe another that begins in it."""
        return None

    @abstractmethod
    def check_setup(self, setup: str) -> None:
        """Raise ValueError, with the reason, if no game can begin so."""

    def suits_an_opening(self) -> Bool[np.ndarray, " actions"]:
        """Mark the actions among which a match's random opening chooses, while any is legal."""
        return np.arange(self.shape.actions) < self.shape.actions - self.shape.extra_actions

    @abstractmethod
    def start(self, setups: Sequence[str]) -> State:
        """Begin one game for each setup."""

    def restart(self, lanes: Bool[Array, " batch"], fresh: State, state: State) -> State:
        """Replace the marked lanes with those of `fresh`, which came from `start`."""
        return select(lanes, fresh, state)

    @abstractmethod
    def play(self, state: State, action: Int[Array, " batch"]) -> State:
        """Make a legal move in each lane."""

    @abstractmethod
    def legal(self, state: State) -> Bool[Array, "batch actions"]:
        """Mark exactly the moves that the rules allow. Every lane has one, even after its end."""

    @abstractmethod
    def step(self, position: Position, action: Int[Array, " batch"]) -> Position:
        """Make a move inside the search tree, where there is no history to keep."""

    @abstractmethod
    def worth_searching(self, position: Position) -> Bool[Array, "batch actions"]:
        """Mark at least one move that is legal as far as one can tell without the history."""

    def worth_playing(self, position: Position) -> Bool[Array, "batch actions"]:
        """Mark those of `worth_searching` that self-play may make. This is asked once a move."""
        return self.worth_searching(position)

    @abstractmethod
    def to_play(self, position: Position) -> Int[Array, " batch"]:
        """Return 0 or 1."""

    @abstractmethod
    def is_over(self, position: Position) -> Bool[Array, " batch"]: ...

    @abstractmethod
    def result(self, position: Position) -> Result: ...

    @abstractmethod
    def pack(self, position: Position) -> Packed:
        """Keep what `planes` needs, in compact arrays with the batch first: a tuple or a dict."""

    @abstractmethod
    def planes(self, packed: Packed) -> Float[Array, "batch height width planes"]:
        """Build a network's input, from the view of the player to move."""

    def cells(self, position: Position) -> Int[Array, "batch height width"]:
        """Draw a plain board: 1 for player 0's pieces, and -1 for the other's.

        By default the first two planes are taken for the mover's and the opponent's.
        """
        planes = self.planes(self.pack(position))
        balance = (planes[..., 0] > 0).astype(jnp.int8) - (planes[..., 1:2] > 0).any(axis=-1)
        return balance * sign_of(self.to_play(position))[:, None, None]

    def cell_texts(self, position: Position) -> Sequence[object] | None:
        """Give a number or a short text for each point, to be drawn in place of `cells`.

        This is plain Python: `position` is that of one game, in NumPy arrays with no batch axis.
        """
        return None

    def move_name(self, action: int) -> str:
        """By default a point is as in "c4", with row 0 as 1, and its second action as "c4/2"."""
        point, kind = divmod(action, self.shape.actions_per_point)
        if (extra := action - self.shape.points * self.shape.actions_per_point) >= 0:
            return f"extra/{extra + 1}" if self.shape.extra_actions > 1 else "pass"
        row, column = divmod(point, self.shape.width)
        name = f"{column_name(column)}{row + 1}"
        return f"{name}/{kind + 1}" if self.shape.actions_per_point > 1 else name


def column_name(column: int) -> str:
    return ascii_lowercase[column % 26] * (1 + column // 26)


def select(lanes: Bool[Array, " batch"], chosen: Batch, others: Batch) -> Batch:
    """Take a state or position from `chosen` in the marked lanes, and from `others` elsewhere."""
    return jax.tree.map(lambda new, old: jnp.where(lanes, new, old), chosen, others)


def square_symmetries(size: int) -> Int[np.ndarray, "8 points"]:
    grid = np.arange(size * size).reshape(size, size)
    turned = [np.rot90(side, turns) for side in (grid, grid.T) for turns in range(4)]
    return np.stack(turned).reshape(len(turned), -1)


def sign_of(player: Int[Array, " batch"]) -> Int[Array, " batch"]:
    """Return the factor that turns player 0's view into this player's."""
    return 1 - 2 * player
