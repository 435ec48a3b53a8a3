"""Reading PGN as programs and people really write it. A game is its main line.

python-chess reads each move, but does not find them: its own reader passes over what it does not
know, so that the German "Sf3" becomes the pawn's move "f3". Here every word must be understood.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

import chess
import chess.pgn

from board.chess.fen import board_of
from board.chess.record import Record
from board.errors import LARGEST_FILE_BYTES, RecordError
from board.machine.files import decoded

MOST_MOVES = 3000  # of either side
WINNERS = {"1-0": "white", "0-1": "black", "1/2-1/2": "draw"}
IMPLIED = {"white", "black", "result", "fen", "setup", "variant"}  # by the rest of a record
# These are always written, so a second spelling of one would begin a new game.
ROSTER = {tag.lower(): tag for tag in chess.pgn.TAG_ROSTER}
WRITABLE_TAG = re.compile(r"[A-Za-z0-9][A-Za-z0-9_]*")
USUAL_CHESS = {"", "standard", "chess", "normal", "classical", "from position", "fromposition"}
TOKEN = re.compile(
    r"""
      \[[ \t]*(?P<tag>\w++)[ \t]*"(?P<value>(?:[^"\\\n]|\\.)*+|[^\n]{0,999}?)"[ \t]*\]
    | \{(?P<comment>[^}\n]*+(?:\n(?!\[Event\ )[^}\n]*+)*+)(?:\}|(?P<unclosed>))
    | ;(?P<remark>[^\n]*+) | ^%[^\n]*+ | \$\d++
    | (?P<result>(?:1-0|0-1|1:0|0:1|1/2-1/2|1/2|½-½|½|0\.5-0\.5|\*)(?![\w-]))
    | (?P<number>\d++(?:[ \t]*+[.…]++|(?=\s)))
    | (?P<bracket>[()])
    | [.…]++ | e\.p\.
    | (?P<word>(?:(?!e\.p\.)[^\s.…;$(){}\[])++|\S)
    """,
    re.VERBOSE | re.MULTILINE,
)
JUDGEMENT = re.compile(r"[!?+=/±∓⩲⩱∞□#]*|[+/=]-|-/?\+|\+/-|N")
PLAIN = str.maketrans(  # one character for one, so that comments can be taken from the original
    dict(zip("♔♕♖♗♘♚♛♜♝♞", "KQRBN" * 2, strict=True))
    | dict.fromkeys("\N{EN DASH}\N{EM DASH}\N{MINUS SIGN}\N{NON-BREAKING HYPHEN}", "-")
    | dict.fromkeys("\ufeff\0\x1a", " ")  # left by joining files, and by DOS
    | {"\N{MULTIPLICATION SIGN}": "x"}
)


@dataclass
class _Text:
    """A game's share of a file."""

    tags: dict[str, str] = field(default_factory=dict)
    spellings: dict[str, str] = field(default_factory=dict)  # of the tags' names
    words: list[str] = field(default_factory=list)
    comments: dict[int, list[str]] = field(default_factory=dict)  # after each number of words
    is_numbered: bool = False
    depth: int = 0  # of variations
    result: str | None = None
    fault: str | None = None


def read_games(data: bytes) -> Iterator[Record | RecordError]:
    """Yield each game, or what is wrong with it. There is always at least one of either."""
    if len(data) > LARGEST_FILE_BYTES:
        yield RecordError("too large", f"no game begins within {LARGEST_FILE_BYTES >> 20} MB")
        return
    found = False
    for text in _texts(decoded(data)):
        if text.tags or (text.is_numbered and text.words):  # the rest is prose between games
            found = True
            try:
                yield _record(text)
            except RecordError as error:
                yield error
    if not found:
        yield RecordError("not valid PGN", "it has no tags and no numbered moves")


def _texts(source: str) -> Iterator[_Text]:
    text = _Text()
    source = source.replace("\r\n", "\n").replace("\r", "\n")
    for token in TOKEN.finditer(source.translate(PLAIN)):
        kind = token.lastgroup
        if kind == "value":
            name = token["tag"].lower()
            if text.words or text.depth or text.fault or name in text.tags:
                yield text
                text = _Text()
            text.spellings[name] = ROSTER.get(name, token["tag"])
            text.tags[name] = re.sub(r'\\(["\\])', r"\1", token["value"]).strip()
        elif kind == "unclosed":
            text.fault = "a comment is not closed"
        elif kind == "bracket":
            text.depth += 1 if token[0] == "(" else -1
            if text.depth < 0:
                text.depth, text.fault = 0, "a variation ends that did not begin"
        elif text.depth:
            continue
        elif kind in ("comment", "remark"):
            if text.tags or text.is_numbered:
                words = source[token.start(kind) : token.end(kind)].split()
                text.comments.setdefault(len(text.words), []).extend(words)
        elif kind == "result":
            text.result = _result(token[0])
            yield text
            text = _Text()
        elif kind == "number":
            text.is_numbered |= not text.words and token[0].endswith((".", "…"))
        elif kind == "word" and not JUDGEMENT.fullmatch(token[0]):
            text.words.append(token[0])
    yield text


def _result(written: str) -> str:
    result = written.replace(" ", "").replace(":", "-").replace("½", "1/2")
    return "1/2-1/2" if result in ("1/2", "0.5-0.5", "=") else result


def _record(text: _Text) -> Record:
    if text.fault or text.depth:
        raise RecordError("not valid PGN", text.fault or "a variation is not closed")
    if (variant := text.tags.get("variant", "")).lower() not in USUAL_CHESS:
        raise RecordError("not chess", f"its variant is {variant[:40]}")
    if len(text.words) > MOST_MOVES:
        raise RecordError("too long", f"a game may have {MOST_MOVES:,} moves")
    try:
        board = board_of(text.tags.get("fen") or "startpos")
    except ValueError as error:
        raise RecordError("first position", str(error)) from None
    for word in text.words:
        board.push(_move(board, word))

    told = _result(text.tags.get("result", "*"))
    results = {each for each in (told, text.result) if each in WINNERS}
    if len(results) > 1:
        raise RecordError("result", f"its tag says {told}, and its moves end in {text.result}")
    result = results.pop() if results else told
    if result in WINNERS and board.is_checkmate() and result != board.result():
        raise RecordError("result", f"it says {result} after a mate that makes it {board.result()}")
    players = text.tags.get("white", ""), text.tags.get("black", "")
    names = (name for name in text.tags if name not in IMPLIED)
    spelt = {text.spellings[name]: text.tags[name] for name in names}
    tags = {name: each for name, each in spelt.items() if WRITABLE_TAG.fullmatch(name)}
    is_open = bool(text.words) and text.result is None and not board.is_game_over()
    warning = "it has no end: no result follows its last move, so it may be cut short"
    comments = {number: " ".join(words) for number, words in text.comments.items()}
    winner = WINNERS.get(result)
    return Record(board, winner, result, players, tags, warning if is_open else None, comments)


def _move(board: chess.Board, word: str) -> chess.Move:
    san = re.sub(r"(?<=[36])ep$|:", "", word.rstrip("!?+#±∓⩲⩱∞□=/-").removeprefix("P"))
    try:
        if move := board.parse_san(san.upper() if san.startswith("o-o") else san or word):
            return move
        reason, cause = "illegal move", "chess has no pass"
    except chess.AmbiguousMoveError:
        reason, cause = "illegal move", "more than one piece could make it"
    except chess.IllegalMoveError:
        reason, cause = "illegal move", "it cannot be played there"
    except ValueError:
        reason, cause = "not valid PGN", "it is not a move in English algebraic notation"
    number = f"{board.fullmove_number}{'.' if board.turn else '...'}"
    raise RecordError(reason, f"move {number} {word[:20]}: {cause}")
