"""Reviewing a game: the chances in each position, and the moves that lost the most.

A search is biased towards the side to move, so the fall from one position to the next only makes
a move a suspect. The position after the better move is then searched as well, and the cost is the
difference between two searches of one depth with the same player to move.

Alpha-beta cannot see a long combination coming, and would blame whoever began it. So its mistakes
are found from the end backwards, and what the game went on to show counts for the move played.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from board.arena import Arena
from board.records.example import Record
from board.records.notes import Note
from players.analyst import Analyst, Limits
from search.line import Line

SMALLEST_COST = 0.05  # of the chance of winning
COST_OF_A_POINT = 0.005  # which ranks the mistakes of a game that is already decided
COST_OF_A_PAWN, MOST_COST_OF_PAWNS = 0.015, 0.06  # the same in chess, where a score has no bound
PAWNS_FOR_MATE, PAWNS_FOR_SPEED = 40, 8  # a mate in n is worth the first, and the second / (n + 1)
KEPT_LINES = 5


class Assessment(NamedTuple):
    """A position as an analyst sees it. Figures are player 0's, but for those in `lines`."""

    chances: float
    lead: float | None = None  # in points
    centipawns: int | None = None
    lines: Sequence[Line] = ()
    ownership: np.ndarray | None = None
    pawns: float | None = None  # alpha-beta's score, in which a mate has a value too


class Mistake(NamedTuple):
    """A move, and what it lost beside a better one."""

    move: int  # from 1, counting both sides'
    number: str  # as the game's notation has it
    player: int
    played: str
    better: str
    variation: list[int]  # the better move, and its sequel
    chances: float
    points: float | None
    pawns: float | None = None
    mate: str | None = None  # "misses" or "allows"

    @property
    def cost(self) -> float:
        material = min(COST_OF_A_PAWN * (self.pawns or 0), MOST_COST_OF_PAWNS)
        return self.chances + COST_OF_A_POINT * (self.points or 0) + material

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
) -> Assessment:
    """Unless it `is_last`, the game went on from here, as it may after a draw was not claimed."""
    if is_last and (points := arena.outcome(board)) is not None:
        return Assessment(points, pawns=(2 * points - 1) * (PAWNS_FOR_MATE + PAWNS_FOR_SPEED))
    found, sign = analyst.analyse(board, limits), 1 - 2 * arena.to_play(board)
    best = found.lines[0]
    return Assessment(
        0.5 + sign * (best.win_rate - 0.5),
        sign * best.lead if found.has_lead else None,
        None if best.centipawns is None or best.mate else sign * best.centipawns,
        found.lines[:KEPT_LINES],
        found.ownership,
        None if best.centipawns is None else sign * _pawns(best.centipawns, best.mate),
    )


def _pawns(centipawns: int, mate: int | None) -> float:
    if not mate:
        return float(np.clip(centipawns / 100, 1 - PAWNS_FOR_MATE, PAWNS_FOR_MATE - 1))
    return float(np.sign(mate) * (PAWNS_FOR_MATE + PAWNS_FOR_SPEED / (abs(mate) + 1)))


class Review:
    """One game's review, which is made a step at a time and can be read after any."""

    def __init__(self, record: Record, arena: Arena[Any], sides: Sequence[str]) -> None:
        self.record, self.arena, self._sides = record, arena, sides
        self.boards, self.moves = record.boards(), record.moves()
        self.assessments: list[Assessment] = []
        self.mistakes: list[Mistake] = []  # the largest first
        self._hindsight: list[Assessment] = []  # of the positions from the last one backwards
        self._glanced: list[float] | None = None

    @property
    def is_done(self) -> bool:
        return len(self.assessments) == len(self.boards)

    @property
    def length(self) -> int:
        """Count the game's moves as its notation does: in chess, a pair is one."""
        return len({self.arena.numbered(board).rstrip(".") for board in self.boards[:-1]})

    def chances(self) -> list[float]:
        """Give player 0's in each position: searched as far as it has got, and then at a glance."""
        searched = [each.chances for each in self.assessments]
        return searched + (self._glanced or [])[len(searched) :]

    def advance(self, analyst: Analyst[Any], limits: Limits) -> None:
        """Take one step: glance at the whole game, search the next position, or look back."""
        if self._glanced is None:
            self._glanced = analyst.glance(self.boards)
        elif not self._hindsight:
            self._search_next(analyst, limits)
        elif number := len(self.boards) - len(self._hindsight):
            self._hindsight.append(self._look_back(analyst, limits, number, self._hindsight[-1]))
        else:
            self.assessments.append(self._hindsight[0])  # only now, as it tells readers of the end

    def written(self) -> bytes:
        mistakes, notes = {each.move: each for each in self.mistakes}, {}
        for number, found in enumerate(self.assessments):
            comment, better = f"{self._sides[0]}'s chances: {found.chances:.0%}.", []
            if found.lead is not None:
                comment += f" {self._sides[found.lead < 0]} leads by {abs(found.lead):.1f}."
            if mistake := mistakes.get(number):
                comment += f" A mistake, which loses {mistake.loss()}. {mistake.better} is better."
                better = mistake.variation
            notes[number] = Note(comment, found.chances, found.lead, found.centipawns, better)
        return self.record.written(notes)

    def _afresh(
        self, analyst: Analyst[Any], board: Any, limits: Limits, is_last: bool = False
    ) -> Assessment:
        analyst.forget()  # so that no position gains from the search of another
        return assess(self.arena, analyst, board, limits, is_last)

    def _search_next(self, analyst: Analyst[Any], limits: Limits) -> None:
        number = len(self.assessments)
        is_last = number == len(self.moves)
        after = self._afresh(analyst, self.boards[number], limits, is_last)
        if number and self.assessments[0].pawns is None:
            self._judge(analyst, limits, number, self.assessments[-1], after)
        elif number and is_last:  # alpha-beta's moves are judged from here backwards
            self._hindsight.append(after)
            return
        self.assessments.append(after)

    def _look_back(
        self, analyst: Analyst[Any], limits: Limits, number: int, after: Assessment
    ) -> Assessment:
        """Judge a move by what it led to, and return the better of that and its rival."""
        board, (player, played) = self.boards[number - 1], self.moves[number - 1]
        before, sign = self.assessments[number - 1], 1 - 2 * player
        disappoints = sign * (before.chances - after.chances) > SMALLEST_COST
        if before.lines[0].action == played and disappoints:
            others = tuple(each for each in self.arena.legal_actions(board) if each != played)
            if others:
                before = self._afresh(analyst, board, replace(limits, actions=others))
        if before.lines[0].action == played:
            return after
        rival = self._judge(analyst, limits, number, before, after)
        return max(rival, after, key=lambda each: sign * (each.pawns or 0))

    def _judge(
        self,
        analyst: Analyst[Any],
        limits: Limits,
        number: int,
        before: Assessment,
        after: Assessment,
    ) -> Assessment:
        """List the move if it is a mistake, and say what the search's choice is worth."""
        best, (_, played) = before.lines[0], self.moves[number - 1]
        misses_mate = best.mate == 1 and best.action != played
        if not (misses_mate or self._mistake(number, best.action, before, after)):
            return before
        board = self.arena.play(self.boards[number - 1], best.action)
        instead = self._afresh(analyst, board, limits, is_last=True)
        if mistake := self._mistake(number, best.action, instead, after):
            sequel = instead.lines[0].variation if instead.lines else []
            self.mistakes.append(mistake._replace(variation=[best.action, *sequel]))
            self.mistakes.sort(key=lambda each: -each.cost)
        return instead

    def _mistake(
        self, number: int, better: int, best: Assessment, after: Assessment
    ) -> Mistake | None:
        board, (player, played) = self.boards[number - 1], self.moves[number - 1]
        sign = 1 - 2 * player
        if better == played or not self.arena.follows(self.boards[number]):
            return None
        points = (
            None if best.lead is None or after.lead is None else sign * (best.lead - after.lead)
        )
        names = (self.arena.named(board, each) for each in (played, better))
        lost = sign * (best.chances - after.chances)
        mistake = Mistake(
            number, self.arena.numbered(board), player, next(names), next(names), [], lost, points
        )
        if best.pawns is not None and after.pawns is not None:
            offered, left = sign * best.pawns, sign * after.pawns
            misses, allows = offered >= PAWNS_FOR_MATE, left <= -PAWNS_FOR_MATE
            mate = "allows" if allows else "misses" if misses else None
            mistake = mistake._replace(pawns=offered - left, mate=mate)
        return mistake if mistake.cost >= SMALLEST_COST else None
