"""A game that has been read from a file, whatever the game and the format."""

from typing import Any, NamedTuple, Protocol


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

    def described(self) -> dict[str, Any]:
        """Give what `kosumi records --json` prints, which includes `moves` and `winner`."""

    def title(self) -> str: ...

    def example(self) -> Example:
        """Raises RecordError if it cannot be learnt from."""
