"""A game that has been read from a file, whatever the game and the format."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Protocol

from board.records.notes import Note


class Example(NamedTuple):
    """A game to learn from, in the terms of the `Game` interface."""

    rules: str
    setup: str
    first_player: int
    actions: list[int]
    outcome: int | None  # for player 0, if the record gives one


class Record(Protocol):
    """A game as its file tells it."""

    @property
    def game(self) -> dict[str, Any]:
        """The settings of `[game]` that a run must have to learn from it."""

    @property
    def players(self) -> tuple[str, str]: ...

    @property
    def result(self) -> str: ...

    @property
    def warning(self) -> str | None:
        """A doubt about it that is no reason to skip it."""

    def described(self) -> dict[str, Any]:
        """Give what `kosumi records --json` prints, which includes `moves` and `winner`."""

    def title(self) -> str: ...

    def example(self) -> Example:
        """Raises RecordError if it cannot be learnt from."""

    def assuming(self, rules: str | None) -> tuple["Record", str]:
        """Fill in what a review needs and the file left out, and say how it is to be judged."""

    def boards(self) -> list[Any]:
        """List its positions on the game's own board, each with the next mover to play."""

    def moves(self) -> list[tuple[int, int]]:
        """List the player and the action of each move."""

    def agreed_count(self) -> tuple[float, list[int]] | None:
        """Give player 0's lead and each point's owner, if it says how its players counted."""

    def written(self, notes: Mapping[int, Note]) -> bytes:
        """Write it in UTF-8, with notes on the positions after these numbers of moves."""
