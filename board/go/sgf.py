"""Reading SGF as servers and editors really write it. A game is its main line."""

import contextlib
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from string import ascii_letters
from typing import Any

from sgfmill import sgf_grammar

from board.errors import LARGEST_FILE_BYTES, IllegalMoveError, RecordError
from board.go.goban import Goban
from board.go.handicap import fixed_handicap
from board.go.settings import LARGEST_KOMI, rules_named
from board.go.setup import Setup
from board.records.example import Example

LARGEST_BOARD = 25
MOST_MOVES = 3000
EAST_ASIAN_CHARSETS = ["gb18030", "cp932", "cp949", "big5"]  # where "]" can be half a character
WIDER_CHARSETS = {"gb2312": "gb18030", "gbk": "gb18030", "shift_jis": "cp932", "euc-kr": "cp949"}
WINNERS = {
    "black": r"^b(lack)?\s*(\+|$|w[io]n)|[黒黑흑].*[勝胜승]",
    "white": r"^w(hite)?\s*(\+|$|w[io]n)|[白백].*[勝胜승]",
    "draw": r"^[0d]$|^(draw|jigo|tie)\b|持碁|ジゴ|和棋|무승부",
}

Node = dict[str, list[bytes]]


@dataclass(frozen=True)
class Record:
    """A game of Go as its file tells it."""

    end: Goban  # with komi 0 if the record gives none
    komi: float | None
    winner: str | None  # "black", "white" or "draw"
    result: str  # as written
    players: tuple[str, str]

    @property
    def game(self) -> dict[str, Any]:
        return {"name": "go", "size": self.end.size}

    def described(self) -> dict[str, Any]:
        first, *later = self.end.line()
        stones = sum(map(bool, first.stones))
        begun = {"size": first.size, "komi": self.komi, "setup_stones": stones}
        told = {"moves": len(later), "winner": self.winner, "result": self.result}
        return begun | told | {"black": self.players[0], "white": self.players[1]}

    def title(self) -> str:
        size, stones = self.end.size, self.described()["setup_stones"]
        komi = "no komi given" if self.komi is None else f"komi {self.komi:g}"
        setup = f", {stones} setup stone{'s' * (stones > 1)}" if stones else ""
        return f"{size}x{size}, {komi}{setup}"

    def example(self) -> Example:
        first, moves = self.end.line()[0], self.end.moves()
        for turn, (player, _) in enumerate(moves):
            if player != (first.to_play + turn) % 2:
                raise RecordError("move out of turn", f"move {turn + 1}")
        setup = Setup.of(first, MOST_MOVES + 1)
        outcome = {"black": 1, "draw": 0, "white": -1}.get(self.winner or "")
        rules, actions = rules_named(first.size), [action for _, action in moves]
        return Example(rules, setup.text(), first.to_play, actions, outcome)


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
    text = _decoded(data)
    if not re.search(r"\(\s*;", text):  # the Nihon Ki-in leaves the first semicolon out
        text = re.sub(r"\((?=\s*[A-Z]+\[)", "(;", text, count=1)
    try:
        trees = sgf_grammar.parse_sgf_collection(text.encode())
    except ValueError as error:
        cause = str(error).replace(
            "unexpected end of SGF data", "it is cut short or has stray text"
        )
        yield RecordError("not valid SGF", cause)
        return
    for tree in trees:
        try:
            yield _record(tree)
        except RecordError as error:
            yield error


def _decoded(data: bytes) -> str:
    """Trust the bytes before the CA property, which is often left over from another encoding."""
    named = re.search(rb"CA\s*\[\s*([\w-]+)", data)
    declared = named[1].decode().lower() if named else "utf-8"
    for charset in (json.detect_encoding(data), WIDER_CHARSETS.get(declared, declared)):
        with contextlib.suppress(UnicodeError, LookupError):
            if "(" in (text := data.decode(charset)):
                return text
    from charset_normalizer import from_bytes

    guess = from_bytes(data, cp_isolation=["cp1252", *EAST_ASIAN_CHARSETS], threshold=0.5).best()
    return str(guess) if guess else data.decode("cp1252", errors="replace")


def _record(tree: Any) -> Record:
    nodes: list[Node] = list(sgf_grammar.main_sequence_iter(tree))
    first_move = next((i for i, node in enumerate(nodes) if "B" in node or "W" in node), len(nodes))
    header = {key: each for node in nodes[first_move::-1] for key, each in node.items()}

    def text_of(name: str) -> str:
        return str(sgf_grammar.simpletext_value(header.get(name, [b""])[0]).decode().strip())

    if text_of("GM") not in ("", "1"):
        raise RecordError("not Go", f"GM is {text_of('GM')}")
    size, komi = _size(text_of("SZ") or "19"), _komi(text_of("KM") or _japanese_komi(text_of("KO")))
    goban = _start(nodes[: first_move + 1], size, komi or 0.0, text_of("HA"))
    number = 0
    for node in nodes[first_move:]:
        if number and any(node.get(key, [b""]) != [b""] for key in ("AB", "AW", "AE")):
            raise RecordError("setup stones during the game", f"after move {number}")
        for player, key in enumerate("BW"):
            if key in node:
                goban = _after(goban.turn_of(player), node[key], number := number + 1)
    result = text_of("RE")
    winners = [name for name, words in WINNERS.items() if re.search(words, result.lower())]
    winner = winners[0] if len(winners) == 1 else None
    return Record(goban, komi, winner, result, (text_of("PB"), text_of("PW")))


def _size(text: str) -> int:
    found = re.fullmatch(r"(\d{1,2})(\s*[:x]\s*\1)?", text)
    if not found or not 2 <= int(found[1]) <= LARGEST_BOARD:
        raise RecordError("board size", f"SZ[{text}] is not a square of 2 to {LARGEST_BOARD} lines")
    return int(found[1])


def _japanese_komi(text: str) -> str:
    found = re.fullmatch(r"黒?(\d+)目(半?)", text)
    return found[1] + ".5" * bool(found[2]) if found else ""


def _komi(text: str) -> float | None:
    if not text:
        return None
    if not re.fullmatch(r"[+-]?(\d+[.,]?\d*|[.,]\d+)", text):
        raise RecordError("komi", f"KM[{text}] is not a number")
    komi = float(text.replace(",", "."))
    if abs(komi) >= 200 and komi % 25 == 0:  # in hundredths
        komi /= 100
    if komi in (2.75, 3.25, 3.75):  # in Chinese stones, of two points each
        komi *= 2
    if abs(komi) > LARGEST_KOMI:
        raise RecordError("komi", f"KM[{text}] is beyond {LARGEST_KOMI:g}")
    return komi


def _start(nodes: list[Node], size: int, komi: float, handicap: str) -> Goban:
    """`nodes` run up to the first move, if there is one."""
    stones: dict[int, str] = {}
    for node in nodes:
        for key in ("AE", "AB", "AW"):
            for value in node.get(key, []):
                stones |= dict.fromkeys(_points(value, size), key)
    black, white = ([p for p, key in stones.items() if key == side] for side in ("AB", "AW"))
    told = [node["PL"][0].strip().upper() in (b"W", b"2") for node in nodes if "PL" in node]
    has_handicap = handicap.isdecimal() and int(handicap[:3]) >= 2
    white_first = "W" in nodes[-1] if {"B", "W"} & nodes[-1].keys() else [has_handicap, *told][-1]
    try:
        if has_handicap and white_first and not stones:  # old servers leave the stones unsaid
            black = fixed_handicap(size, int(handicap[:3]))
        return Goban.begin(size, komi, black, white, int(white_first))
    except ValueError as error:
        raise RecordError("setup stones", str(error)) from None


def _points(value: bytes, size: int) -> Iterator[int]:
    """Read a point, a rectangle such as aa:cd, or a list of them with commas."""
    for part in filter(None, value.decode().replace(" ", "").split(",")):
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
