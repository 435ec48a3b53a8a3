"""Cutting an SGF collection into its games, so that a fault in one costs no other."""

import re
from collections.abc import Generator, Iterator
from itertools import pairwise
from typing import Any

from sgfmill import sgf_grammar

from board.errors import RecordError

LARGEST_GAME_BYTES = 4 << 20  # sgfmill can take seventy times as much memory
START = re.compile(rb"\(\s*+;")
SURE_START = re.compile(rb"\(\s*+;\s*+(?:GM|FF|SZ|CA)\[[\w-]++\]")  # which no comment can hold
NEXT_BRACKET = re.compile(rb"(?:[^()\[]++|\[(?:[^\\\]]++|\\.)*+\])*+([()])", re.DOTALL)
# A bracket that closes nothing, or a move, shows that a comment's own bracket ended the game early.
LEFT_OVER = re.compile(rb"\A[^\[\]]*+\]|;\s*+[BW]\s*+\[")


def game_trees(text: bytes) -> Iterator[Any]:
    """Yield each game's tree, or a RecordError. There is always at least one of either."""
    if not START.search(text):
        yield RecordError("not valid SGF", "no SGF data found")
    if (spoilt := (yield from _until_a_fault(text))) is not None:
        starts = [each.start() for each in SURE_START.finditer(text, spoilt + 1)]
        for start, end in pairwise([*starts, len(text)]):
            yield from _until_a_fault(text[start:end])


def _until_a_fault(text: bytes) -> Generator[Any, None, int | None]:
    """Stop at a game whose end cannot be told, and return where that one begins."""
    start = START.search(text)
    while start:
        if (end := _end_of(text, begins := start.start())) is None:
            yield RecordError("not valid SGF", "it is cut short")
            return begins
        start = START.search(text, end)
        if LEFT_OVER.search(text[end : start.start() if start else None]):
            yield RecordError(
                "not valid SGF", "it goes on after its end. Write a ] in a text as \\]"
            )
            return begins
        yield _parsed(text[begins:end])
    return None


def _end_of(text: bytes, at: int) -> int | None:
    depth = 0
    while bracket := NEXT_BRACKET.match(text, at):
        if SURE_START.search(text, at, bracket.end()):  # a value that was cut has run into it
            break
        at, depth = bracket.end(), depth + (1 if bracket[1] == b"(" else -1)
        if not depth:
            return at
    return None


def _parsed(game: bytes) -> Any:
    if len(game) > LARGEST_GAME_BYTES:
        return RecordError("too large", f"a game may have {LARGEST_GAME_BYTES >> 20} MB")
    try:
        return sgf_grammar.parse_sgf_game(game)
    except ValueError as error:
        cause = str(error).replace("unexpected end of SGF data", "it has stray text")
        return RecordError("not valid SGF", cause)
