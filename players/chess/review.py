"""Reviewing a game of chess with alpha-beta.

Each position is searched without the move that was played, which finds that move's *rival*. The
played move is worth what the game went on to show: going backwards from the end, a position has the
better of the two values. So a sacrifice gets the credit for what it led to.

That hindsight would be unfair to the player, as the rival has none. So a suspected mistake is
searched again for longer, and its rival has to face the reply that was really played too.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, NamedTuple

import chess

from board.arena import Arena
from board.chess.actions import action_of, played
from board.records.example import Record
from players.analyst import Analyst, Limits
from players.chess.centipawns import win_rate_of
from players.review import SMALLEST_COST, Mistake, PositionAnalysis, Review
from search.alphabeta.limits import mate_in
from search.alphabeta.state import MATE
from search.line import Line

SUSPICIOUS_COST = 0.03  # of the chance of winning
LONGER = 4  # times the nodes, for a suspect
# A player who is far ahead loses no chances by these, and would still want to know of them.
SHORT_MATE, LOST_PIECE, LOST_SHARE = 3, 300, 0.25


@dataclass
class Rival:
    """The best of the moves that were not played in a position."""

    variation: Sequence[int] = ()  # empty if there was no other move
    score: int = 0  # White's, in centipawns
    effort: int = 0  # with which it was found: 1 or `LONGER`
    has_faced_reply: bool = False


class Loss(NamedTuple):
    """A position's rival and its played move, with their scores for the mover."""

    at: int
    rival: int
    played: int

    @property
    def chances(self) -> float:
        return win_rate_of(self.rival) - win_rate_of(self.played)


class ChessReview(Review):
    """A review by alpha-beta. Its findings come all at once, at the end."""

    def __init__(
        self, record: Record, arena: Arena[Any], sides: Sequence[str], limits: Limits, by: str
    ) -> None:
        super().__init__(record, arena, sides, limits, by)
        self._rivals = [Rival() for _ in self.moves]
        self._last: Line | None = None  # the best in the last position, if the game could go on
        self._end = 0  # White's score there

    @property
    def searched(self) -> int:
        return 1 + sum(each.effort > 0 for each in self._rivals)

    def _begin(self, analyst: Analyst[Any]) -> None:
        super()._begin(analyst)
        if (points := self.arena.outcome(end := self.boards[-1])) is not None:
            self._end = round((2 * points - 1) * MATE)
        else:
            self._last, self._end = self._search(analyst, end, LONGER)

    def _step(self, analyst: Analyst[Any]) -> None:
        if self.searched < len(self.boards):
            self._find_rival(analyst, self.searched - 1, 1)
            return
        losses = sorted(self._losses(), key=lambda each: -each.chances)
        suspects = [each for each in losses if each.chances >= SUSPICIOUS_COST or _is_gross(each)]
        for loss in suspects:
            if not self._rivals[loss.at].has_faced_reply:
                self._check(analyst, loss.at)
                return
        listed = (each for each in suspects if each.chances >= SMALLEST_COST or _is_gross(each))
        self.mistakes = [self._described(each) for each in listed]
        scores = enumerate(pairwise(self._scores()))
        self.assessments = [self._assessment(at, *both) for at, both in scores]
        self.assessments.append(_assessed(self._end, [self._last] if self._last else []))

    def _check(self, analyst: Analyst[Any], at: int) -> None:
        """Make the next of three searches, any of which may clear the suspect."""
        for place, rival in enumerate(self._rivals[at : at + 2], start=at):
            if rival.effort < LONGER:
                self._find_rival(analyst, place, LONGER)
                return
        self._rivals[at].has_faced_reply = True
        if at + 2 < len(self.boards):
            self._try_reply(analyst, at, self.boards[at + 2].peek())

    def _try_reply(self, analyst: Analyst[Any], at: int, reply: chess.Move) -> None:
        """Mark the rival down, if this reply does better against it than the one it expected."""
        rival, sign = self._rivals[at], self._sign(at)
        board = played(self.boards[at], rival.variation[:1])
        if not board.is_legal(reply) or self.arena.outcome(board) is not None:
            return
        first = [rival.variation[0], action_of(reply, board.turn)]
        board.push(reply)
        if self.arena.outcome(board) is None:
            line, score = self._search(analyst, board, LONGER)
            if sign * (score := _earlier(_earlier(score))) < sign * rival.score:
                rival.variation, rival.score = first + line.variation, score

    def _find_rival(self, analyst: Analyst[Any], at: int, effort: int) -> None:
        board, (_, action) = self.boards[at], self.moves[at]
        rival = self._rivals[at] = Rival(effort=effort)
        if others := tuple(each for each in self.arena.legal_actions(board) if each != action):
            line, rival.score = self._search(analyst, board, effort, others)
            rival.variation = line.variation

    def _search(
        self, analyst: Analyst[Any], board: chess.Board, effort: int, among: tuple[int, ...] = ()
    ) -> tuple[Line, int]:
        """Return the best line, and White's score."""
        analyst.start_afresh(board)
        nodes = effort * (self.limits.nodes or 1)
        line = analyst.analyse(board, replace(self.limits, nodes=nodes, actions=among)).lines[0]
        return line, (line.centipawns or 0) * (1 if board.turn else -1)

    def _sign(self, at: int) -> int:
        return 1 - 2 * self.moves[at][0]

    def _scores(self) -> list[int]:
        """Give White's in each position, with hindsight."""
        scores = [self._end]
        for at, rival in reversed(list(enumerate(self._rivals))):
            options = [_earlier(scores[-1])] + ([rival.score] if rival.variation else [])
            scores.append(max(options) if self._sign(at) > 0 else min(options))
        return scores[::-1]

    def _losses(self) -> list[Loss]:
        return [
            Loss(at, self._sign(at) * rival.score, self._sign(at) * _earlier(after))
            for at, (rival, after) in enumerate(zip(self._rivals, self._scores()[1:], strict=True))
            if rival.variation
        ]

    def _assessment(self, at: int, score: int, after: int) -> PositionAnalysis:
        rival, sign = self._rivals[at], self._sign(at)
        options = [([self.moves[at][1]], _earlier(after))]
        options += [(list(rival.variation), rival.score)] if rival.variation else []
        options.sort(key=lambda each: -sign * each[1])
        return _assessed(score, [Line(moves, win_rate_of(sign * each)) for moves, each in options])

    def _described(self, loss: Loss) -> Mistake:
        mistake = self._mistake(loss.at + 1, list(self._rivals[loss.at].variation), loss.chances)
        offered, left = mate_in(loss.rival) or 0, mate_in(loss.played) or 0
        if left < 0 or offered > 0:
            return mistake._replace(mate="allows" if left < 0 else "misses")
        return mistake._replace(pawns=(loss.rival - loss.played) / 100)


def _is_gross(loss: Loss) -> bool:
    """Say whether a player who was ahead gave up a piece, or overlooked a short mate."""
    offered, left = mate_in(loss.rival) or 0, mate_in(loss.played) or 0
    if offered > 0:
        return (offered <= SHORT_MATE and left <= 0) or offered == 1 < left
    lost = loss.rival - loss.played
    return loss.rival > 0 and lost >= max(LOST_PIECE, LOST_SHARE * loss.rival)


def _earlier(score: int) -> int:
    """Give a score as it is one ply before: a mate is that much further off."""
    return score if mate_in(score) is None else score - (1 if score > 0 else -1)


def _assessed(score: int, lines: list[Line]) -> PositionAnalysis:
    centipawns = None if abs(score) == MATE else score  # PGN has no evaluation for a checkmate
    return PositionAnalysis(win_rate_of(score), None, centipawns, lines, mate=mate_in(score))
