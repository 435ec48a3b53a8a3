"""The arguments and the output of lz-analyze and kata-analyze."""

import time
from collections import deque
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from board.go import notation
from board.go.goban import Goban
from kosumi.gtp import protocol
from kosumi.gtp.protocol import CommandError
from search.line import Line

if TYPE_CHECKING:
    from players.go.analyst import GoAnalyst

DEFAULT_INTERVAL_SECONDS = 1.0
# Programs ask KataGo for these, and can do without them.
UNANSWERED = {"minmoves", "pvvisits", "pvedgevisits", "ownershipstdev", "movesownership"}


@dataclass
class Request:
    """The options of one analysis, and the lines that answer it."""

    goban: Goban  # with the player to analyse for to move
    is_kata: bool
    interval: float = DEFAULT_INTERVAL_SECONDS
    most_moves: int | None = None
    ownership: bool = False
    root_info: bool = False
    allowed: set[int] | None = None
    avoided: set[int] = field(default_factory=set)
    is_for_a_move: bool = False  # whose search takes up some moves at a time
    _told_at: float = field(default_factory=time.monotonic)

    @staticmethod
    def parse(goban: Goban, is_kata: bool, arguments: tuple[str, ...]) -> "Request":
        words = deque(word.lower() for word in arguments)
        if words and words[0] in protocol.COLOURS:
            goban = goban.turn_of(protocol.player(words.popleft()))
        if words and words[0][0].isdecimal():
            words.appendleft("interval")
        request = Request(goban, is_kata)
        try:
            while words:
                request._read(words.popleft(), words)
        except IndexError:
            raise CommandError("syntax error: the last option lacks a value") from None
        if not request.among(goban.legal_actions()):
            raise CommandError("no legal move is allowed")
        return request

    def among(self, actions: list[int]) -> list[int]:
        wanted = set(actions if self.allowed is None else self.allowed) - self.avoided
        return [each for each in actions if each in wanted]

    def report(self, analyst: "GoAnalyst", played: str | None = None) -> list[str]:
        """Return a line if one is due, or if a move has been `played`, which then comes first."""
        if not played and time.monotonic() < self._told_at + self.interval:
            return []
        self._told_at, analysis = time.monotonic(), analyst.analysis(self.is_for_a_move)
        size, ownership = self.goban.size, analysis.ownership
        lines = sorted(
            analysis.lines, key=lambda each: notation.vertex(each.action, size) != played
        )
        parts = [self._info(*each) for each in enumerate(lines[: self.most_moves])]
        if self.is_kata and self.root_info:
            best, visits = lines[0], sum(line.visits for line in lines)
            parts.append(
                f"rootInfo visits {visits} utility {best.utility:.5f} winrate {best.win_rate:.5f} "
                f"scoreMean {best.lead:.3f} scoreLead {best.lead:.3f}"
            )
        if self.is_kata and self.ownership and ownership is not None:
            movers = ownership * (1 - 2 * self.goban.to_play)
            parts.append(" ".join(["ownership", *(f"{each:.3f}" for each in movers)]))
        return [" ".join(parts)]

    def _read(self, key: str, words: deque[str]) -> None:
        if key == "interval":
            self.interval = protocol.number(words.popleft(), key) / 100 or DEFAULT_INTERVAL_SECONDS
        elif key == "maxmoves":
            self.most_moves = protocol.whole(words.popleft(), key) or None
        elif key == "ownership":
            self.ownership = _flag(words.popleft())
        elif key == "rootinfo":
            self.root_info = _flag(words.popleft())
        elif key in ("allow", "avoid"):  # only the first move is restricted, whatever the depth
            player, vertices = protocol.player(words.popleft()), words.popleft().split(",")
            protocol.whole(words.popleft(), "depth")
            actions = {
                protocol.action(v, self.goban.size) for v in vertices if v not in ("", "resign")
            }
            if player == self.goban.to_play and key == "allow":
                self.allowed = (self.allowed or set()) | actions
            elif player == self.goban.to_play:
                self.avoided |= actions
        elif key in UNANSWERED:
            words.popleft()
        else:
            raise CommandError(f"syntax error: there is no option {key}")

    def _info(self, order: int, line: Line) -> str:
        move, *later = (notation.vertex(each, self.goban.size) for each in line.variation)
        shares = line.win_rate, line.prior, max(0.0, line.win_rate - line.error / 2)
        if self.is_kata:
            win_rate, prior, lcb = (f"{share:.5f}" for share in shares)
            figures = (
                f"utility {line.utility:.5f} winrate {win_rate} scoreMean {line.lead:.3f} "
                f"scoreLead {line.lead:.3f} prior {prior} lcb {lcb}"
            )
        else:
            figures = "winrate {} prior {} lcb {}".format(
                *(round(10_000 * each) for each in shares)
            )
        variation = " ".join([move, *later])
        return f"info move {move} visits {line.visits} {figures} order {order} pv {variation}"


def _flag(word: str) -> bool:
    if word not in ("true", "false"):
        raise CommandError(f"syntax error: {word} is neither true nor false")
    return word == "true"
