"""Reading SGF as servers and editors really write it. A game is its main line."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from string import ascii_letters
from typing import Any

from sgfmill import sgf_grammar

from board.errors import LARGEST_FILE_BYTES, IllegalMoveError, RecordError
from board.go.goban import EMPTY, Goban
from board.go.handicap import fixed_handicap
from board.go.komi import komi_of
from board.go.record import MOST_MOVES, Record
from board.go.rulesets import AREA, CHINESE, ruleset_spelt
from board.go.trees import game_trees
from board.machine.files import decoded

LARGEST_BOARD = 25
# The players, their ranks and teams, the result, the rules, the time and place, and the source.
ABOUT_THE_GAME = "PB PW BR WR BT WT RE RU OT DT EV RO PC GN GC SO AN CP US".split()  # noqa: SIM905
FOX = b"AP[foxwq]"  # which writes GB18030, and does not say so
FOX_PROPERTIES = {"TC", "TT", "RL"}  # its own, which outlast AP when an editor saves the file
MOST_EDITS = 3000
STONES = {"AE": EMPTY, "AB": 1, "AW": 2}
USUAL_CHARSETS = ["cp1252", "gb18030", "cp932", "cp949", "big5"]
WIDER_CHARSETS = {"gb2312": "gb18030", "gbk": "gb18030", "shift_jis": "cp932", "euc-kr": "cp949"}
WINNERS = {
    "black": r"^b(lack)?\s*(\+|$|w[io]n)|[黒黑흑].*[勝胜승]",
    "white": r"^w(hite)?\s*(\+|$|w[io]n)|[白백].*[勝胜승]",
    "draw": r"^[0d]$|^(draw|jigo|tie)\b|持碁|ジゴ|和棋|무승부",
}

Node = dict[str, list[bytes]]


def read_game(data: bytes) -> Record:
    """Read the first game of a file."""
    if isinstance(game := next(read_games(data)), RecordError):
        raise game
    return game


def read_games(data: bytes) -> Iterator[Record | RecordError]:
    """Yield each game, or what is wrong with it. There is always at least one of either."""
    if len(data) > LARGEST_FILE_BYTES:
        yield RecordError("too large", f"a file may have {LARGEST_FILE_BYTES >> 20} MB")
        return
    text = decoded(data, _legacy_charsets(data))
    if not re.search(r"\(\s*+;", text):  # the Nihon Ki-in leaves the first semicolon out
        text = re.sub(r"\((?=\s*[A-Z]+\[)", "(;", text, count=1)
    for tree in game_trees(text.encode(errors="replace")):
        try:
            yield tree if isinstance(tree, RecordError) else _record(tree)
        except RecordError as error:
            yield error


def _legacy_charsets(data: bytes) -> list[str]:
    """Say what a file may be if it is not Unicode. CA is often left from an earlier saving."""
    named = re.search(rb"CA\s*\[\s*([\w-]+)", data)
    said = named[1].decode().lower() if named else "gb18030" if FOX in data else "utf-8"
    return USUAL_CHARSETS if said == "utf-8" else [WIDER_CHARSETS.get(said, said)]


def _record(tree: Any) -> Record:
    nodes: list[Node] = list(sgf_grammar.main_sequence_iter(tree))
    first_move = next((i for i, node in enumerate(nodes) if "B" in node or "W" in node), len(nodes))
    header = {key: each for node in nodes[first_move::-1] for key, each in node.items()}

    def text_of(name: str) -> str:
        return str(sgf_grammar.simpletext_value(header.get(name, [b""])[0]).decode().strip())

    if text_of("GM") not in ("", "1"):
        raise RecordError("not Go", f"GM is {text_of('GM')}")
    size, rules = _size(text_of("SZ") or "19"), ruleset_spelt(text_of("RU"))
    is_fox = b"foxwq" in header.get("AP", []) or header.keys() >= FOX_PROPERTIES
    komi = komi_of(text_of("KM"), text_of("KO"), is_fox, rules == CHINESE)
    about = {name: text for name in ABOUT_THE_GAME if name in header and (text := text_of(name))}
    goban = _start(nodes[: first_move + 1], size, komi or 0.0, text_of("HA") or text_of("HD"))
    goban = replace(goban, rules=rules or AREA)
    number, edits, comments = 0, 0, dict[int, list[bytes]]()
    for node in nodes:
        if number and not node.keys().isdisjoint((*STONES, "PL")):
            if (edits := edits + 1) > MOST_EDITS:
                raise RecordError("too long", f"a game may be set up {MOST_EDITS:,} times")
            goban = _edited(goban, node, number)
        for player, key in enumerate("BW"):
            if key in node:
                goban = _after(goban.turn_of(player), node[key], number := number + 1)
        if "C" in node:
            comments.setdefault(number, []).append(sgf_grammar.text_value(node["C"][0]))
    result = about.get("RE", "").lower()[:200]
    winners = [name for name, words in WINNERS.items() if re.search(words, result)]
    winner = winners[0] if len(winners) == 1 else None
    said = {number: b"\n".join(each).decode().strip() for number, each in comments.items()}
    return Record(goban, komi, winner, about, said, dead=_dead_stones(nodes[-1], goban))


def _dead_stones(last: Node, end: Goban) -> frozenset[int] | None:
    """Read those of a game that was counted: the stones in the other side's marked territory."""
    if end.passes < 2 or last.keys().isdisjoint(("TB", "TW")):
        return None
    try:
        return frozenset(
            point
            for key, prisoner in (("TB", 2), ("TW", 1))
            for value in dict.fromkeys(last.get(key, []))
            for point in _points(value, end.size)
            if end.stones[point] == prisoner
        )
    except RecordError:  # the game itself is still whole
        return None


def _size(text: str) -> int:
    found = re.fullmatch(r"(\d{1,2})(\s*[:x]\s*\1)?", text)
    if not found or not 2 <= int(found[1]) <= LARGEST_BOARD:
        raise RecordError("board size", f"SZ[{text}] is not a square of 2 to {LARGEST_BOARD} lines")
    return int(found[1])


def _start(nodes: list[Node], size: int, komi: float, handicap: str) -> Goban:
    """`nodes` run up to the first move, if there is one."""
    stones = {point: stone for node in nodes for point, stone in _setup(node, size).items()}
    black, white = ([p for p, stone in stones.items() if stone == side] for side in (1, 2))
    told = [_is_whites_turn(node) for node in nodes if "PL" in node]
    has_handicap = handicap.isdecimal() and int(handicap[:3]) >= 2
    white_first = "W" in nodes[-1] if {"B", "W"} & nodes[-1].keys() else [has_handicap, *told][-1]
    try:
        if has_handicap and white_first and not stones:  # old servers leave the stones unsaid
            black = fixed_handicap(size, int(handicap[:3]))
        return Goban.begin(size, komi, black, white, int(white_first))
    except ValueError as error:
        raise RecordError("setup stones", str(error)) from None


def _edited(goban: Goban, node: Node, number: int) -> Goban:
    try:
        goban = goban.edited(_setup(node, goban.size))
    except IllegalMoveError as error:
        raise RecordError("setup stones", f"after move {number}, {error}") from None
    return goban.turn_of(int(_is_whites_turn(node))) if "PL" in node else goban


def _setup(node: Node, size: int) -> dict[int, int]:
    listed = (
        (value, stone)
        for key, stone in STONES.items()
        for value in dict.fromkeys(node.get(key, []))
    )
    return {point: stone for value, stone in listed for point in _points(value, size)}


def _is_whites_turn(node: Node) -> bool:
    return node["PL"][0].strip().upper() in (b"W", b"2")


def _points(value: bytes, size: int) -> Iterator[int]:
    """Read a point, a rectangle such as aa:cd, or a list of them with commas."""
    for part in filter(None, dict.fromkeys(value.decode().replace(" ", "").split(","))):
        first, _, last = part.partition(":")
        corners = [_point(each, size) for each in (first, last or first)]
        if None in corners:
            raise RecordError("setup stones", f"[{part}] is not on the board")
        rows, columns = zip(*(divmod(corner or 0, size) for corner in corners), strict=True)
        spans = (range(min(each), max(each) + 1) for each in (rows, columns))
        yield from (row * size + column for row, column in product(*spans))


def _point(text: str, size: int) -> int | None:
    if len(text) != 2:
        return None
    column, row = ascii_letters.find(text[0].lower()), ascii_letters.find(text[1].lower())
    return row * size + column if 0 <= column < size and 0 <= row < size else None


def _after(goban: Goban, values: list[bytes], number: int) -> Goban:
    text = ",".join([value.decode().strip() for value in values])
    if number > MOST_MOVES:
        raise RecordError("too long", f"a game may have {MOST_MOVES:,} moves")
    is_pass = text.lower() in ("", "pass") or (text == "tt" and goban.size <= 19)
    action = goban.pass_action if is_pass else _point(text, goban.size)
    try:
        return goban.play(-1 if action is None else action)
    except IllegalMoveError as error:
        move = f"{'BW'[goban.to_play]}[{text[:20]}]"
        raise RecordError("illegal move", f"move {number}, {move}: {error}") from None
