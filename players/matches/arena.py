"""Where two players of any kind meet for one game. Each game has its own arena, and players.

The evaluator's yardsticks and `kosumi match` know only this. Matches between a run's own networks
are far quicker in `pairs`, which plays many at once.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic, Protocol, TypeVar

from infra.errors import UserError

if TYPE_CHECKING:
    from players.model import Model

Start = TypeVar("Start")


@dataclass(frozen=True)
class Effort:
    simulations: int  # for each move of a network
    timeout: float  # seconds, for each reply of an outside engine
    move_seconds: float = 0.1  # for an engine that thinks for as long as it is told to


class Contestant(Protocol):
    name: str

    def close(self) -> None: ...


class Champion(Contestant, Protocol):
    """A network as the evaluator's matches play it, so that its other games share their Elo."""

    weights: dict[str, Any]


class Ended(Protocol):
    """A finished game."""

    @property
    def first_points(self) -> float: ...

    @property
    def result(self) -> str: ...

    @property
    def forfeit(self) -> str | None:
        """Who failed, and how."""

    @property
    def moves(self) -> Sequence[Hashable]: ...

    def written(self, players: tuple[str, str]) -> bytes: ...


class Arena(ABC, Generic[Start]):
    sides: tuple[str, str]
    suffix: str  # of a game's file

    @abstractmethod
    def opening(self, moves: int, seed: object) -> tuple[Start, Hashable]:
        """Play random moves. Return the position, and something that tells it from others."""

    @abstractmethod
    def player(self, name: str, effort: Effort, seed: int) -> Contestant:
        """Raises UserError if this PLAYER cannot play here."""

    @abstractmethod
    def champion(self, engine: "Model") -> Champion: ...

    @abstractmethod
    def play(
        self, players: Sequence[Any], start: Start, between_moves: Callable[[], None] = lambda: None
    ) -> Ended:
        """`players` are this arena's, with player 0 first."""


def cannot_play(name: str, game: str) -> UserError:
    return UserError(f"{name} does not play {game}. Choose another player.")
