"""Games of Go, as SGF and as a page's frames."""

from collections.abc import Collection, Mapping, Sequence
from itertools import accumulate
from typing import Any

from sgfmill import sgf

from board.go import notation
from board.go.counting import count
from board.go.goban import EMPTY, Goban
from board.go.rulesets import AREA, CHINESE, NEW_ZEALAND
from board.go.setup import Setup
from board.records.notes import Note, without_notes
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
        return to_sgf(self._size, Setup.parse(setup), actions, properties)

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


def to_sgf(size: int, setup: Setup, actions: Sequence[int], properties: Mapping[str, str]) -> bytes:
    """Write a game with no need to replay it. `properties` are the root's, such as RE and PB."""
    first = setup.goban(size)
    record = _begun(first, first.handicap(), properties)
    for turn, action in enumerate(actions, start=setup.to_play):
        record.extend_main_sequence().set_move("bw"[turn % 2], notation.point_of(action, size))
    return bytes(record.serialise())


def goban_to_sgf(
    goban: Goban,
    properties: Mapping[str, object],
    notes: Mapping[int, Note] | None = None,
    comments: Mapping[int, str] | None = None,
    dead: Collection[int] | None = None,
) -> bytes:
    """`notes` and `comments` are for the positions after these numbers of moves.

    Given the `dead` stones of a game that has been counted, it marks the territories.
    """
    line, notes, comments = goban.line(), notes or {}, comments or {}
    record = _begun(line[0], goban.handicap(), properties)
    node = record.get_root()
    for number, position in enumerate(line):
        note = notes.get(number)
        if position.last:
            node, parent = _moved(node, *position.last), node
            for turn, action in enumerate(note.better if note else (), start=position.last[0]):
                parent = _moved(parent, turn % 2, action)
        text = comments.get(number, "")
        if note:
            _annotate(node, note)
            text = f"{without_notes(text)}\n\n{note.comment}".strip()
        if text:
            node.set("C", text)
        if position.is_edited:
            _edit(node := node.new_child(), position)
    if goban.last and goban.last[0] == goban.to_play:
        node.new_child().set("PL", "bw"[goban.to_play])
    elif dead is not None:
        _mark_territories(node, goban, dead)
    return bytes(record.serialise())


def _begun(first: Goban, handicap: int, properties: Mapping[str, object]) -> Any:
    """Self-play's rules are written as the nearest that other programs know, and count alike."""
    rules = first.rules if first.rules != AREA else NEW_ZEALAND if handicap else CHINESE
    record = sgf.Sgf_game(first.size)
    root, terms = record.get_root(), {"KM": first.komi, "RU": rules.title, "HA": handicap or None}
    for name, value in {**terms, **properties}.items():
        if value is not None:
            root.set(name, value)
    sides = ([notation.point_of(each, first.size) for each in first.points_of(p)] for p in (0, 1))
    root.set_setup_stones(*sides)
    if first.to_play:
        root.set("PL", "w")
    return record


def _moved(parent: Any, player: int, action: int) -> Any:
    node = parent.new_child()
    node.set_move("bw"[player], notation.point_of(action, parent.get_size()))
    return node


def _annotate(node: Any, note: Note) -> None:
    node.set_raw("SBKV", f"{100 * note.chances:.2f}".encode())  # these two are for Sabaki's graphs
    if note.lead is not None:
        node.set_raw("SBKS", f"{note.lead:.2f}".encode())
        node.set("V", round(note.lead, 1))
    if note.better:
        node.set("BM", 1)


def _mark_territories(node: Any, goban: Goban, dead: Collection[int]) -> None:
    owners = count(goban, dead).owners
    for key, sign, prisoner in (("TB", 1, 2), ("TW", -1, 1)):
        points = {p for p, owner in enumerate(owners) if owner == sign and not goban.stones[p]}
        points |= {point for point in dead if goban.stones[point] == prisoner}
        node.set(key, {notation.point_of(point, goban.size) for point in points})


def _edit(node: Any, position: Goban) -> None:
    assert position.before and position.last
    player, action = position.last
    played = position.before.turn_of(player).play(action).stones
    changed = [point for point, stone in enumerate(position.stones) if stone != played[point]]
    node.set_setup_stones(
        *(
            [notation.point_of(p, position.size) for p in changed if position.stones[p] == stone]
            for stone in (1, 2, EMPTY)
        )
    )
