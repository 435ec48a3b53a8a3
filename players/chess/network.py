"""A network as an analyst of chess, with the endings of three pieces solved."""

import threading
from dataclasses import replace
from functools import cache

import chess

from board.chess.actions import move_of
from board.chess.claims import MAY_CLAIM, clock_in_force
from nets.file import NetworkFile
from players.analyst import Analysis, Limits, Report
from players.network import NetworkAnalyst
from search.alphabeta.limits import mate_in
from search.alphabeta.state import MATE
from search.alphabeta.tablebases.folder import Tablebases
from search.alphabeta.tablebases.materials import Material
from search.line import Line


class ChessAnalyst(NetworkAnalyst[chess.Board]):
    """A network's analyst of chess.

    To mate with a queen or a rook takes up to 16 quiet moves, which is far more than it can search.
    """

    def __init__(
        self,
        file: NetworkFile,
        simulations: int,
        seed: int | None = None,
        first: chess.Board | None = None,
    ) -> None:
        super().__init__(file, simulations, seed, first)
        self._tablebases = _three_pieces()

    def analysis(self, with_set_aside: bool = False) -> Analysis:
        """The network's lead is a count of pieces of any kind, which nobody would understand."""
        return replace(super().analysis(with_set_aside), has_lead=False)

    def analyse(
        self,
        board: chess.Board,
        limits: Limits,
        stop: threading.Event | None = None,
        report: Report | None = None,
    ) -> Analysis:
        if self._tablebases.score(board) is None:
            return super().analyse(board, limits, stop, report)
        actions = limits.actions or self.arena.legal_actions(board)
        scores = {action: self._score_after(board, action) for action in actions}
        lines = [_line(each, scores[each]) for each in sorted(scores, key=lambda a: -scores[a])]
        found = Analysis(lines, depth=1, tablebase_hits=len(lines))
        if report:
            report(found)
        return found

    def _score_after(self, board: chess.Board, action: int) -> int:
        """Give a move's score on alpha-beta's scale. The tables know nothing of the game's past."""
        (after := board.copy()).push(move_of(action, board))
        score = -(self._tablebases.score(after) or 0)
        if not score or after.is_repetition():
            return 0
        plies = MATE - abs(score)
        if not after.pawns and clock_in_force(after) + plies > MAY_CLAIM:
            return (MAY_CLAIM - plies) * (1 if score > 0 else -1)  # a draw, unless one side errs
        return score - 1 if score > 0 else score + 1


@cache
def _three_pieces() -> Tablebases:
    tablebases = Tablebases.solved(Material.named("KPK"))  # a pawn leads to all the others
    tablebases.score(chess.Board())  # so that this is not compiled on the clock
    return tablebases


def _line(action: int, score: int) -> Line:
    mate = mate_in(score)
    return Line([action], 0.5 if mate is None else float(mate > 0), mate=mate)
