"""A game from a record, in the terms of the `Game` interface."""

from typing import NamedTuple


class Example(NamedTuple):
    rules: str
    setup: str
    first_player: int
    actions: list[int]
    outcome: int | None  # for player 0, if the record gives one
