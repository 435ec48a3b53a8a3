"""Stored games of Go, as SGF and as a page's frames."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any

from board.go import notation
from board.go.goban import Goban
from board.go.setup import Setup
from board.records.writer import Frame, Header, RecordWriter


class SgfWriter(RecordWriter):
    """A writer of stored games of Go."""

    suffix, media_type = ".sgf", "application/x-go-sgf"

    def __init__(self, size: int) -> None:
        self._size = size

    def result(self, outcome: float, score: float | None) -> str:
        return notation.result_text(outcome, score)

    def written(self, setup: str, actions: Sequence[int], header: Header) -> bytes:
        black, white = header.players
        properties = {"GN": header.name, "PB": black, "PW": white, "RE": header.result}
        return notation.to_sgf(self._size, Setup.parse(setup), actions, properties)

    def about(self, setup: str) -> dict[str, Any]:
        return {"size": self._size, "komi": Setup.parse(setup).komi}

    def frames(self, setup: str, actions: Sequence[int]) -> list[Frame]:
        first = Setup.parse(setup).goban(self._size)
        return list(map(frame, accumulate(actions, Goban.play, initial=first)))


def frame(goban: Goban) -> Frame:
    last = goban.last and {
        "player": goban.last[0],
        "action": goban.last[1],
        "vertex": notation.vertex(goban.last[1], goban.size),
    }
    return {"stones": goban.diagram(), "to_play": goban.to_play, "last": last}
