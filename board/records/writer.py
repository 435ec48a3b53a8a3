"""Writing a stored game down for people, and laying it out for a page. This needs no JAX."""

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

Frame = dict[str, Any]
"""A position: `to_play`, the `last` move (its `player`, `action` and `vertex`), and the board."""


class Header(NamedTuple):
    """What a record says beside its moves."""

    name: str
    players: tuple[str, str]
    result: str


class RecordWriter:
    """A writer of stored games. This one serves any game: a file is JSON, with no board."""

    suffix, media_type = ".json", "application/json"

    def result(self, outcome: float, score: float | None) -> str:
        """Both are player 0's. A `score` of None is a resignation."""
        return "1/2-1/2" if outcome == 0 else "1-0" if outcome > 0 else "0-1"

    def written(self, setup: str, actions: Sequence[int], header: Header) -> bytes:
        return json.dumps(header._asdict() | {"setup": setup, "actions": list(actions)}).encode()

    def about(self, setup: str) -> dict[str, Any]:
        """Say what a page needs to know of the whole game."""
        return {}

    def frames(self, setup: str, actions: Sequence[int]) -> list[Frame]:
        """Describe the position before each move, and the last.

        Only a game's rules know whose turn it is, so here every player is None.
        """
        moves = [{"player": None, "action": each, "vertex": str(each)} for each in actions]
        return [{"to_play": None, "last": last} for last in [None, *moves]]
