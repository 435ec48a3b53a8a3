"""How a game of Go begins: its komi, move limit, setup stones and first player."""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field, TypeAdapter, ValidationError

from board.go.goban import Goban
from board.go.settings import LARGEST_KOMI

NO_MOVE_LIMIT = 2**30


@dataclass(frozen=True)
class Setup:
    """The first position, the komi and the move limit of a game."""

    komi: Annotated[float, Field(ge=-LARGEST_KOMI, le=LARGEST_KOMI)]
    move_limit: Annotated[int, Field(ge=1, lt=2**31)]
    black: tuple[int, ...] = ()  # stones, as the actions that would place them
    white: tuple[int, ...] = ()
    to_play: Literal[0, 1] = 0

    def text(self) -> str:
        return _ADAPTER.dump_json(self, exclude_defaults=True).decode()

    def goban(self, size: int) -> Goban:
        return Goban.begin(size, self.komi, self.black, self.white, self.to_play)

    @staticmethod
    def of(goban: Goban, move_limit: int) -> "Setup":
        """Begin a game at this position."""
        black, white = (tuple(goban.points_of(player)) for player in (0, 1))
        return Setup(goban.komi, move_limit, black, white, 1 if goban.to_play else 0)

    @staticmethod
    def parse(text: str) -> "Setup":
        try:
            return _ADAPTER.validate_json(text, strict=True, extra="forbid")
        except ValidationError as error:
            fault = error.errors()[0]
            where = ".".join(["setup", *map(str, fault["loc"])])
            raise ValueError(f"{where}: {fault['msg']}") from None


_ADAPTER = TypeAdapter(Setup)


def opening_points(size: int) -> list[int]:
    """List those away from the edge, where a random stone would all but decide the game."""
    lines = range(2, size - 2) if size >= 9 else range(1, size - 1)
    return [row * size + column for row in lines for column in lines]
