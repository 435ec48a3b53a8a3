"""Reviewing a game: the chances in each position, and the moves that lost the most.

A search is biased towards the side to move, so the fall from one position to the next only makes
a move a suspect. The position after the better move is then searched as well, and the cost is the
difference between two searches of one depth with the same player to move.

That is how a network reviews. `players/chess/review.py` has alpha-beta's way.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from board.arena import Arena
from board.records.example import Record
from board.records.notes import Note
from players.analyst import Analyst, Limits
from search.line import Line

SMALLEST_COST = 0.05  # of the chance of winning
COST_OF_A_POINT = 0.005  # which ranks the mistakes of a game that is already decided
KEPT_LINES = 5


class PositionAnalysis(NamedTuple):
    """A position as an analyst sees it. Figures are player 0's, but for those in `lines`."""

    chances: float
    lead: float | None = None  # in points
    centipawns: int | None = None
    lines: Sequence[Line] = ()
    ownership: np.ndarray | None = None
    mate: int | None = None  # in moves, and negative if it is player 1's


class Mistake(NamedTuple):
    """A move, and what it lost beside a better one."""

    move: int  # from 1, counting both sides'
    number: str  # as the game's notation has it
    player: int
    played: str
    better: str
    variation: list[int]  # the better move, and its sequel
    chances: float
    points: float | None = None
    pawns: float | None = None
    mate: str | None = None  # "misses" or "allows"

    @property
    def cost(self) -> float:
        return self.chances + COST_OF_A_POINT * (self.points or 0)

    def described(self) -> dict[str, Any]:
        points = None if self.points is None else round(self.points, 1)
        told = self._asdict() | {"chances": round(self.chances, 4), "points": points}
        told["loss"] = self.loss()
        return {key: told[key] for key in told if key not in ("variation", "pawns", "mate")}

    def loss(self) -> str:
        more = ""
        if self.mate:
            more = f" and {self.mate} a mate"
        elif self.pawns and self.pawns > 0:
            more = f" and {self.pawns:.1f} pawns"
        elif self.points and self.points > 0:
            more = f" and {self.points:.1f} points"
        return f"{max(0, self.chances):.0%}{more}"


def assess(
    arena: Arena[Any], analyst: Analyst[Any], board: Any, limits: Limits, is_last: bool = True
) -> PositionAnalysis:
    """Unless it `is_last`, the game went on from here, as it may after a draw was not claimed."""
    if is_last and (points := arena.outcome(board)) is not None:
        return PositionAnalysis(points)
    analyst.start_afresh(board)
    found, sign = analyst.analyse(board, limits), 1 - 2 * arena.to_play(board)
    best = found.lines[0]
    lead = sign * best.lead if found.has_lead else None
    chances = 0.5 + sign * (best.win_rate - 0.5)
    return PositionAnalysis(chances, lead, None, found.lines[:KEPT_LINES], found.ownership)


class Review:
    """One game's review, which is made a step at a time and can be read after any."""

    def __init__(
        self, record: Record, arena: Arena[Any], sides: Sequence[str], limits: Limits, by: str
    ) -> None:
        """`by` names the analyst and its effort for a position, as in "bundled, at 400 nodes"."""
        self.record, self.arena, self.limits, self._sides = record, arena, limits, sides
        self.credit = f"Analysed by {by} a position."
        self.boards, self.moves = record.boards(), record.moves()
        self.assessments: list[PositionAnalysis] = []
        self.mistakes: list[Mistake] = []  # the largest first
        self._glanced: list[float] | None = None

    @property
    def is_done(self) -> bool:
        return len(self.assessments) == len(self.boards)

    @property
    def searched(self) -> int:
        """Count the positions that have been searched at least once."""
        return len(self.assessments)

    @property
    def length(self) -> int:
        """Count the game's moves as its notation does: in chess, a pair is one."""
        return len({self.arena.numbered(board).rstrip(".") for board in self.boards[:-1]})

    def chances(self) -> list[float]:
        """Give player 0's in each position: searched as far as it has got, and then at a glance."""
        searched = [each.chances for each in self.assessments]
        return searched + (self._glanced or [])[len(searched) :]

    def advance(self, analyst: Analyst[Any]) -> None:
        """Do a little more. The first step is a glance at the whole game."""
        if self._glanced is None:
            self._begin(analyst)
        else:
            self._step(analyst)

    def written(self) -> bytes:
        """`board/records/notes.py` knows these sentences, to replace them in a second review."""
        mistakes, notes = {each.move: each for each in self.mistakes}, {}
        for number, found in enumerate(self.assessments):
            comment, better = f"{self._sides[0]}'s chances: {found.chances:.0%}.", []
            if found.lead is not None:
                comment += f" {self._sides[found.lead < 0]} leads by {abs(found.lead):.1f}."
            if mistake := mistakes.get(number):
                comment += f" A mistake, which loses {mistake.loss()}. {mistake.better} is better."
                better = mistake.variation
            if not number:
                comment += f" {self.credit}"
            figures = found.chances, found.lead, found.centipawns
            notes[number] = Note(comment, *figures, better, found.mate)
        return self.record.written(notes)

    def _begin(self, analyst: Analyst[Any]) -> None:
        self._glanced = analyst.glance(self.boards)

    def _step(self, analyst: Analyst[Any]) -> None:
        number = len(self.assessments)
        is_last = number == len(self.moves)
        after = assess(self.arena, analyst, self.boards[number], self.limits, is_last)
        if number and self.arena.follows(self.boards[number]):
            self._judge(analyst, number, self.assessments[-1], after)
        if is_last and (agreed := self.record.agreed_count()):
            lead, owners = agreed
            after = PositionAnalysis(
                (1 + float(np.sign(lead))) / 2, lead, ownership=np.array(owners)
            )
        self.assessments.append(after)

    def _judge(
        self, analyst: Analyst[Any], number: int, before: PositionAnalysis, after: PositionAnalysis
    ) -> None:
        """List the move if it is a mistake."""
        better, (player, played) = before.lines[0].action, self.moves[number - 1]

        def beside(best: PositionAnalysis, variation: list[int]) -> Mistake:
            sign = 1 - 2 * player
            mistake = self._mistake(number, variation, sign * (best.chances - after.chances))
            if best.lead is None or after.lead is None:
                return mistake
            return mistake._replace(points=sign * (best.lead - after.lead))

        if better == played or beside(before, [better]).cost < SMALLEST_COST:
            return
        board = self.arena.play(self.boards[number - 1], better)
        instead = assess(self.arena, analyst, board, self.limits)
        mistake = beside(instead, [better, *(instead.lines[0].variation if instead.lines else [])])
        if mistake.cost >= SMALLEST_COST:
            self.mistakes.append(mistake)
            self.mistakes.sort(key=lambda each: -each.cost)

    def _mistake(self, number: int, variation: list[int], chances: float) -> Mistake:
        board, (player, action) = self.boards[number - 1], self.moves[number - 1]
        played, better = (self.arena.named(board, each) for each in (action, variation[0]))
        return Mistake(
            number, self.arena.numbered(board), player, played, better, variation, chances
        )
