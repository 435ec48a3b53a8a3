"""The words of a `go` command, and how much of a clock to spend on one move."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import chess

from board.chess.actions import action_of
from players.analyst import Limits

NUMBERS = "wtime", "btime", "winc", "binc", "movestogo", "movetime", "depth", "nodes", "mate"
KEYWORDS = *NUMBERS, "infinite", "ponder", "searchmoves"
LARGEST_NUMBER = 1 << 40
MILLISECONDS = 1_000
EXPECTED_MOVES = 25  # still to play, however long the game has been
INCREMENT_SHARE = 0.8
MOST_OVERRUN = 4
MOST_OF_CLOCK, MOST_OF_LAST_MOVE = 0.4, 0.8


@dataclass(frozen=True)
class GoCommand:
    """A `go` command."""

    limits: Limits  # when pondering, those that begin at `ponderhit`
    is_infinite: bool
    is_pondering: bool


def read_go(
    words: Sequence[str], board: chess.Board, overhead: float, complain: Callable[[str], None]
) -> GoCommand:
    """A word that makes no sense is reported and left out, since `go` must still be answered."""
    numbers: dict[str, int] = {}
    actions, keyword = [], None
    for word in words:
        try:
            if word in KEYWORDS:
                keyword = word
            elif keyword == "searchmoves":
                actions.append(action_of(legal_move(board, word), board.turn))
            elif keyword in NUMBERS and keyword not in numbers:
                numbers[keyword] = min(max(int(word), 0), LARGEST_NUMBER)
            else:
                complain(f"go has no limit called {word}")
        except ValueError:
            complain(f"{keyword} cannot be {word}")
    if lacking := [each for each in NUMBERS if each in words and each not in numbers]:
        complain(f"{lacking[0]} needs a whole number, so searching one ply")
        numbers["depth"] = 1

    seconds, most_seconds = _time_for(numbers, board.turn, overhead)
    depth, nodes, mate = (
        max(numbers[name], 1) if name in numbers else None for name in ("depth", "nodes", "mate")
    )
    if "infinite" in words:
        seconds = most_seconds = None
    limits = Limits(seconds, most_seconds, depth, nodes, mate, tuple(dict.fromkeys(actions)))
    return GoCommand(limits, "infinite" in words, "ponder" in words)


def legal_move(board: chess.Board, word: str) -> chess.Move:
    if not (move := board.parse_uci(word.lower())):
        raise ValueError("chess has no pass")
    return move


def allot(left: float, increment: float, moves_to_go: int) -> tuple[float, float]:
    """Return the seconds to aim for, and the most to spend. No `moves_to_go` is sudden death."""
    share = left / min(moves_to_go or EXPECTED_MOVES, EXPECTED_MOVES) + INCREMENT_SHARE * increment
    most = left * (MOST_OF_LAST_MOVE if moves_to_go == 1 else MOST_OF_CLOCK)
    return min(share, most / 2), min(share * MOST_OVERRUN, most)


def _time_for(
    numbers: dict[str, int], turn: chess.Color, overhead: float
) -> tuple[float, float] | tuple[None, None]:
    allowances = []
    if "movetime" in numbers:
        allowances.append((numbers["movetime"] / MILLISECONDS,) * 2)
    ours, theirs = ("w", "b") if turn == chess.WHITE else ("b", "w")
    if (clock := numbers.get(f"{ours}time", numbers.get(f"{theirs}time"))) is not None:
        left = max(clock / MILLISECONDS - overhead, 0)
        increment = numbers.get(f"{ours}inc", 0) / MILLISECONDS
        allowances.append(allot(left, increment, numbers.get("movestogo", 0)))
    if not allowances:
        return None, None
    return min(each[0] for each in allowances), min(each[1] for each in allowances)
